"""Copying records from files of any format to files of any other."""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, TypeAlias

from tflite_parse._native.frames import frame_records
from tflite_parse.errors import ParseError, printable
from tflite_parse.records.blocks import OnError, Piece, PieceQueue, RecordBatch, raise_error
from tflite_parse.records.compression import format_suffix
from tflite_parse.records.inputs import read_any_format
from tflite_parse.records.json_encoder import JsonEncoder
from tflite_parse.records.json_examples import record_to_json
from tflite_parse.records.json_lines import write_json_lines
from tflite_parse.records.parquet import write_parquet
from tflite_parse.records.paths import File
from tflite_parse.records.replay import rereadable
from tflite_parse.records.sifting import check_examples, sound_pieces
from tflite_parse.records.tables import infer_table_schema, to_arrow_batches

# Passes pieces on, and is told how many records they hold if that is known.
Progress: TypeAlias = Callable[[Iterable[Piece], int | None], Iterable[Piece]]

FORMATS = ("tfrecord", "jsonl", "parquet")
_SUFFIXES = {".parquet": "parquet", **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl")}
# A TFRecord may have any name, but one of these would mislead.
_OTHER_SUFFIXES = (".csv", ".tsv", ".npz", ".npy", ".arrow", ".feather", ".avro", ".orc", ".xlsx")


def format_of(path: str) -> str:
    if (suffix := format_suffix(path)) in _OTHER_SUFFIXES:
        advice = "use .tfrecord, .jsonl or .parquet"
        raise ValueError(f"{printable(path)}: {suffix} cannot be written; {advice}")
    return _SUFFIXES.get(suffix, "tfrecord")


def _check_printable(records: Iterable[bytes]) -> None:
    for row, record in enumerate(records):
        try:
            record_to_json(record)
        except ParseError as error:
            error.record = row
            raise


# What a record must pass to be written in each format.
_CHECKS = {"jsonl": _check_printable, "parquet": check_examples}


class Copy:
    """The records of some files, to be written in the format `form`. `count` have been read.

    With `on_error`, damaged records are reported and left out.
    """

    def __init__(
        self,
        files: Iterable[File],
        encode: JsonEncoder,
        form: str,
        limit: int | None,
        on_error: OnError | None,
        progress: Progress,
    ) -> None:
        self._files, self._encode, self._form, self._limit = files, encode, form, limit
        self._on_error, self._progress = on_error, progress
        self._schema: Any = None
        self._queue: PieceQueue | None = None
        self.count = 0

    def _read(self, files: Iterable[File], on_error: OnError | None) -> Iterator[Piece]:
        pieces = read_any_format(files, self._encode, on_error or raise_error)
        if on_error and self._form in _CHECKS:
            pieces = sound_pieces(_CHECKS[self._form], pieces, on_error)
        total, self.count = self.count or None, 0
        for piece in self._progress(PieceQueue(pieces).pieces(self._limit), total):
            self.count += len(piece.records)
            yield piece

    def survey(self) -> int:
        """A first pass, which shards need for their total and Parquet for its schema."""
        again = rereadable(self._files)
        # Damage is left for the second pass to report.
        pieces = self._read(again(), (lambda _: None) if self._on_error else None)
        if self._form == "parquet":
            self._schema = infer_table_schema(pieces)
        else:
            collections.deque(pieces, maxlen=0)
        self._files = again()
        return self.count

    def write(self, file: IO[bytes], count: int | None = None) -> None:
        """Writes the next `count` records as a whole file."""
        if self._form == "parquet" and self._schema is None:
            self.survey()
        self._queue = self._queue or PieceQueue(self._read(self._files, self._on_error))
        pieces = self._queue.pieces(count)
        if self._form == "parquet":
            write_parquet(file, self._schema, to_arrow_batches(pieces, self._schema))
        elif self._form == "jsonl":
            write_json_lines(file, (RecordBatch([piece]) for piece in pieces))
        else:
            for piece in pieces:
                file.write(frame_records(piece.records).data)
