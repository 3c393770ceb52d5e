"""Record files as a stream of Arrow batches. This needs the `arrow` extra."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from tflite_parse.parsing.columns import import_pyarrow
from tflite_parse.parsing.specs import Features
from tflite_parse.records.blocks import Piece, PieceQueue, RecordBatch, batch_by_bytes
from tflite_parse.records.columns import SchemaColumns, SpecColumns
from tflite_parse.records.paths import Paths, Share, list_files
from tflite_parse.records.reader import read_pieces
from tflite_parse.records.replay import rereadable
from tflite_parse.records.schemas import infer_schema

_BATCH_BYTES = 2 * 1024 * 1024
_MOST_CELLS = 2**21  # in a batch, as a cell takes memory even if its record has nothing for it


def infer_table_schema(pieces: Iterable[Piece]) -> Any:
    return infer_schema(batch_by_bytes(pieces, _BATCH_BYTES))


def _batches(pieces: Iterable[Piece], width: int) -> Iterator[RecordBatch]:
    for batch in batch_by_bytes(pieces, _BATCH_BYTES):
        yield from PieceQueue(batch.pieces).batches(max(_MOST_CELLS // width, 1))


def to_arrow_batches(pieces: Iterable[Piece], schema: Any, columns: Any = None) -> Iterator[Any]:
    for batch in _batches(pieces, len(schema) or 1):
        columns = columns or SchemaColumns(schema)  # a file with no records needs no columns
        with batch.locating():
            result = columns(batch.records)
        yield result


class RecordTable:
    """A table that reads its files anew for each stream, and never holds them whole.

    pyarrow, pandas, Polars and DuckDB take it as it is. Iterating gives pyarrow.RecordBatches.
    """

    def __init__(self, read: Callable[[], Iterable[Piece]], schema: Any, columns: Any) -> None:
        self.schema = schema
        self._read, self._columns = read, columns

    def __iter__(self) -> Iterator[Any]:
        return to_arrow_batches(self._read(), self.schema, self._columns)

    def __repr__(self) -> str:
        columns = ", ".join(f"{field.name!r}: {field.type}" for field in self.schema)
        return f"RecordTable({columns:.500})"

    def to_pyarrow(self) -> Any:
        """All the rows, as a pyarrow.Table."""
        return import_pyarrow().Table.from_batches(self, self.schema)

    def __arrow_c_schema__(self) -> Any:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        reader = import_pyarrow().RecordBatchReader.from_batches(self.schema, iter(self))
        return reader.__arrow_c_stream__(requested_schema)


def read_table(paths: Paths, features: Features | Any = None) -> RecordTable:
    """The records of TFRecord files as a table, in which a missing feature is null.

    `features` is a spec as for Parser, or a pyarrow.Schema. With neither, the files are first read
    through, and a column is a scalar, and text, wherever every record allows it.
    """
    files = rereadable(list_files(paths))

    def read() -> Iterator[Piece]:
        return read_pieces(map(Share, files()))

    if features is None:
        return RecordTable(read, infer_table_schema(read()), None)
    columns: SpecColumns | SchemaColumns
    if isinstance(features, Mapping):
        columns = SpecColumns(features)
    elif hasattr(features, "__arrow_c_schema__"):
        columns = SchemaColumns(import_pyarrow().schema(features))
    else:
        raise TypeError(f"expected a spec or a pyarrow.Schema, found {type(features).__name__}")
    return RecordTable(read, columns.schema, columns)
