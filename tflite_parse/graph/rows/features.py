"""Rules for the ops that parse records, and the bytes in them."""

from __future__ import annotations

from tflite_parse.graph.elements import FUSED_OP
from tflite_parse.graph.rows import sizes
from tflite_parse.graph.rows.facts import Fact, Kind, Step, UnprovableError, derive, rule
from tflite_parse.graph.rows.sizes import VARYING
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
