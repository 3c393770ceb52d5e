"""Steps on each record's list as a whole."""

from __future__ import annotations

import numpy as np

from tflite_parse.graph.columns.arithmetic import binary, with_scalar
from tflite_parse.graph.columns.layout import concat, moved, regroup
from tflite_parse.graph.columns.proof import Unproven, require
from tflite_parse.graph.columns.streams import (
    INT32_RANGE,
    ONE_EACH,
    Literal,
    Rows,
    Stream,
    constant,
    scalar_of,
    step,
)


def position(rows: Rows) -> Stream:
    """Each item's place in its record's list."""
    if rows.length:
        return regroup(constant(np.arange(rows.length), ONE_EACH), rows.length)
    return step("position", (), (rows,), dtype="int64", rows=rows, width=1, bounds=(0, 2**31 - 2))


def length(rows: Rows) -> Stream:
    if rows.length:
        return constant(rows.length, ONE_EACH)
    bounds = int(rows.is_never_empty), INT32_RANGE[1]
    return step(
        "length",
        (),
        (rows,),
        dtype="int64",
        rows=ONE_EACH,
        width=1,
        bounds=bounds,
        is_local=rows.is_local,
    )


def is_empty(rows: Rows) -> Stream:
    return with_scalar("equal", length(rows), 0)


def _is_not_negative_if(stream: Stream, mask: Stream) -> bool:
    return mask.op == "less_equal" and mask.inputs[1] is stream and mask.inputs[0].bounds[0] >= 0


def keep(stream: Stream, mask: Stream) -> Stream:
    """The items whose mask is true."""
    require(stream.rows is mask.rows and mask.width == 1)
    if mask.lies_within(1, 1):
        return stream
    if stream.op in ("constant", "record"):
        return moved("filter", stream, mask.kept)
    if stream.op == "concat":
        return concat([keep(piece, mask) for piece in stream.inputs])
    low, high = stream.bounds
    bounds = (min(max(low, 0), high), high) if _is_not_negative_if(stream, mask) else (low, high)
    return step("filter", (stream, mask), rows=mask.kept, bounds=bounds)


def follow(selection: Stream, start: Stream, stream: Stream) -> Stream:
    """Puts `stream` through the filters that made `selection` of `start`."""
    if selection is start:
        return stream
    require(selection.op == "filter")
    return keep(follow(selection.inputs[0], start, stream), selection.inputs[1])


def unfiltered(stream: Stream) -> Stream:
    while stream.op == "filter":
        stream = stream.inputs[0]
    return stream


def _with_value(stream: Stream, value: Stream) -> tuple[Literal, tuple[int, int]]:
    """A constant as an argument, and the bounds of the stream once it holds that too."""
    require(value.dtype == stream.dtype and scalar_of(value) is not None)
    ends = *stream.bounds, *value.bounds
    return value.arguments[0], (min(ends), max(ends))


def fill(stream: Stream, value: Stream) -> Stream:
    """Gives each empty list one item of a constant."""
    literal, bounds = _with_value(stream, value)
    if stream.rows.is_never_empty:
        return stream
    return step("fill", (stream,), (literal,), rows=stream.rows.filled, bounds=bounds)


def first_items(stream: Stream, most: int) -> Stream:
    return keep(stream, with_scalar("less", position(stream.rows), most))


def uncut(rows: Rows, most: int) -> Rows | None:
    """The rows whose `first_items` these are, if they are."""
    mask = rows.mask
    return mask.rows if mask and mask is with_scalar("less", position(mask.rows), most) else None


def at_most(stream: Stream, most: int) -> Stream:
    """The same lists, or an error for one that is longer."""
    if uncut(stream.rows, most) or 0 < stream.rows.length <= most:
        return stream
    return step("at_most", (stream,), (most,), bounds=stream.bounds)


def pad(stream: Stream, value: Stream, size: int) -> Stream:
    """Pads or cuts each list to `size` items, which become one."""
    literal, bounds = _with_value(stream, value)
    if stream.rows.length == size:
        return regroup(stream, 1)
    if stream.op == "filter" and stream is first_items(stream.inputs[0], size):
        stream = stream.inputs[0]
    width = stream.width * size
    return step("pad", (stream,), (literal, size), rows=ONE_EACH, width=width, bounds=bounds)


def between(stream: Stream, starts: Stream, limits: Stream) -> Stream:
    """The items whose positions are in a range, which is given for each item."""
    places = position(stream.rows)
    is_inside = binary("less_equal", starts, places), binary("less", places, limits)
    return keep(stream, binary("minimum", *is_inside))


def carrier(rows: Rows) -> Stream:
    """Some stream whose step works out these rows."""
    if rows.origin:
        return rows.origin
    if rows.mask:
        return step("filter", (rows.mask, rows.mask), rows=rows)
    if rows.unfilled:
        zero = constant(0, rows.unfilled)
        return fill(zero, zero)
    if rows.length:
        return constant(0, rows)
    raise Unproven
