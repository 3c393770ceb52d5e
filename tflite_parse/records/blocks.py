"""What every format gives: blocks of records that know where they were. And batches of those."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, NoReturn, Protocol, TypeAlias

from tflite_parse._native.frames import FRAME_BYTES, RecordBlock
from tflite_parse.errors import ParseError, RecordFileError

Damage: TypeAlias = ParseError | RecordFileError
OnError: TypeAlias = Callable[[Damage], object]


def raise_error(error: Damage) -> NoReturn:
    raise error


class Piece(NamedTuple):
    """Records of one file, and their positions in it."""

    records: RecordBlock
    path: str
    numbers: range
    lines: tuple[int, ...] = ()  # of a text file

    def cut(self, rows: slice) -> Piece:
        return Piece(self.records[rows], self.path, self.numbers[rows], self.lines[rows])


class Source(Protocol):
    """An open file of records, in any format."""

    def pieces(self, on_error: OnError) -> Iterator[Piece]:
        """Its records in order. Damage goes to `on_error` after all the records before it."""


class RecordBatch:
    """The records of one batch, which may come from several files."""

    def __init__(self, pieces: list[Piece]) -> None:
        self.pieces = pieces
        self.records = RecordBlock.join(*[piece.records for piece in pieces])

    def locate(self, error: ParseError, shift: int = 0) -> None:
        """Makes the error name a file and its record. Its `record` plus `shift` is the row."""
        row = 0 if error.record is None else error.record + shift
        for piece in self.pieces:
            if row < len(piece.numbers):
                error.path = piece.path
                if error.record is not None:
                    error.record = piece.numbers[row]
                    error.line = piece.lines[row] if piece.lines else None
                break
            row -= len(piece.numbers)

    @contextlib.contextmanager
    def locating(self, shift: int = 0) -> Iterator[None]:
        try:
            yield
        except ParseError as error:
            self.locate(error, shift)
            raise


class PieceQueue:
    """Hands out any number of records at a time."""

    def __init__(self, pieces: Iterable[Piece]) -> None:
        self._pieces = iter(pieces)
        self._piece: Piece | None = None  # whose records from `_start` on are next
        self._start = 0
        self._error: Exception | None = None

    def pieces(self, count: int | None = None) -> Iterator[Piece]:
        """The next `count` records, or all that are left."""
        while count != 0 and (piece := self._piece or next(self._pieces, None)):
            end = len(piece.numbers) if count is None else self._start + count
            part = piece.cut(slice(self._start, end))
            self._piece, self._start = (piece, end) if end < len(piece.numbers) else (None, 0)
            if count is not None:
                count -= len(part.numbers)
            if part.numbers:
                yield part

    def take(self, count: int) -> list[Piece]:
        """An error waits until the records before it have been taken."""
        taken: list[Piece] = []
        try:
            taken.extend(self.pieces(count))
        except (OSError, ValueError) as error:
            self._error = error
        if self._error and count and not taken:
            raise self._error
        return taken

    def batches(self, batch_size: int, limit: int | None = None) -> Iterator[RecordBatch]:
        """Of the next `limit` records. Only the last batch may be short."""
        while pieces := self.take(batch_size if limit is None else min(batch_size, limit)):
            yield (batch := RecordBatch(pieces))
            if limit is not None:
                limit -= len(batch.records)


def batch_by_bytes(pieces: Iterable[Piece], size: int) -> Iterator[RecordBatch]:
    """Batches of about `size` bytes."""
    held: list[Piece] = []
    total = 0
    for piece in pieces:
        held.append(piece)
        total += piece.records.nbytes + FRAME_BYTES * len(piece.records)
        if total >= size:
            yield RecordBatch(held)
            held, total = [], 0
    if held:
        yield RecordBatch(held)
