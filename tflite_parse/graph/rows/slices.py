"""Rules for the ops that pick values out: slices, gathers and lookups."""

from __future__ import annotations

from tflite_parse.graph.rows import sizes
from tflite_parse.graph.rows.facts import Fact, Kind, Step, UnprovableError, derive, rule, to_axis
from tflite_parse.graph.rows.shapes import align, as_built
from tflite_parse.graph.rows.sizes import VARYING, Batch, Size, batch_axes


def _place(index: Size, size: Size) -> Size:
    return sizes.add(size, index) if isinstance(index, int) and index < 0 else index


def _length(size: Size, begin: Size, end: Size) -> Size:
    """Of `[begin:end]` on an axis of this size."""
    if isinstance(size, int) and isinstance(begin, int) and isinstance(end, int):
        return len(range(size)[begin:end])
    if size is VARYING:
        return VARYING
    if isinstance(end, int) and end >= 0:
        return None  # the axis may be shorter
    return sizes.subtract(_place(end, size), _place(begin, size))


def _is_whole(step: Step, size: Size, begin: Size, end: Size) -> bool:
    return begin == 0 and end is not None and end in (size, as_built(step, size))


def _with_items(result: Fact, source: Fact, picked: slice | None) -> Fact:
    if picked and source.rank == 1 and source.known_items is not None:
        return result._replace(known_items=source.items[picked])
    return result


def _strided_axes(step: Step) -> list[int | None]:
    """For each axis of the input, and each new one, its entry in begin and end, if it has one."""
    count, rank = len(step.inputs[1].items), step.inputs[0].rank
    ellipses = [i for i in range(count) if step.option("ellipsis_mask") >> i & 1]
    named = [i for i in range(count) if i not in ellipses]
    unnamed = rank - sum(not step.option("new_axis_mask") >> i & 1 for i in named)
    gap = ellipses[0] if ellipses else count
    return [*named[:gap], *[None] * unnamed, *named[gap:]]


@rule("STRIDED_SLICE")
def _strided_slice(step: Step) -> Fact:
    source, begins, ends, strides = step.inputs
    if step.option("offset"):
        raise UnprovableError
    shape: list[Size] = []
    picked: slice | None = slice(None)
    remaining, mixes = list(source.shape), False
    for i in _strided_axes(step):
        if i is None:
            shape.append(remaining.pop(0))
            continue
        is_new, is_index, from_start, to_end = (
            step.option(f"{name}_mask") >> i & 1
            for name in ("new_axis", "shrink_axis", "begin", "end")
        )
        size, stride = 1 if is_new else remaining.pop(0), strides.numbers[i]
        begin, end = 0 if from_start else begins.items[i], size if to_end else ends.items[i]
        is_whole = (begin == 0 and to_end) or _is_whole(step, size, begin, end)
        if is_new or (is_whole and stride == 1 and not is_index):
            shape.append(size)
        else:
            mixes |= isinstance(size, Batch) or not isinstance(begin, int)
            mixes |= not (is_index or to_end or isinstance(end, int))
            shape += [] if is_index else [_length(size, begin, end) if stride == 1 else None]
            picked = _picked(begin, end, stride, is_index)
    return _with_items(derive(shape, source, mixes=mixes), source, picked)


def _picked(begin: Size, end: Size, stride: int, is_index: bool) -> slice | None:
    if isinstance(begin, int) and is_index:
        return slice(begin, begin + 1 or None)
    if isinstance(begin, int) and isinstance(end, int) and stride == 1:
        return slice(begin, end)
    return None


@rule("SLICE")
def _slice(step: Step) -> Fact:
    source, begins, lengths = step.inputs[0], step.inputs[1].numbers, step.inputs[2].items
    shape: list[Size] = []
    mixes = False
    for size, begin, length in zip(source.shape, begins, lengths, strict=True):
        if _is_whole(step, size, begin, length) or (begin, length) == (0, -1):
            shape.append(size)
        else:
            shape.append(sizes.subtract(size, begin) if length == -1 else length)
            mixes |= isinstance(size, Batch) or not isinstance(length, int)
    picked = _picked(begins[0], sizes.add(begins[0], shape[0]), 1, is_index=False)
    return _with_items(derive(shape, source, mixes=mixes), source, picked)


def _gather(step: Step, source: Fact, indices: Fact, axis: int, shared: int) -> Fact:
    aligned = [align(step, [source, indices], each) for each in range(shared)]
    before, after = source.shape[shared:axis], source.shape[axis + 1 :]
    shape = (*(size for size, _ in aligned), *before, *indices.shape[shared:], *after)
    mixes = axis in batch_axes(source.shape) or not all(is_aligned for _, is_aligned in aligned)
    result = derive(shape, source, indices, mixes=mixes)
    if source.rank == 1 and source.known_items and indices.kind == Kind.FIXED:
        return result._replace(known_items=tuple(source.items[i] for i in indices.numbers))
    return result


@rule("GATHER")
def _gather_along(step: Step) -> Fact:
    source, indices = step.inputs
    shared = step.option("batch_dims") and to_axis(step.option("batch_dims"), indices.rank + 1)
    return _gather(step, source, indices, to_axis(step.option("axis"), source.rank), shared)


@rule("EMBEDDING_LOOKUP")
def _embedding_lookup(step: Step) -> Fact:
    ids, table = step.inputs
    return _gather(step, table, ids, 0, 0)


@rule("GATHER_ND")
def _gather_points(step: Step) -> Fact:
    source, points = step.inputs
    if not isinstance(depth := points.shape[-1], int):
        raise UnprovableError
    shape = (*points.shape[:-1], *source.shape[depth:])
    return derive(shape, source, points, mixes=bool(batch_axes(source.shape[:depth])))


@rule("ONE_HOT")
def _one_hot(step: Step) -> Fact:
    ids, depth = step.inputs[:2]
    axis = to_axis(step.option("axis"), ids.rank + 1)
    return derive((*ids.shape[:axis], *depth.items, *ids.shape[axis:]), *step.inputs)


@rule("HASHTABLE_FIND LookupTableFindV2")
def _find_in_table(step: Step) -> Fact:
    _, keys, default = step.inputs
    return derive(keys.shape, *step.inputs, mixes=sizes.product(default.shape) != 1)


@rule("LowerBound UpperBound")
def _search_sorted(step: Step) -> Fact:
    """Each row of values has its own row of bounds, so the batch must lie along the rows."""
    bounds, values = step.inputs
    mixes = bounds.kind != Kind.FIXED or 0 in batch_axes(values.shape)
    return derive(values.shape, values, mixes=mixes)


@rule("HASHTABLE HASHTABLE_SIZE HashTableV2 LookupTableSizeV2 READ_VARIABLE VAR_HANDLE")
def _resource(step: Step) -> Fact:
    """These hold still, as a graph with a node that could change them is proved no further."""
    return Fact(Kind.FIXED)
