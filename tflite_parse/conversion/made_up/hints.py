"""What a graph does with a feature, which suggests the values that are worth trying.

A wrong hint costs only a wasted try: TensorFlow has the last word on every record.
"""

from __future__ import annotations

import dataclasses
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from tflite_parse.conversion.features import Feature
from tflite_parse.conversion.flow import Flow, Node, Port
from tflite_parse.conversion.saved_model import Signature

SPLITTERS = frozenset({"StringSplit", "StringSplitV2"})
_LOOKUPS = frozenset({"LookupTableFind", "LookupTableFindV2"})
_EQUALITIES = frozenset({"Equal", "NotEqual"})
_COMPARISONS = frozenset(
    {"Greater", "GreaterEqual", "Less", "LessEqual", "LowerBound", "UpperBound"}
)
# Past these, numbers are no longer the feature's own.
_ENDS = (
    _LOOKUPS
    | _EQUALITIES
    | _COMPARISONS
    | {"Bucketize", "OneHot", "ResourceGather", "Shape", "Size", "ZerosLike"}
    | {"BatchMatMulV2", "Conv2D", "Einsum", "MatMul", "ResizeBilinear"}
    | {"StringToHashBucket", "StringToHashBucketFast", "StringToHashBucketStrong", "SparseCross"}
)
# Enough to follow how tensorflow-transform and Keras work out a feature's offset and scale.
_ARITHMETIC: dict[str, Callable[..., float]] = {
    "Add": operator.add,
    "AddV2": operator.add,
    "Maximum": max,
    "Neg": operator.neg,
    "Sqrt": lambda number: math.sqrt(abs(number)),
    "Sub": operator.sub,
}
_MOST_WORDS = 64  # of each vocabulary


@dataclasses.dataclass
class Hints:
    ops: dict[str, Node] = dataclasses.field(default_factory=dict)  # the nearest of each kind
    words: list[Any] = dataclasses.field(default_factory=list)  # that it is looked up among
    offset: float | None = None  # that is taken from it: a mean or a minimum
    scale: float | None = None  # that it is then divided by
    limits: list[float] = dataclasses.field(default_factory=list)  # that it is compared with
    separators: list[bytes] = dataclasses.field(default_factory=list)
    shapes: list[tuple[int, ...]] = dataclasses.field(default_factory=list)  # that it is given


def _spread(values: Any) -> list[Any]:
    """A few of them, from the first to the last."""
    count = min(len(values), _MOST_WORDS)
    return list(values[np.linspace(0, len(values) - 1, count, dtype=int)].tolist())


def _numbers(values: list[Any]) -> list[float]:
    return [value for value in values if isinstance(value, int | float) and abs(value) < 2**56]


def _evaluate(flow: Flow, port: Port, depth: int = 4) -> float | None:
    """The value of a tensor that is one number, whatever the records."""
    node, values = flow.source(port), flow.constant(port)
    if values is not None:
        return next(iter(_numbers(values.tolist())), None) if values.size == 1 else None
    if node and node.op == "ZerosLike":
        return 0
    if node is None or node.op not in _ARITHMETIC or depth == 0:
        return None
    operands = [_evaluate(flow, each, depth - 1) for each in node.inputs]
    return None if None in operands else _ARITHMETIC[node.op](*operands)


def _note(hints: Hints, signature: Signature, node: Node, position: int) -> None:
    hints.ops.setdefault(node.op, node)

    def constant(index: int) -> list[Any]:
        values = signature.flow.constant(node.inputs[index])
        return [] if values is None else _spread(values)

    if node.op in _LOOKUPS:
        table = signature.flow.source(node.inputs[0])
        if table and (entries := signature.model.table(table)):
            hints.words += _spread(entries[0])
    elif node.op in _EQUALITIES:
        hints.words += constant(1 - position)
    elif node.op in _COMPARISONS and position < 2:
        hints.limits += _numbers(constant(1 - position))
    elif node.op == "Bucketize":
        hints.limits += _numbers(list(node.attr("boundaries").list.f))
    elif node.op == "OneHot":
        hints.limits += _numbers(constant(1))
    elif node.op == "Sub" and position == 0 and hints.offset is None:
        hints.offset = _evaluate(signature.flow, node.inputs[1])
    elif node.op in ("DivNoNan", "RealDiv") and position == 0 and hints.scale is None:
        hints.scale = _evaluate(signature.flow, node.inputs[1])
    elif node.op in SPLITTERS:
        hints.separators += constant(1)
    elif node.op == "Reshape" and position == 0:
        shape = tuple(size for size in constant(1) if size > 0)
        hints.shapes += [shape] * (math.prod(shape) > 1)


def find_hints(signature: Signature, feature: Feature) -> Hints:
    hints = Hints()
    for port in feature.values:
        for node, position in signature.flow.downstream(port, _ENDS):
            _note(hints, signature, node, position)
    return hints
