"""Steps on single values, which fold constants and follow the bounds of ints."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from tflite_parse.graph.columns.proof import require
from tflite_parse.graph.columns.streams import (
    INT32_RANGE,
    INT64_RANGE,
    Stream,
    constant,
    item_of,
    pattern_of,
    scalar_of,
    step,
)

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "floor_div": np.floor_divide,
    "floor_mod": np.mod,
    "minimum": np.minimum,
    "maximum": np.maximum,
    "less": np.less,
    "less_equal": np.less_equal,
    "equal": np.equal,
    "not_equal": np.not_equal,
    "abs": np.abs,
    "exp": np.exp,
    "floor": np.floor,
    "log": np.log,
    "sqrt": np.sqrt,
    "select": np.where,
    "to_float": lambda values: values.astype(np.float32),
    "wrap_int32": lambda values: values.astype(np.int32),
}
# Each of these is highest and lowest at a corner of its operands' bounds.
_MONOTONIC: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "floor_div": operator.floordiv,
    "minimum": min,
    "maximum": max,
    "less": operator.lt,
    "less_equal": operator.le,
}
_COMPARISONS = ("less", "less_equal", "equal", "not_equal")
_FLOAT_ONLY = ("divide", "abs", "exp", "floor", "log", "sqrt")
_NEUTRAL = {"add": 0, "multiply": 1}
_EXACT_FLOATS = -(2**24), 2**24


def _map(
    op: str, inputs: tuple[Stream, ...], dtype: str, bounds: tuple[int, int] | None = None
) -> Stream:
    rows, width = inputs[0].rows, inputs[0].width
    require(all(each.rows is rows and each.width == width for each in inputs))
    if bounds and bounds[0] == bounds[1]:
        return constant(bounds[0], rows, width)
    if op not in _FUNCTIONS or any(each.op != "constant" for each in inputs):
        return step(op, inputs, dtype=dtype, bounds=bounds)
    are_scalars = all(scalar_of(each) is not None for each in inputs)
    with np.errstate(all="ignore"):
        values = _FUNCTIONS[op](*map(pattern_of if are_scalars else item_of, inputs))
    return constant(values, rows, width)


def _bounds(op: str, a: Stream, b: Stream) -> tuple[int, int]:
    if op == "floor_mod":
        return 0, b.bounds[1] - 1
    if op not in _MONOTONIC:
        are_apart = a.bounds[1] < b.bounds[0] or b.bounds[1] < a.bounds[0]
        return (int(op == "not_equal"),) * 2 if are_apart else (0, 1)
    corners = [int(_MONOTONIC[op](x, y)) for x in a.bounds for y in b.bounds]
    wraps = min(corners) < INT64_RANGE[0] or max(corners) > INT64_RANGE[1]
    return INT64_RANGE if wraps else (min(corners), max(corners))


def binary(op: str, a: Stream, b: Stream) -> Stream:
    require(a.dtype == b.dtype and (a.dtype != "string" or op in ("equal", "not_equal")))
    if a.op == "split" and a.arguments == (b"", -1) and scalar_of(b) == b"":  # no word is empty
        return constant(int(op == "not_equal"), a.rows)
    if a.dtype != "int64":
        require(not op.startswith("floor_"))
        is_test = op in _COMPARISONS
        return _map(op, (a, b), "int64" if is_test else a.dtype, (0, 1) if is_test else None)
    require(op not in _FLOAT_ONLY and (not op.startswith("floor_") or b.bounds[0] > 0))
    for kept, other in (a, b), (b, a):
        if (
            (op in _NEUTRAL and scalar_of(other) == _NEUTRAL[op])
            or (op == "minimum" and kept.bounds[1] <= other.bounds[0])
            or (op == "maximum" and kept.bounds[0] >= other.bounds[1])
        ):
            require(a.rows is b.rows and a.width == b.width)
            return kept
    return _map(op, (a, b), "int64", _bounds(op, a, b))


def with_scalar(op: str, stream: Stream, value: Any) -> Stream:
    typed = value if stream.dtype == "string" else np.array(value, stream.dtype)
    return binary(op, stream, constant(typed, stream.rows, stream.width))


def unary(op: str, stream: Stream) -> Stream:
    require(stream.dtype == "float32")
    return _map(op, (stream,), "float32")


def _bounds_if(stream: Stream, condition: Stream, is_true: bool) -> tuple[int, int]:
    """A vocabulary's -1 for "absent" is replaced by testing for it, which rules it out."""
    low, high = stream.bounds
    is_test = condition.op == ("not_equal" if is_true else "equal")
    if is_test and condition.inputs[0] is stream and scalar_of(condition.inputs[1]) == low:
        return min(low + 1, high), high
    return low, high


def select(condition: Stream, chosen: Stream, other: Stream) -> Stream:
    require(chosen.dtype == other.dtype and condition.dtype == "int64")
    if (flag := scalar_of(condition)) is not None:
        return chosen if flag else other
    ends = *_bounds_if(chosen, condition, True), *_bounds_if(other, condition, False)
    bounds = (min(ends), max(ends)) if chosen.dtype == "int64" else None
    return _map("select", (condition, chosen, other), chosen.dtype, bounds)


def _to_int(stream: Stream, dtype: str) -> Stream:
    if stream.op == "to_float" and stream.inputs[0].lies_within(*_EXACT_FLOATS):
        return stream.inputs[0]
    return _map(f"to_{dtype}", (stream,), "int64", INT32_RANGE if dtype == "int32" else None)


def _to_float(stream: Stream) -> Stream:
    if stream.op in ("to_int32", "to_int64"):
        source = stream.inputs[0]
        if source.op == "one_hot" or (source.op == "multi_hot" and len(source.inputs) == 1):
            return source  # which holds whole numbers
    return _map("to_float", (stream,), "float32")


def cast(stream: Stream, dtype: str) -> Stream:
    """To a tensor's type. It also wraps the result of arithmetic on int32s."""
    if "string" in (stream.dtype, dtype):
        require(stream.dtype == dtype)
        return stream
    is_int = stream.dtype == "int64"
    if dtype == "float32":
        return _to_float(stream) if is_int else stream
    if dtype == "bool":
        return stream if stream.lies_within(0, 1) else with_scalar("not_equal", stream, 0)
    require(dtype in ("int32", "int64"))
    if not is_int:
        return _to_int(stream, dtype)
    if dtype == "int64" or stream.lies_within(*INT32_RANGE):
        return stream
    return _map("wrap_int32", (stream,), "int64", INT32_RANGE)
