"""Arithmetic on shapes, and tensors that are made from shapes alone."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tflite_parse._values import Array
from tflite_parse.graph.columns import layout, sizes
from tflite_parse.graph.columns.proof import require
from tflite_parse.graph.columns.site import Site, rule
from tflite_parse.graph.columns.sizes import BATCH, Dim, Shape, Size
from tflite_parse.graph.columns.streams import (
    ONE_EACH,
    constant,
    opaque,
    outside,
)
from tflite_parse.graph.columns.tensors import (
    Dims,
    Form,
    Known,
    Numbers,
    Padded,
    Ramp,
    Values,
    dims,
    integers,
    numbers,
    scalar,
    vector,
)

_ON_SIZES: dict[str, Callable[[Any, Any], Dim]] = {
    "ADD": lambda a, b: a + b,
    "SUB": lambda a, b: a - b,
    "MUL": lambda a, b: a * b,
    "MAXIMUM": sizes.maximum,
    "MINIMUM": sizes.minimum,
    "GREATER": lambda a, b: sizes.unknown() if Size in (type(a), type(b)) else int(a > b),
}


@rule("SHAPE")
def shape(at: Site, tensor: Form) -> Dims:
    return dims(tensor.shape)


@rule(*_ON_SIZES)
def size_arithmetic(at: Site, a: Numbers, b: Numbers) -> Dims:
    require(not at.option("fused_activation_function"))
    result = dims(np.frompyfunc(_ON_SIZES[at.op], 2, 1)(numbers(a), numbers(b)))
    require(all(isinstance(size, Size) or abs(size) < 2**31 for size in vector(result)))
    return result


@rule("CAST")
def cast_sizes(at: Site, tensor: Dims) -> Dims:
    require(at.dtype in ("int32", "int64"))
    require(all(isinstance(size, Size) or abs(size) < 2**31 for size in vector(tensor)))
    return tensor


@rule("REDUCE_PROD")
def size_product(at: Site, tensor: Numbers, axes: Numbers) -> Dims:
    require(len(tensor.shape) == 1 and integers(axes) in ((0,), (-1,)))
    total = sizes.product(vector(tensor))
    return dims([total] if at.option("keep_dims") else total)


@rule("REDUCE_MAX")
def largest_of_all(at: Site, tensor: Values, axes: Numbers) -> Dims:
    rank = len(tensor.shape)
    require({axis % rank for axis in integers(axes)} == set(range(rank)))
    require(tensor.stream.dtype == "int64" and not at.option("keep_dims"))
    return dims(sizes.largest(tensor.stream))


@rule("PACK")
def pack_sizes(at: Site, *parts: Numbers) -> Dims:
    return Dims(np.stack(list(map(numbers, parts)), at.option("axis")))


@rule("CONCATENATION")
def join_sizes(at: Site, *parts: Numbers) -> Dims:
    return Dims(np.concatenate(list(map(numbers, parts)), at.option("axis")))


@rule("GATHER")
def pick_sizes(at: Site, tensor: Dims, indices: Known) -> Dims:
    require(len(tensor.shape) == 1 and min(integers(indices)) >= 0)
    return dims(tensor.array[indices.array])


@rule("UNPACK")
def unpack_sizes(at: Site, tensor: Dims) -> list[Dims]:
    require(len(tensor.shape) == 1)
    return list(map(dims, tensor.array))


def filled(shape: Shape, item: Array) -> Values | Padded:
    """A tensor of that shape, whose static dimensions `item` broadcasts to."""
    is_padded = len(shape) > 1 and isinstance(shape[1], Size)
    inner = tuple(map(sizes.static, shape[1 + is_padded :]))
    pattern = item if item.size == 1 else np.broadcast_to(item, inner)
    if not is_padded and (ids := sizes.subject_of(shape[0], "distinct")):
        return Values(constant(pattern, ids.rows, math.prod(inner)), shape[0], inner)
    if not is_padded:
        return Values.of(constant(pattern, sizes.rows_of(shape[0]), math.prod(inner)), *inner)
    rows, length = sizes.subject_of(shape[1], "longest"), shape[1]
    require(rows and shape[0] == BATCH)
    assert isinstance(length, Size)
    items, padding = (constant(pattern, each, math.prod(inner)) for each in (rows, ONE_EACH))
    return Padded(items, padding, length, inner)


@rule("FILL")
def fill(at: Site, shape: Numbers, value: Known) -> Values | Padded:
    require(value.shape == ())
    return filled(vector(shape), value.array)


@rule("ZEROS_LIKE")
def zeros_like(at: Site, tensor: Values | Padded) -> Values | Padded:
    return filled(tensor.shape, np.zeros((), at.dtype))


@rule("BROADCAST_TO")
def broadcast_constant(at: Site, value: Known, shape: Numbers) -> Values | Padded:
    target = vector(shape)
    first = max(axis for axis, size in enumerate(target) if isinstance(size, Size)) + 1
    extra = max(len(value.shape) - len(target[first:]), 0)
    require(len(value.shape) <= len(target) and set(value.shape[:extra]) <= {1})
    return filled(target, value.array.reshape(value.shape[extra:]))


@rule("TILE")
def tile_constant(at: Site, value: Known, multiples: Numbers) -> Values:
    first, *others = vector(multiples)
    require(first == BATCH and len(others) + 1 == len(value.shape))
    block = np.tile(value.array, [1, *map(sizes.static, others)])
    return Values.of(layout.regroup(constant(block, ONE_EACH), len(block)), *block.shape[1:])


@rule("RANGE")
def count_up(at: Site, start: Numbers, limit: Numbers, delta: Numbers) -> Values | Ramp:
    require((scalar(start), scalar(delta)) == (0, 1))
    if rows := sizes.subject_of(scalar(limit), "longest"):
        return Ramp(rows)
    rows = sizes.rows_of(scalar(limit))
    return Values.of(outside("record" if rows is ONE_EACH else "index", rows))


@rule("DEQUANTIZE")
def decode_constant(at: Site, stored: Known) -> Known:
    require(at.dtype == "float32")
    floats = stored.tensor._replace(dtype="float32", data=None, quantization=None, source=None)
    return Known(floats, undecoded=stored)


@rule("FULLY_CONNECTED")
def dense_layer(at: Site, tensor: Values, weights: Known, bias: Known | None) -> Values:
    units, depth = weights.shape
    require(tensor.inner[-1] == depth and (len(tensor.inner) == 1 or at.option("keep_num_dims")))
    inner = (*tensor.inner[:-1], units)
    return Values(opaque("float32", tensor.stream.rows, math.prod(inner)), tensor.first, inner)


@rule("ELU", "GELU", "L2_NORMALIZATION", "LEAKY_RELU", "LOGISTIC", "RSQRT", "SOFTMAX", "TANH")
def activation(at: Site, tensor: Values) -> Values:
    return tensor._replace(stream=opaque("float32", tensor.stream.rows, tensor.stream.width))
