"""Batches from the files that a command is given: TFRecords, JSON Lines, or standard input."""

from __future__ import annotations

import contextlib
import io
import itertools
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from tflite_parse._native.frames import RecordBlock
from tflite_parse.errors import ParseError, printable
from tflite_parse.records import json_values
from tflite_parse.records.blocks import Piece, RecordBatch, batch_pieces, read_file
from tflite_parse.records.json_examples import JsonEncoder
from tflite_parse.records.sources import list_files
from tflite_parse.records.streams import detect_format, read_head

_LINES_AT_A_TIME = 256
_MOST_LINE_CHARACTERS = 2**30


class _Rewound(io.RawIOBase):
    """A stream that cannot seek, with its first bytes put back."""

    def __init__(self, head: bytes, file: Any) -> None:
        self._head, self._file = io.BytesIO(head), file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or int(self._file.readinto(buffer))


def _encode_line(line: str, encode: JsonEncoder) -> bytes:
    if len(line) >= _MOST_LINE_CHARACTERS:
        raise ParseError(f"the line is past the limit of {_MOST_LINE_CHARACTERS} characters")
    start = line.lstrip()[:20].rstrip()
    if not start.startswith("{"):
        advice = ", with no brackets around them" * start.startswith("[")
        raise ParseError(f"expected one JSON object on each line{advice}, found {start!r}")
    try:
        mapping = json_values.load(line.rstrip("\n"))
    except json.JSONDecodeError as error:
        raise ParseError(
            f"expected a whole JSON object: {error.msg}, at column {error.colno}"
        ) from None
    except ValueError as error:
        raise ParseError(str(error)) from None
    return encode(mapping)


def _encode_lines(file: Any, path: str, encode: JsonEncoder) -> Iterator[tuple[int, bytes]]:
    text = io.TextIOWrapper(file, encoding="utf-8-sig")
    try:
        for number, line in enumerate(iter(lambda: text.readline(_MOST_LINE_CHARACTERS), ""), 1):
            try:
                if line.strip():
                    yield number, _encode_line(line, encode)
            except ParseError as error:
                error.path, error.line = path, number
                raise
    except UnicodeDecodeError:
        problem = "the file is neither a TFRecord nor JSON Lines in UTF-8"
        raise ValueError(f"{printable(path)}: {problem}") from None


def _read_json_lines(file: Any, path: str, encode: JsonEncoder) -> Iterator[Piece]:
    lines, first = _encode_lines(file, path, encode), 0
    while chunk := list(itertools.islice(lines, _LINES_AT_A_TIME)):
        numbers, records = zip(*chunk, strict=True)
        block = RecordBlock.of(records)
        yield Piece(block, path, range(first, first + len(chunk)), numbers)
        first += len(chunk)


def _is_text(head: bytes) -> bool:
    # A TFRecord's length has zeros in it, even if its checksum is corrupt.
    return detect_format(head) is None and b"\0\0\0\0" not in head


def _read_pieces(files: Iterable[str | IO[bytes]], encode: JsonEncoder) -> Iterator[Piece]:
    for source in files:
        path = source if isinstance(source, str) else "standard input"
        with (
            open(source, "rb")
            if isinstance(source, str)
            else contextlib.nullcontext(source) as file
        ):
            head = read_head(file)
            stream: Any = _Rewound(head, file)
            if _is_text(head):
                yield from _read_json_lines(stream, path, encode)
            else:
                yield from read_file(stream, path, verify=True)


def _first(pieces: Iterable[Piece], limit: int) -> Iterator[Piece]:
    for piece in pieces:
        yield piece.cut(slice(limit))
        if (limit := limit - len(piece.numbers)) <= 0:
            return


def read_inputs(
    paths: Sequence[str],
    batch_size: int,
    limit: int | None = None,
    encode: JsonEncoder | None = None,
) -> Iterator[RecordBatch]:
    files = list_files([sys.stdin.buffer if path == "-" else path for path in paths])
    pieces = _read_pieces(files, encode or JsonEncoder())
    return batch_pieces(pieces if limit is None else _first(pieces, limit), batch_size)
