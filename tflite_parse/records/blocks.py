"""Files as blocks of records, which know where in their file they were."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from tflite_parse._native.frames import (
    BAD_DATA,
    BAD_LENGTH,
    FRAME_BYTES,
    MAX_RECORD_BYTES,
    TOO_LARGE,
    RecordBlock,
    new_buffer,
    read_frames,
)
from tflite_parse._values import Array
from tflite_parse.errors import ParseError, RecordFileError
from tflite_parse.records.sources import Share
from tflite_parse.records.streams import ReadInto, StreamError, open_stream

_BLOCK_BYTES = 1024 * 1024
_FAULTS = {
    BAD_LENGTH: "the record's length fails its checksum",
    TOO_LARGE: f"the record is past the limit of {MAX_RECORD_BYTES} bytes",
    BAD_DATA: "the record's data fails its checksum",
}


class Piece(NamedTuple):
    """Records of one file, and their numbers in it."""

    records: RecordBlock
    path: str
    numbers: range
    lines: tuple[int, ...] = ()  # of a text file

    def cut(self, rows: slice) -> Piece:
        return Piece(self.records[rows], self.path, self.numbers[rows], self.lines[rows])


def _refill(read_into: ReadInto, rest: Array, needed: int) -> tuple[Array, bool, str | None]:
    """Returns `rest` with more after it, whether the stream has ended, and its fault if any.

    Memory grows with the bytes that arrive, never with what a length claims.
    """
    size = _BLOCK_BYTES if needed <= _BLOCK_BYTES // 2 else needed + _BLOCK_BYTES // 2
    buffer, filled = new_buffer(min(size, max(4 * len(rest), _BLOCK_BYTES))), len(rest)
    buffer[:filled] = rest
    try:
        while filled < len(buffer) and (count := read_into(buffer.data[filled:])):
            filled += count
    except StreamError as error:
        return buffer[:filled], True, str(error)
    has_ended = filled < len(buffer)
    # A batch may hold on to the last blocks of many small files.
    return buffer[:filled].copy() if filled < len(buffer) // 4 else buffer[:filled], has_ended, None


def read_file(file: IO[bytes], path: str, verify: bool) -> Iterator[Piece]:
    record = offset = needed = 0
    try:
        read_into = open_stream(file)
    except StreamError as error:
        raise RecordFileError(str(error), path, record, offset) from None
    rest, has_ended = new_buffer(0), False
    while not has_ended:
        data, has_ended, stream_fault = _refill(read_into, rest, needed)
        records, consumed, needed, code = read_frames(data, verify)
        if records:
            yield Piece(records, path, range(record, record + len(records)))
        record, offset, rest = record + len(records), offset + consumed, data[consumed:]
        fault = _FAULTS.get(code)
        if code == BAD_LENGTH and offset == 0:
            fault = _FAULTS[code] + ", so this may be no TFRecord"
        if has_ended and len(rest):
            stream_fault = stream_fault or f"the file is cut short, {len(rest)} bytes into a record"
        if problem := fault or stream_fault:
            raise RecordFileError(problem, path, record, offset)


def read_pieces(shares: Iterable[Share], verify: bool = True) -> Iterator[Piece]:
    """A file that the caller opened is read from where it stands, and is left open."""
    for share in shares:
        file = share.file
        with (
            open(file, "rb", 0) if isinstance(file, str) else contextlib.nullcontext(file) as opened
        ):
            for piece in read_file(opened, share.label, verify):
                start = (share.first - piece.numbers.start) % share.step
                yield piece if share.step == 1 else piece.cut(slice(start, None, share.step))


class RecordBatch:
    """The records of one batch, which may come from several files."""

    def __init__(self, pieces: list[Piece]) -> None:
        self._pieces = pieces
        self.records = RecordBlock.join(*[piece.records for piece in pieces])

    @contextlib.contextmanager
    def locating(self, shift: int = 0) -> Iterator[None]:
        """Makes a ParseError name a file and its record. Its `record` plus `shift` is the row."""
        try:
            yield
        except ParseError as error:
            row = 0 if error.record is None else error.record + shift
            for piece in self._pieces:
                if row < len(piece.numbers):
                    error.path = piece.path
                    if error.record is not None:
                        error.record = piece.numbers[row]
                        error.line = piece.lines[row] if piece.lines else None
                    break
                row -= len(piece.numbers)
            raise


def batch_pieces(pieces: Iterable[Piece], batch_size: int) -> Iterator[RecordBatch]:
    """Only the last batch may be short."""
    held: list[Piece] = []
    room = batch_size
    for piece in pieces:
        start, count = 0, len(piece.numbers)
        while count - start >= room:
            yield RecordBatch([*held, piece.cut(slice(start, start + room))])
            held, start, room = [], start + room, batch_size
        if start < count:
            held.append(piece.cut(slice(start, None)))
            room -= count - start
    if held:
        yield RecordBatch(held)


def batch_by_bytes(pieces: Iterable[Piece], size: int) -> Iterator[RecordBatch]:
    """Batches of about `size` bytes."""
    held: list[Piece] = []
    for piece in pieces:
        held.append(piece)
        if sum(each.records.nbytes + FRAME_BYTES * len(each.records) for each in held) >= size:
            yield RecordBatch(held)
            held = []
    if held:
        yield RecordBatch(held)
