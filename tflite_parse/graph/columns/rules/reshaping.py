"""Ops that give values another shape, repeat them or join them."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tflite_parse.graph.columns import layout, sizes
from tflite_parse.graph.columns.proof import Unproven, require
from tflite_parse.graph.columns.site import Site, rule
from tflite_parse.graph.columns.sizes import BATCH, Dim, Shape, Size
from tflite_parse.graph.columns.tensors import (
    Dims,
    Form,
    Known,
    Numbers,
    Padded,
    Stacked,
    Values,
    integers,
    scalar,
    vector,
)


def _reshaped(tensor: Form, shape: Shape) -> Form:
    require(sizes.product(shape) == sizes.product(tensor.shape))
    if isinstance(tensor, Dims):
        return Dims(tensor.array.reshape(tuple(map(sizes.static, shape))))
    if isinstance(tensor, Stacked) and len(tensor.streams) == 1:
        return _reshaped(Values.of(tensor.streams[0]), shape)
    if isinstance(tensor, Values) and len(shape) == 2 and shape[0] == 1:
        flat = (
            tensor.in_order
            if tensor.first == shape[1]
            else layout.regroup(tensor.in_order, sizes.rows_of(shape[1]).length)
        )
        return Stacked((flat,))
    if isinstance(tensor, Values):
        inner = tuple(map(sizes.static, shape[1:]))
        if shape[0] == tensor.first:
            return tensor._replace(inner=inner)
        return Values.of(layout.regroup(tensor.in_order, sizes.rows_of(shape[0]).length), *inner)
    if isinstance(tensor, Padded):
        is_flat = shape[0] == BATCH * tensor.length
        require(is_flat or shape[:2] == (BATCH, tensor.length))
        return tensor._replace(
            inner=tuple(map(sizes.static, shape[2 - is_flat :])), is_flat=is_flat
        )
    require(shape == tensor.shape)
    return tensor


def resolve(shape: Shape, total: Dim) -> Shape:
    """With its -1, if it has one, worked out."""
    require(all(size == -1 or isinstance(size, Size) or size > 0 for size in shape))
    if -1 not in shape:
        return shape
    axis = shape.index(-1)
    before, after = shape[:axis], shape[axis + 1 :]
    return (*before, sizes.divide(total, sizes.product(before + after)), *after)


@rule("RESHAPE")
def reshape(at: Site, tensor: Form, shape: Numbers) -> Form:
    require(len(shape.shape) == 1)
    return _reshaped(tensor, resolve(vector(shape), sizes.product(tensor.shape)))


@rule("EXPAND_DIMS")
def expand_dims(at: Site, tensor: Form, axis: Numbers) -> Form:
    shape = list(tensor.shape)
    shape.insert(range(len(shape) + 1)[sizes.static(scalar(axis))], 1)
    return _reshaped(tensor, tuple(shape))


@rule("SQUEEZE")
def squeeze(at: Site, tensor: Form) -> Form:
    axes = {range(len(tensor.shape))[axis] for axis in at.option("squeeze_dims", ())}
    require(axes and all(tensor.shape[axis] == 1 for axis in axes))
    return _reshaped(tensor, tuple(s for axis, s in enumerate(tensor.shape) if axis not in axes))


@rule("BROADCAST_TO")
def broadcast(at: Site, tensor: Values, shape: Numbers) -> Values:
    first, *others = vector(shape)
    require(first == tensor.first)
    inner = tuple(map(sizes.static, others))
    return Values(layout.expand(tensor.stream, tensor.inner, inner), first, inner)


@rule("TILE")
def tile(at: Site, tensor: Values, multiples: Numbers) -> Values:
    first, *others = integers(multiples)
    require(first == 1 and min(others, default=1) > 0)
    stream, block = tensor.stream, 1
    for size, times in zip(reversed(tensor.inner), reversed(others), strict=True):
        stream = layout.repeat(stream, block * size, times)
        block *= size * times
    return Values(
        stream, tensor.first, tuple(np.multiply(tensor.inner, others).astype(int).tolist())
    )


@rule("TILE")
def tile_to_longest(at: Site, tensor: Values, multiples: Dims) -> Padded:
    first, length, *others = vector(multiples)
    rows = sizes.subject_of(length, "longest")
    require(rows and first == 1 and tensor.inner[0] == 1 and set(others) <= {1})
    require(len(others) == len(tensor.inner) - 1)
    assert isinstance(length, Size)
    return Padded(layout.spread(tensor.dense, rows), tensor.dense, length, tensor.inner[1:])


def _joined(parts: Sequence[Values], axis: int) -> Values:
    """`axis` counts in the shape of an item."""
    like = parts[0]
    outer, rest = like.inner[:axis], like.inner[axis + 1 :]
    require(
        all(
            (p.first, p.inner[:axis], p.inner[axis + 1 :]) == (like.first, outer, rest)
            for p in parts
        )
    )
    inner = (*outer, sum(part.inner[axis] for part in parts), *rest)
    if math.prod(outer) == 1:
        return Values(layout.concat([part.stream for part in parts]), like.first, inner)
    length = like.in_order.rows.length
    pieces = [layout.regroup(part.stream, length * math.prod(outer)) for part in parts]
    return Values(layout.regroup(layout.concat(pieces), length), like.first, inner)


def _inner_axis(axis: int, rank: int) -> int:
    place = range(rank)[axis]
    require(place > 0)
    return place - 1


@rule("CONCATENATION")
def concatenate(at: Site, *parts: Values) -> Values:
    require(not at.option("fused_activation_function"))
    return _joined(parts, _inner_axis(at.option("axis"), len(parts[0].shape)))


@rule("ConcatV2")
def concatenate_by_input(at: Site, *inputs: Values | Known) -> Values:
    *parts, axis = inputs
    values = [part for part in parts if isinstance(part, Values)]
    if len(values) < len(parts) or isinstance(axis, Values):
        raise Unproven
    return _joined(values, _inner_axis(integers(axis)[0], len(values[0].shape)))


@rule("PACK", "Pack")
def pack(at: Site, *parts: Values) -> Values | Stacked:
    require(len({part.shape for part in parts}) == 1)
    if at.option("axis") == 0:
        require(not parts[0].inner)
        return Stacked(tuple(part.in_order for part in parts))
    axis = _inner_axis(at.option("axis"), len(parts[0].shape) + 1)
    inner = parts[0].inner
    return _joined([p._replace(inner=(*inner[:axis], 1, *inner[axis:])) for p in parts], axis)


@rule("TRANSPOSE")
def transpose(at: Site, tensor: Stacked, order: Numbers) -> Values:
    require(integers(order) == (1, 0))
    return Values.of(layout.concat(tensor.streams), len(tensor.streams))
