"""The files that a command is given, each read in the format that its content shows."""

from __future__ import annotations

import errno
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

from tflite_parse._native.frames import has_frame_header
from tflite_parse.records.blocks import OnError, Piece, PieceQueue, RecordBatch, Source, raise_error
from tflite_parse.records.json_encoder import JsonEncoder
from tflite_parse.records.json_lines import JsonLinesSource
from tflite_parse.records.parquet import ParquetSource
from tflite_parse.records.paths import File, label, list_files, open_file
from tflite_parse.records.replay import Replay
from tflite_parse.records.signatures import PARQUET, identify
from tflite_parse.records.streams import Stream, read_head
from tflite_parse.records.tfrecord import TFRecordSource

_PEEKED_BYTES = 64 * 1024


def _is_text(start: bytes) -> bool:
    """Every length in a TFRecord has zeros in it, so one whose start is corrupt still shows."""
    if has_frame_header(start) or not start:
        return False
    return start.startswith(b'{"') or bytes(4) not in start


def _open_source(file: IO[bytes], path: str, encode: JsonEncoder) -> Source:
    head = read_head(file)
    if identify(head) == PARQUET:
        return ParquetSource(Replay(file, path, head).open(), path, encode.keys)
    stream = Stream(file, head, path)
    if _is_text(stream.peek(_PEEKED_BYTES)):
        return JsonLinesSource(stream, encode)
    return TFRecordSource(stream)


def read_any_format(
    files: Iterable[File], encode: JsonEncoder | None = None, on_error: OnError = raise_error
) -> Iterator[Piece]:
    for file in files:
        with open_file(file) as opened:
            yield from _open_source(opened, label(file), encode or JsonEncoder()).pieces(on_error)


def as_input(path: str) -> File:
    """Standard input for "-"."""
    if path in ("-", "/dev/stdin") and sys.stdin is None:
        raise OSError(errno.EBADF, "it is closed", "standard input")
    return sys.stdin.buffer if path == "-" else path


def list_inputs(paths: Sequence[str]) -> list[File]:
    return list_files(list(map(as_input, paths)))


def read_inputs(
    paths: Sequence[str],
    batch_size: int,
    limit: int | None = None,
    encode: JsonEncoder | None = None,
) -> Iterator[RecordBatch]:
    return PieceQueue(read_any_format(list_inputs(paths), encode)).batches(batch_size, limit)
