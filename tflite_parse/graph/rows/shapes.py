"""Rules for the ops that only move values about."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from tflite_parse.graph.rows import sizes
from tflite_parse.graph.rows.facts import (
    Fact,
    Kind,
    Step,
    UnprovableError,
    derive,
    derive_along,
    rule,
    to_axis,
)
from tflite_parse.graph.rows.sizes import VARYING, Batch, Shape, Size, batch_axes


def as_built(step: Step, size: Size) -> Size:
    """The number that a converter which knew the batch size wrote for `size`."""
    if isinstance(size, Batch) and step.batch_size:
        return size.scale * step.batch_size + size.extra
    return size


def align(step: Step, operands: Sequence[Fact], axis: int) -> tuple[Size, bool]:
    """The size that operands share on an axis, and whether a record's place there is immaterial."""
    found = [operand.shape[axis] for operand in operands]
    batch = next((size for size in found if isinstance(size, Batch)), None)
    if batch is None:
        numbers = [size for size in found if isinstance(size, int)]
        return (numbers[0] if numbers else VARYING if VARYING in found else None), True
    return batch, all(
        size == batch
        or (size == as_built(step, batch) and axis % each.rank == 0 and each.is_uniform)
        for each, size in zip(operands, found, strict=True)
    )


def _replaced(shape: Shape, axis: int, *new: Size) -> Shape:
    return (*shape[:axis], *new, *shape[axis + 1 :])


def _viewed(source: Fact, shape: Shape) -> Fact:
    """With axes of size 1 added or dropped."""
    return source._replace(known_shape=shape, constant=None)


@rule("SHAPE")
def _shape(step: Step) -> Fact:
    source = step.inputs[0]
    return Fact(Kind.MIXED, (source.rank,), source.shape)


@rule("EXPAND_DIMS")
def _expand_dims(step: Step) -> Fact:
    source, (number,) = step.inputs[0], step.inputs[1].numbers
    return _expanded(source, to_axis(number, source.rank + 1))


def _expanded(source: Fact, axis: int) -> Fact:
    return _viewed(source, (*source.shape[:axis], 1, *source.shape[axis:]))


@rule("SQUEEZE")
def _squeeze(step: Step) -> Fact:
    source = step.inputs[0]
    axes = {to_axis(number, source.rank) for number in step.option("squeeze_dims") or ()}
    if not axes:  # it drops every axis of size 1, so each size must be known
        built = [as_built(step, size) for size in source.shape]
        if not all(isinstance(size, int) for size in built):
            raise UnprovableError
        axes = {axis for axis, size in enumerate(built) if size == 1}
    return derive_along([s for a, s in enumerate(source.shape) if a not in axes], source, axes)


