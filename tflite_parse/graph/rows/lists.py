"""Rules for the ops that make flat lists of values, and for those that group them again.

None proves independence. They show which outputs have no row for each record.
"""

from __future__ import annotations

from tflite_parse.graph.rows import sizes
from tflite_parse.graph.rows.facts import Fact, Kind, Step, derive, rule
from tflite_parse.graph.rows.sizes import VARYING, Shape

_LIST = derive([VARYING])


def _splits(rows: Shape) -> Fact:
    """The row splits of a ragged tensor with a row for each place in this shape."""
    return derive([sizes.add(sizes.product(rows), 1)], mixes=True)


@rule("WHERE")
def _where(step: Step) -> Fact:
    return derive((VARYING, step.inputs[0].rank))


@rule("UNIQUE Unique UniqueWithCounts")
def _unique(step: Step) -> list[Fact]:
    return [_LIST, derive(step.inputs[0].shape, mixes=True), _LIST][: len(step.node.outputs)]


@rule("DynamicPartition")
def _partition(step: Step) -> Fact:
    values, parts = step.inputs
    return derive((VARYING, *values.shape[parts.rank :]))


@rule("RaggedRange UnicodeDecode UnicodeDecodeWithOffsets")
def _make_ragged(step: Step) -> list[Fact]:
    rows = max((each.shape for each in step.inputs), key=len)
    return [_splits(rows), *[_LIST] * (len(step.node.outputs) - 1)]


@rule("RaggedGather")
def _gather_ragged(step: Step) -> list[Fact]:
    *_, values, indices = step.inputs
    inner = [_LIST] * (len(step.node.outputs) - 2)
    return [_splits(indices.shape[:1]), *inner, derive((VARYING, *values.shape[1:]))]


@rule("RaggedTensorToSparse")
def _ragged_to_sparse(step: Step) -> list[Fact]:
    *splits, values = step.inputs
    rank = len(splits) + values.rank
    return [derive((VARYING, rank)), _LIST, derive([rank], mixes=True)]


@rule("SparseCross SparseCrossHashed SparseCrossV2 StringSplit StringSplitV2")
def _make_lists(step: Step) -> list[Fact]:
    return [derive((VARYING, 2)), _LIST, Fact(Kind.MIXED, (2,), (None, VARYING))]


@rule("SparseFillEmptyRows")
def _fill_empty_rows(step: Step) -> list[Fact]:
    indices, values, dense_shape, _ = step.inputs
    rows = (dense_shape.known_items or (None,))[:1]
    return [indices, values, derive(rows, mixes=True), _LIST]


@rule(
    "SEGMENT_SUM SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum SparseSegmentMean "
    "SparseSegmentSqrtN SparseSegmentSum"
)
def _segments_up_to_the_last_id(step: Step) -> Fact:
    return derive((VARYING, *step.inputs[0].shape[1:]))


def _regrouped(shape: Shape) -> Fact:
    """The graph computes the number of groups, often from a list's length, and most often to be
    the number of records. That is more than can be followed here."""
    return derive((None if shape[0] is VARYING else shape[0], *shape[1:]), mixes=True)


@rule(
    "UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM "
    "UnsortedSegmentJoin UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd "
    "UnsortedSegmentSum"
)
def _counted_segments(step: Step) -> Fact:
    values, ids, count = step.inputs
    return _regrouped((*(count.known_items or (None,)), *values.shape[ids.rank :]))


@rule("SPARSE_TO_DENSE SparseToDense SCATTER_ND")
def _scatter(step: Step) -> Fact:
    shape = step.inputs[2 if step.node.op == "SCATTER_ND" else 1]
    return _regrouped(shape.known_items) if shape.known_items else Fact(Kind.MIXED)


@rule("Bincount DenseBincount")
def _count(step: Step) -> Fact:
    """Only DenseBincount counts each row of a matrix apart."""
    values = step.inputs[0]
    has_rows = step.node.op == "DenseBincount" and values.rank == 2
    return derive((values.shape[0], None), mixes=True) if has_rows else _LIST


@rule("SparseReduceMax SparseReduceSum")
def _reduce_sparse(step: Step) -> Fact:
    *_, dense_shape, axes = step.inputs
    is_across_rows = dense_shape.shape == (2,) and axes.numbers in ([0], [-2])
    return _LIST if is_across_rows else Fact(Kind.MIXED)


@rule(
    "DynamicStitch ParallelDynamicStitch RaggedBincount RaggedTensorToTensor SparseBincount "
    "SparseTensorDenseMatMul UnicodeEncode"
)
def _regroup(step: Step) -> Fact:
    return Fact(Kind.MIXED)
