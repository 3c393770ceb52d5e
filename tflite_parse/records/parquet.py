"""Parquet files, in which a row is a record. This needs the `arrow` extra."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import IO, Any

from tflite_parse._extras import import_extra
from tflite_parse._native.frames import RecordBlock
from tflite_parse.errors import ParseError
from tflite_parse.parsing.columns import import_pyarrow
from tflite_parse.parsing.examples import named
from tflite_parse.parsing.tables import encode_examples
from tflite_parse.records.blocks import OnError, Piece
from tflite_parse.records.columns import list_depth
from tflite_parse.records.model_keys import ModelKeys

_BATCH_BYTES = 1024 * 1024
_MOST_ROWS = 4096  # in a batch, as a file may hold them far smaller than they are
_ROW_GROUP_BYTES = 16 * 1024 * 1024
_BATCHES_TO_MERGE = 256  # as each takes some memory however few its rows


def _parquet() -> Any:
    return import_extra("pyarrow.parquet", "arrow", "using Parquet")


def _as_dtype(column: Any, name: str, dtype: str | None) -> Any:
    """Whole numbers serve for floats, and the reverse, if no value changes."""
    pa = import_pyarrow()
    depth, kind = list_depth(column.type)
    is_other = {"float32": pa.types.is_integer, "int64": pa.types.is_floating}.get(dtype or "")
    if not is_other or not is_other(kind):
        return column
    kind = pa.type_for_alias(dtype)
    for _ in range(depth):
        kind = pa.large_list(kind)
    try:
        return column.cast(kind)
    except ValueError as error:
        raise named(name, error) from None


class ParquetSource:
    """A column of lists of lists is a feature list."""

    def __init__(self, file: IO[bytes], path: str, keys: ModelKeys) -> None:
        self._file, self._path, self._keys = file, path, keys

    def _wanted(self, names: list[str]) -> list[str]:
        self._keys.start_file()
        try:
            wanted = [name for name in names if self._keys.reads(name, names)]
        except ParseError as error:
            error.path = self._path
            raise
        self._keys.refuse_if_none_read(self._path)
        return wanted

    def _unreadable(self, error: Exception, row: int, lost: str) -> ParseError:
        reason = " ".join(str(error).split())
        return ParseError(f"{lost} cannot be read as Parquet: {reason}", row, path=self._path)

    def _batches(self) -> Iterator[tuple[int, Any]]:
        """Each batch with its first row, or a ParseError for rows that cannot be read."""
        failures = import_pyarrow().ArrowException, OSError
        try:
            file = _parquet().ParquetFile(self._file, buffer_size=_BATCH_BYTES, pre_buffer=False)
        except failures as error:
            yield 0, self._unreadable(error, 0, "the file")
            return
        wanted, end = self._wanted(file.schema_arrow.names), 0
        for index in range(file.num_row_groups):
            group = file.metadata.row_group(index)
            rows = _BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)
            first, end = end, end + group.num_rows
            try:
                for batch in file.iter_batches(min(max(rows, 1), _MOST_ROWS), [index], wanted):
                    yield first, batch
                    first += batch.num_rows
            except failures as error:
                yield first, self._unreadable(error, first, f"{end - first} rows")

    def _encode(self, batch: Any) -> RecordBlock:
        names = batch.schema.names
        columns = [_as_dtype(batch[name], name, self._keys.dtype(name)) for name in names]
        lists = [field.name for field in batch.schema if list_depth(field.type)[0] > 1]
        table = import_pyarrow().record_batch(columns, names)
        return RecordBlock.of(encode_examples(table, feature_lists=lists))

    def _sound_pieces(self, batch: Any, first: int, on_error: OnError) -> Iterator[Piece]:
        """A batch with a value that no feature holds is halved, to find the rows at fault."""
        try:
            records = self._encode(batch)
        except TypeError as error:  # of a whole column
            raise ParseError(str(error), path=self._path) from None
        except ValueError as error:
            failure = ParseError(str(error), first, path=self._path)
        else:
            yield Piece(records, self._path, range(first, first + len(records)))
            return
        if middle := batch.num_rows // 2:
            yield from self._sound_pieces(batch[:middle], first, on_error)
            yield from self._sound_pieces(batch[middle:], first + middle, on_error)
        else:
            on_error(failure)

    def pieces(self, on_error: OnError) -> Iterator[Piece]:
        for first, batch in self._batches():
            if isinstance(batch, ParseError):
                on_error(batch)
            else:
                yield from self._sound_pieces(batch, first, on_error)


def _row_groups(batches: Iterable[Any]) -> Iterator[Any]:
    held: list[Any] = []
    size = merged = 0
    for batch in batches:
        held.append(batch)
        size += batch.get_total_buffer_size()
        if size >= _ROW_GROUP_BYTES:
            yield import_pyarrow().Table.from_batches(held)
            held, size, merged = [], 0, 0
        elif len(held) - merged >= _BATCHES_TO_MERGE:
            held[merged:] = (
                import_pyarrow().Table.from_batches(held[merged:]).combine_chunks().to_batches()
            )
            merged = len(held)
    if held:
        yield import_pyarrow().Table.from_batches(held)


def write_parquet(file: IO[bytes], schema: Any, batches: Iterable[Any]) -> None:
    """`batches` are pyarrow.RecordBatches of that schema."""
    with _parquet().ParquetWriter(file, schema) as writer:
        for group in _row_groups(batches):
            writer.write_table(group)
