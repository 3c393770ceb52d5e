"""What a model holds, as JSON values."""

from __future__ import annotations

import collections
import functools
from collections.abc import Iterable
from typing import Any

from tflite_parse.errors import ModelError
from tflite_parse.graph.elements import Signature
from tflite_parse.graph.features import NodeFeature
from tflite_parse.graph.model_file import ModelFile, Node
from tflite_parse.graph.optimizer import FeatureFusion, fusion_report
from tflite_parse.graph.reach import reached_nodes
from tflite_parse.graph.resources import check_filled
from tflite_parse.graph.writer import generated_classes
from tflite_parse.parsing.plans import Layout
from tflite_parse.records.json_values import to_json
from tflite_parse.runtime.missing_ops import check_ops, find_missing_ops
from tflite_parse.runtime.resolver import OpResolver


@functools.cache
def _builtin_names() -> dict[int, str]:
    try:
        codes = generated_classes().BuiltinOperator
    except ImportError:  # tflite-runtime has no list of them
        return {}
    return {code: name for name, code in vars(codes).items() if name.isupper()}


def _op_name(node: Node) -> str:
    return node.custom_name or _builtin_names().get(node.code, node.op)


def _consumers(file: ModelFile, subgraph: int) -> dict[int, list[str]]:
    consumers = collections.defaultdict(list)
    for node in file.subgraphs[subgraph].nodes:
        for tensor in node.inputs:
            consumers[tensor].append(_op_name(node))
    for signature in file.signatures:
        for name, tensor in signature.outputs.items() if signature.subgraph == subgraph else ():
            consumers[tensor].append(f"output {name}")
    return consumers


def _describe_feature(
    feature: NodeFeature, node: Node, consumers: dict[int, list[str]]
) -> dict[str, Any]:
    spec, default = feature.spec, feature.spec.default
    shape = {Layout.DENSE: list(spec.shape), Layout.PADDED: [None, *spec.shape]}.get(spec.layout)
    users = (name for output in feature.outputs for name in consumers[node.outputs[output]])
    is_dense_list = spec.in_list and spec.layout == Layout.PADDED
    return {
        "key": spec.name,
        "form": spec.layout.name.lower(),
        "feature_list": spec.in_list,
        "dtype": spec.dtype,
        "shape": shape,
        "default": None if default is None else to_json(default),
        "required": not spec.allow_missing
        if is_dense_list
        else spec.layout == Layout.DENSE and default is None,
        "consumers": list(dict.fromkeys(users)) if feature.outputs else [_op_name(node)],
    }


def _describe_parsing(file: ModelFile, subgraph: int) -> Iterable[dict[str, Any]]:
    consumers = _consumers(file, subgraph)
    for index, node in enumerate(file.subgraphs[subgraph].nodes):
        if node.is_parsing:
            features = file.node_features(subgraph, node)
            described = [_describe_feature(f, node, consumers) for f in features or ()]
            yield {
                "op": node.custom_name,
                "subgraph": subgraph,
                "node": index,
                "features": None if features is None else described,
            }


def _describe_fusion(fusion: FeatureFusion) -> dict[str, Any]:
    node, reason = fusion.stopped_at or (None, None)
    return {
        "subgraph": fusion.subgraph,
        "key": fusion.key,
        "fused": fusion.stopped_at is None,
        "node": node,
        "stopped_by": reason,
    }


def _load_problem(file: ModelFile, signature: Signature, resolver: OpResolver) -> str | None:
    try:
        check_ops(file, (node for _, node in reached_nodes(file, signature.subgraph)), resolver)
        check_filled(file, signature)
    except ModelError as error:
        return str(error)
    return None


def describe_model(file: ModelFile, resolver: OpResolver) -> dict[str, Any]:
    def describe(subgraph: int, tensors: dict[str, int]) -> dict[str, Any]:
        found = {name: file.tensor(subgraph, index) for name, index in tensors.items()}
        return {
            name: {"dtype": t.dtype, "shape": [None if size < 0 else size for size in t.shape]}
            for name, t in found.items()
        }

    nodes = (node for subgraph in file.subgraphs for node in subgraph.nodes)
    missing = find_missing_ops(file, nodes, resolver)
    return {
        "signatures": [
            {
                "key": signature.key,
                "inputs": describe(signature.subgraph, signature.inputs),
                "outputs": describe(signature.subgraph, signature.outputs),
                "problem": _load_problem(file, signature, resolver),
            }
            for signature in file.signatures
        ],
        "parse_ops": [op for i in range(len(file.subgraphs)) for op in _describe_parsing(file, i)],
        "fusion": list(map(_describe_fusion, fusion_report(file, resolver.added_ops))),
        "provided_ops": [name for name in file.custom_ops() if name not in missing],
        "missing_ops": list(missing),
    }
