"""Steps that turn ids into vectors, and that reduce lists. A sum of rows becomes one step."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tflite_parse.graph.columns.arithmetic import binary, cast, unary, with_scalar
from tflite_parse.graph.columns.layout import repeat
from tflite_parse.graph.columns.lists import is_empty, length
from tflite_parse.graph.columns.proof import require
from tflite_parse.graph.columns.streams import ONE_EACH, Stream, constant, item_of, scalar_of, step
from tflite_parse.graph.columns.tensors import Known

COMBINERS = ("sum", "mean", "sqrtn", "mean or NaN")


class Table(NamedTuple):
    """An embedding table, as the arguments of a step."""

    stored: Known
    scales: Known  # of an int8 table; any other stands for its own
    zero_point: int


def table_of(known: Known) -> Table:
    stored = known.undecoded or known
    require(stored.tensor.dtype in ("float32", "float16", "int8") and stored.shape)
    require(stored.tensor.is_plain and min(stored.tensor.shape) > 0)
    if stored.tensor.dtype != "int8":
        return Table(stored, stored, 0)
    quantization = stored.tensor.quantization
    require(quantization and len(set(quantization.zero_points)) == 1)
    assert quantization
    require(len(quantization.scales) == 1 or quantization.axis == 0)
    require(len(quantization.scales) in (1, stored.shape[0]))
    return Table(stored, stored.scales, quantization.zero_points[0])


def check(ids: Stream, low: int, high: int) -> Stream:
    """The same ids, or an error for one that is out of bounds."""
    require(ids.dtype == "int64")
    if ids.lies_within(low, high):
        return ids
    bounds = min(max(ids.bounds[0], low), high), max(min(ids.bounds[1], high), low)
    if ids.op == "fill" and low <= ids.arguments[0].values[0] <= high:
        checked = check(ids.inputs[0], low, high)
        return step("fill", (checked,), ids.arguments, rows=ids.rows, bounds=bounds)
    return step("check", (ids,), (low, high), bounds=bounds)


def gather(table: Table, ids: Stream) -> Stream:
    """The ids must have been checked."""
    values = table.stored.array
    if ids.op == "constant":
        return constant(table.stored.decode(item_of(ids)), ids.rows)
    return step("gather", (ids,), table, dtype="float32", width=ids.width * values[0].size)


def one_hot(ids: Stream, depth: int) -> Stream:
    require(ids.dtype == "int64" and depth > 0)
    if ids.op == "constant" and ids.bounds[1] < 0:
        return constant(0.0, ids.rows, ids.width * depth)
    return step("one_hot", (ids,), (depth,), dtype="float32", width=ids.width * depth)


def multi_hot(ids: Stream, weights: Stream | None, depth: int, is_binary: bool) -> Stream:
    require(ids.dtype == "int64" and ids.width == 1 and depth > 0)
    require(not weights or (weights.rows, weights.width, weights.dtype) == (ids.rows, 1, "float32"))
    inputs, arguments = (ids, weights) if weights else (ids,), (depth, int(is_binary))
    return step("multi_hot", inputs, arguments, dtype="float32", rows=ONE_EACH, width=depth)


def _bag(
    inputs: tuple[Stream, ...], table: tuple[object, ...], combiner: str, width: int
) -> Stream:
    arguments = (*table, COMBINERS.index(combiner))
    return step("bag", inputs, arguments, dtype="float32", rows=ONE_EACH, width=width)


def _split_weights(stream: Stream) -> tuple[Stream, ...]:
    """Rows of a table and their weights, if the stream is such a product, or else the stream."""
    for vectors, factor in (stream.inputs, stream.inputs[::-1]) if stream.op == "multiply" else ():
        weights = factor.inputs[0] if factor.op == "repeat" else factor
        if vectors.op == "gather" and weights.width == 1:
            return vectors, weights
    return (stream,)


def combine(stream: Stream, combiner: str) -> Stream:
    """Each record's items as one. An empty list gives zeros."""
    require(stream.dtype == "float32" or (stream.dtype, combiner) == ("int64", "sum"))
    if stream.rows is ONE_EACH:
        return stream
    vectors, *weights = _split_weights(stream)
    if vectors.op == "gather" and vectors.inputs[0].width == 1:
        return _bag((vectors.inputs[0], *weights), vectors.arguments, combiner, stream.width)
    lengths = cast(length(stream.rows), stream.dtype)
    if combiner != "sum":
        counts = with_scalar("maximum", lengths, 1)
        divisor = repeat(counts if combiner == "mean" else unary("sqrt", counts), 1, stream.width)
        return binary("divide", combine(stream, "sum"), divisor)
    if scalar_of(stream) == 1:
        return repeat(lengths, 1, stream.width)
    if stream.op == "one_hot" and stream.inputs[0].width == 1:
        return multi_hot(stream.inputs[0], None, stream.width, is_binary=False)
    if stream.lies_within(0, 1) and stream.width == 1:
        return length(stream.kept)
    bounds = (0, 2**31 - 1) if stream.lies_within(0, 1) else None
    return step("sum", (stream,), rows=ONE_EACH, bounds=bounds)


def sum_runs(stream: Stream, size: int) -> Stream:
    """Each run of `size` values as one."""
    require(stream.dtype == "float32")
    return step("sum_runs", (stream,), (size,), width=stream.width // size)


def largest(stream: Stream) -> Stream:
    require(stream.dtype == "float32" and stream.rows.is_never_empty)
    if stream.rows is ONE_EACH:
        return stream
    if stream.op == "one_hot" and stream.inputs[0].width == 1:
        return multi_hot(stream.inputs[0], None, stream.width, is_binary=True)
    return step("largest", (stream,), rows=ONE_EACH)


def as_ragged_mean(total: Stream, divisor: Stream) -> Stream | None:
    """A bag's sum over its length, which for an empty list is 0 / 0."""
    if total.op != "bag" or COMBINERS[total.arguments[-1]] != "sum":
        return None
    if divisor is not repeat(cast(length(total.inputs[0].rows), "float32"), 1, total.width):
        return None
    return _bag(total.inputs, total.arguments[:-1], "mean or NaN", total.width)


def without_filling(condition: Stream, chosen: Stream, other: Stream) -> Stream | None:
    """Filling empty lists, summing them and then choosing zeros for them is just summing them."""
    zero = scalar_of(chosen)
    if other.op != "bag" or zero != 0 or np.signbit(zero):
        return None
    if COMBINERS[other.arguments[-1]] == "mean or NaN":
        return None
    if any(each.op != "fill" for each in other.inputs):
        return None
    unfilled = tuple(each.inputs[0] for each in other.inputs)
    if condition is not repeat(is_empty(unfilled[0].rows), 1, other.width):
        return None
    return _bag(unfilled, other.arguments[:-1], COMBINERS[other.arguments[-1]], other.width)