def _with_batch(step: Step, source: Fact, target: Shape) -> Shape:
    """Finds the batch in a shape that the converter wrote as plain numbers."""
    axes = batch_axes(source.shape)
    if not step.batch_size or not axes or batch_axes(target):
        return target
    for axis, size in enumerate(target):
        is_place = sizes.product(target[:axis]) == sizes.product(source.shape[: axes[0]])
        if is_place and isinstance(size, int) and size > 0 and size % step.batch_size == 0:
            return _replaced(target, axis, Batch(size // step.batch_size))
    return target


def _remainder(source: Fact, others: Size) -> Size:
    """The size that -1 stands for in a new shape."""
    if source.known_shape is None:
        return None
    size = sizes.divide(sizes.product(source.shape), others)
    # Such as raw pixels cut into images: that most often gives one for each record.
    is_cut_up = size is VARYING and others != 1 and batch_axes(source.shape)
    return None if is_cut_up else size


def reshape(step: Step, source: Fact, target: Shape) -> Fact:
    mixes = None in target
    target = _with_batch(step, source, target)
    if -1 in target:
        axis = target.index(-1)
        target = _replaced(target, axis, _remainder(source, sizes.product(_replaced(target, axis))))
    if source.kind == Kind.ROWS and (axes := batch_axes(target)):
        # Each record keeps its values if as many of them come before the batch axis as did.
        before = sizes.product(source.shape[: batch_axes(source.shape)[0]])
        mixes |= before is None or before != sizes.product(target[: axes[0]])
    elif source.kind == Kind.FIXED:
        mixes |= bool(batch_axes(target))
    return derive(target, source, mixes=mixes)._replace(known_items=source.known_items)


@rule("RESHAPE")
def _reshape(step: Step) -> Fact:
    source, *given = step.inputs
    if not given or given[0].rank != 1:
        return reshape(step, source, tuple(step.option("new_shape") or ()))
    return reshape(step, source, given[0].items)


@rule("TRANSPOSE")
def _transpose(step: Step) -> Fact:
    source, order = step.inputs
    return derive([source.shape[axis] for axis in order.numbers], source)


def _concatenate(step: Step, parts: Sequence[Fact], number: int) -> Fact:
    axis = to_axis(number, parts[0].rank)
    aligned = [align(step, parts, each) for each in range(parts[0].rank)]
    lengths = tuple(part.shape[axis] for part in parts)
    shape = _replaced(tuple(s for s, _ in aligned), axis, functools.reduce(sizes.add, lengths))
    mixes = bool(batch_axes(lengths)) or not all(is_aligned for _, is_aligned in aligned)
    result = derive(shape, *parts, mixes=mixes)
    if axis == 0 and all(part.known_items is not None for part in parts):
        return result._replace(known_items=tuple(item for part in parts for item in part.items))
    return result


@rule("CONCATENATION")
def _concatenation(step: Step) -> Fact:
    return _concatenate(step, step.inputs, step.option("axis"))


@rule("ConcatV2")
def _concat_v2(step: Step) -> Fact:
    *parts, axis = step.inputs
    return _concatenate(step, parts, axis.numbers[0])


@rule("PACK")
def _pack(step: Step) -> Fact:
    axis = to_axis(step.option("axis"), step.inputs[0].rank + 1)
    return _concatenate(step, [_expanded(part, axis) for part in step.inputs], axis)


@rule("UNPACK")
def _unpack(step: Step) -> Fact | list[Fact]:
    source = step.inputs[0]
    axis = to_axis(step.option("axis"), source.rank)
    part = derive_along(_replaced(source.shape, axis), source, [axis])
    if source.rank == 1 and source.known_items:
        return [part._replace(known_items=(item,)) for item in source.items]
    return part


@rule("SPLIT")
def _split(step: Step) -> Fact:
    (number,), source = step.inputs[0].numbers, step.inputs[1]
    axis = to_axis(number, source.rank)
    size = sizes.divide(source.shape[axis], len(step.node.outputs))
    return derive_along(_replaced(source.shape, axis, size), source, [axis])


@rule("SPLIT_V")
def _split_unevenly(step: Step) -> list[Fact]:
    source, lengths, (number,) = step.inputs[0], step.inputs[1].numbers, step.inputs[2].numbers
    axis = to_axis(number, source.rank)
    rest = sizes.subtract(source.shape[axis], sum(lengths) + 1)  # for the one that is -1
    shapes = [_replaced(source.shape, axis, rest if size == -1 else size) for size in lengths]
    return [derive_along(shape, source, [axis]) for shape in shapes]


@rule("PAD PADV2 MIRROR_PAD")
def _pad(step: Step) -> Fact:
    source, paddings, *fill = step.inputs
    added = list(map(sizes.add, paddings.items[::2], paddings.items[1::2]))
    shape = [sizes.add(size, more) for size, more in zip(source.shape, added, strict=True)]
    result = derive_along(shape, source, [axis for axis, more in enumerate(added) if more != 0])
    return derive(shape, result, paddings, *fill)


@rule("TILE")
def _tile(step: Step) -> Fact:
    source, counts = step.inputs[0], step.inputs[1].items
    shape = [sizes.multiply(size, count) for size, count in zip(source.shape, counts, strict=True)]
    result = derive_along(shape, source, [axis for axis, count in enumerate(counts) if count != 1])
    return derive(shape, result, mixes=None in counts)


@rule("FILL")
def _fill(step: Step) -> Fact:
    shape, value = step.inputs
    return derive(shape.items, value, mixes=None in shape.items)


@rule("BROADCAST_TO")
def _broadcast_to(step: Step) -> Fact:
    source, shape = step.inputs[0], step.inputs[1].items
    pairs = zip(reversed(source.shape), reversed(shape), strict=False)
    return derive(shape, source, mixes=None in shape or any(a not in (1, b) for a, b in pairs))


@rule("RANGE")
def _range(step: Step) -> Fact:
    (start,), (stop,), (stride,) = (each.items for each in step.inputs)
    return derive([sizes.divide(sizes.subtract(stop, start), stride)], mixes=True)
