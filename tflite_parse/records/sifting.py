"""Leaving out the records that a parser refuses."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tflite_parse.errors import ParseError
from tflite_parse.parsing.survey import Survey
from tflite_parse.records.blocks import OnError, Piece, PieceQueue, RecordBatch


def sound_pieces(
    parse: Callable[[Any], object], pieces: Iterable[Piece], on_error: OnError
) -> Iterator[Piece]:
    """A piece that fails is halved, so that time stays near linear however many records do."""
    for piece in pieces:
        try:
            parse(piece.records)
        except ParseError as error:
            if error.record is None:
                raise
            failure = error
        else:
            yield piece
            continue
        if middle := len(piece.numbers) // 2:
            halves = piece.cut(slice(middle)), piece.cut(slice(middle, None))
            yield from sound_pieces(parse, halves, on_error)
        else:
            RecordBatch([piece]).locate(failure)
            on_error(failure)


def check_examples(records: Any) -> None:
    """Raises ParseError unless each is wholly an Example or a SequenceExample."""
    Survey(strict=True).add(records)


def sift(
    parse: Callable[[Any], object],
    pieces: list[Piece],
    queue: PieceQueue,
    size: int,
    on_error: OnError,
) -> RecordBatch:
    """The records of `pieces` that parse, made up to `size` with the next of `queue` that do."""
    kept: list[Piece] = []
    while pieces:
        sound = list(sound_pieces(parse, pieces, on_error))
        kept += sound
        size -= sum(len(piece.numbers) for piece in sound)
        pieces = queue.take(size)
    return RecordBatch(kept)
