"""The features that a parsing node reads."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

from tflite_parse._native.nodes import read_node_features
from tflite_parse._native.options import read_options
from tflite_parse._values import as_values, encode_text
from tflite_parse.errors import SpecError
from tflite_parse.graph.elements import FUSED_OP, Node, Tensor
from tflite_parse.parsing.plans import Layout, Spec, compile_plan


class NodeFeature(NamedTuple):
    spec: Spec
    outputs: tuple[int, ...]  # among the node's


def _fused_spec(op: str, key: str, dtype: str, width: int = 1, last: Any = None) -> Spec:
    """From a source step of schema/fused.md, which keeps only the size of a shape."""
    if dtype not in ("float32", "int64", "string") or not 0 < operator.index(width) < 2**31:
        raise ValueError("a feature has no valid type or width")
    spec = Spec(key, encode_text(key), dtype, Layout.RAGGED, shape=(width,) * (width != 1))
    if op == "steps":
        return spec._replace(layout=Layout.PADDED, in_list=True, allow_missing=bool(last))
    if op == "dense":
        return spec._replace(layout=Layout.DENSE, default=as_values(last, dtype) if last else None)
    return spec


def _fused_features(node: Node) -> list[NodeFeature]:
    try:
        steps = read_options(node.options)["steps"]
        specs = [_fused_spec(*step) for step in steps if step[0] in ("dense", "list", "steps")]
    except (LookupError, TypeError, ValueError) as error:
        raise SpecError(f"malformed options: {error}") from None
    compile_plan(specs, is_sequence=True)
    return [NodeFeature(spec, ()) for spec in specs]


def read_features(
    node: Node, inputs: Sequence[Tensor], outputs: Sequence[Tensor]
) -> list[NodeFeature]:
    """Raises SpecError for a node that the op would refuse."""
    if node.op == FUSED_OP:
        return _fused_features(node)
    found = read_node_features(node.custom_name or "", bytes(node.options), inputs, outputs)
    return [NodeFeature(Spec.of(fields), places) for fields, places in found]
