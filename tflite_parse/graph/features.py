"""The features that a parsing node reads."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tflite_parse._native.nodes import read_node_features
from tflite_parse.graph.elements import Node, Tensor
from tflite_parse.parsing.plans import Spec


class NodeFeature(NamedTuple):
    spec: Spec
    outputs: tuple[int, ...]  # among the node's


def read_features(
    node: Node, inputs: Sequence[Tensor], outputs: Sequence[Tensor]
) -> list[NodeFeature]:
    """Raises SpecError for a node that the op would refuse."""
    found = read_node_features(node.custom_name or "", bytes(node.options), inputs, outputs)
    return [NodeFeature(Spec.of(fields), places) for fields, places in found]
