"""Steps that only move values, which see through each other to keep later matches simple."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tflite_parse.graph.columns.proof import require
from tflite_parse.graph.columns.streams import (
    ONE_EACH,
    Rows,
    Stream,
    constant,
    even_rows,
    item_of,
    outside,
    pattern_of,
    scalar_of,
    step,
)


def moved(op: str, stream: Stream, rows: Rows, *arguments: object) -> Stream:
    """The stream's items under other rows. A constant or a record number needs no step for that."""
    if stream.op == "constant":
        return constant(pattern_of(stream), rows, stream.width)
    if stream.op == "record":
        return outside("record", rows, stream.width)
    return step(op, (stream,), (rows, *arguments), rows=rows, bounds=stream.bounds)


def regroup(stream: Stream, length: int) -> Stream:
    """The same values of each record, as `length` items."""
    if stream.rows.length == length:
        return stream
    rows, values = even_rows(length), stream.rows.length * stream.width
    require(values and values % length == 0)
    width, pattern = values // length, pattern_of(stream)
    if stream.op == "regroup":
        return regroup(stream.inputs[0], length)
    if stream.op == "record":
        return outside("record", rows, width)
    if pattern is not None and width % pattern.size == 0:
        return constant(pattern, rows, width)
    # A sum over an axis of these is to find the ids and the weights item by item.
    if stream.op in ("gather", "one_hot", "repeat", "multiply"):
        growth = stream.width // stream.inputs[0].width
        if width % (growth * (stream.arguments[0] if stream.op == "repeat" else 1)) == 0:
            inputs = [regroup(each, length) for each in stream.inputs]
            return step(
                stream.op,
                inputs,
                stream.arguments,
                dtype=stream.dtype,
                width=width,
                bounds=stream.bounds,
            )
    return step("regroup", (stream,), (rows,), rows=rows, width=width, bounds=stream.bounds)


def spread(stream: Stream, rows: Rows) -> Stream:
    """Each record's one item, for each of its items in `rows`."""
    require(stream.rows is ONE_EACH)
    return stream if rows is ONE_EACH else moved("spread", stream, rows)


def repeat(stream: Stream, block: int, times: int) -> Stream:
    """Each run of `block` values, `times` over."""
    width = stream.width * times
    if times == 1:
        return stream
    if stream.op == "record":
        return outside("record", stream.rows, width)
    if scalar_of(stream) is not None:
        return constant(pattern_of(stream), stream.rows, width)
    if stream.op == "constant":
        return constant(item_of(stream).reshape(-1, 1, block).repeat(times, 1), stream.rows)
    return step("repeat", (stream,), (block, times), width=width, bounds=stream.bounds)


def expand(stream: Stream, shape: Sequence[int], target: Sequence[int]) -> Stream:
    """Broadcasts each item from one shape to another of the same rank."""
    block = 1
    for size, wanted in zip(reversed(shape), reversed(target), strict=True):
        require(size in (1, wanted))
        stream = repeat(stream, block, wanted // size)
        block *= wanted
    return stream


def pieces_of(stream: Stream) -> tuple[Stream, ...]:
    return stream.inputs if stream.op == "concat" else (stream,)


def concat(streams: Sequence[Stream]) -> Stream:
    """Items side by side."""
    pieces = [piece for stream in streams for piece in pieces_of(stream)]
    require(len({(piece.rows, piece.dtype) for piece in pieces}) == 1)
    if len(pieces) == 1:
        return pieces[0]
    if all(piece.op == "constant" for piece in pieces):
        return constant(np.concatenate(list(map(item_of, pieces))), pieces[0].rows)
    ends = [end for piece in pieces for end in piece.bounds]
    width = sum(piece.width for piece in pieces)
    return step("concat", pieces, width=width, bounds=(min(ends), max(ends)))


def cut(stream: Stream, begin: int, end: int) -> Stream:
    """Values `begin` to `end` of each item."""
    if (begin, end) == (0, stream.width):
        return stream
    if stream.op == "constant":
        return constant(item_of(stream)[begin:end], stream.rows)
    if stream.op != "concat":
        return step("slice", (stream,), (begin, end), width=end - begin, bounds=stream.bounds)
    parts = []
    for piece in stream.inputs:
        if begin < piece.width and end > 0:
            parts.append(cut(piece, max(begin, 0), min(end, piece.width)))
        begin, end = begin - piece.width, end - piece.width
    return concat(parts)
