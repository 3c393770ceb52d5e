"""Rules for the ops that parse records, and for those that make lists of values or undo them."""

from __future__ import annotations

from tflite_parse.graph.elements import FUSED_OP
from tflite_parse.graph.rows import sizes
from tflite_parse.graph.rows.facts import Fact, Kind, Step, UnprovableError, derive, rule
from tflite_parse.graph.rows.sizes import VARYING, Shape
from tflite_parse.parsing.plans import Spec, output_parts


def _parsed_part(step: Step, spec: Spec, part: str) -> Fact:
    batch = step.inputs[0].shape
    list_shape = (*batch, *[VARYING] * (1 + spec.in_list))
    match part:
        case "dense":
            mixes = any(each.kind != Kind.FIXED for each in step.inputs[1:])
            return derive((*batch, *spec.shape), step.inputs[0], mixes=mixes)
        case "lengths":
            return derive(batch, *step.inputs)
        case "padded":
            return derive((*batch, VARYING, *spec.shape))
        case "indices":
            return derive((VARYING, len(list_shape)))
        case "dense_shape":
            return Fact(Kind.MIXED, (len(list_shape),), list_shape)
        case "row_splits" if batch:
            return derive([sizes.add(batch[0], 1)], mixes=True)
    return derive([VARYING])


@rule(
    "ParseExample ParseExampleV2 ParseSingleExample ParseSequenceExample ParseSequenceExampleV2 "
    "ParseSingleSequenceExample"
)
def _parse(step: Step) -> list[Fact]:
    features = step.file.node_features(step.subgraph, step.node)
    if features is None:
        raise UnprovableError
    facts = [Fact(Kind.MIXED)] * len(step.node.outputs)
    for spec, outputs in features:
        for output, part in zip(outputs, output_parts(spec), strict=False):
            facts[output] = _parsed_part(step, spec, part)
    return facts


@rule(FUSED_OP)
def _parse_fused(step: Step) -> list[Fact]:
    """Every output has a row for each record, which that record alone decides."""
    records = step.inputs[0]
    declared = [step.file.tensor(step.subgraph, index).shape for index in step.node.outputs]
    rows = [[size if size >= 0 else VARYING for size in shape[1:]] for shape in declared]
    return [derive((sizes.product(records.shape), *row), records) for row in rows]


@rule("DecodePaddedRaw")
def _decode_padded_raw(step: Step) -> Fact:
    return derive((*step.inputs[0].shape, None), *step.inputs)


@rule("DecodeRaw")
def _decode_raw(step: Step) -> Fact:
    return derive((*step.inputs[0].shape, VARYING))


@rule("WHERE")
def _where(step: Step) -> Fact:
    return derive((VARYING, step.inputs[0].rank))


@rule("UNIQUE")
def _unique(step: Step) -> list[Fact]:
    return [derive([VARYING]), derive(step.inputs[0].shape, mixes=True)]


@rule("SparseCross SparseCrossHashed SparseCrossV2 StringSplit StringSplitV2")
def _make_lists(step: Step) -> list[Fact]:
    return [derive((VARYING, 2)), derive([VARYING]), Fact(Kind.MIXED, (2,), (None, VARYING))]


@rule("SparseFillEmptyRows")
def _fill_empty_rows(step: Step) -> list[Fact]:
    indices, values, dense_shape, _ = step.inputs
    rows = (dense_shape.known_items or (None,))[:1]
    return [indices, values, derive(rows, mixes=True), derive([VARYING])]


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


@rule("UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM")
def _counted_segments(step: Step) -> Fact:
    values, ids, count = step.inputs
    return _regrouped((*(count.known_items or (None,)), *values.shape[ids.rank :]))


@rule("SPARSE_TO_DENSE SparseToDense SCATTER_ND")
def _scatter(step: Step) -> Fact:
    shape = step.inputs[2 if step.node.op == "SCATTER_ND" else 1]
    return _regrouped(shape.known_items) if shape.known_items else Fact(Kind.MIXED)


@rule(
    "Bincount DenseBincount RaggedBincount RaggedTensorToTensor SparseBincount SparseReduceMax "
    "SparseReduceSum SparseTensorDenseMatMul"
)
def _regroup(step: Step) -> Fact:
    return Fact(Kind.MIXED)
