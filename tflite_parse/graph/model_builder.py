"""Writes a .tflite model that only parses."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np
from flatbuffers import flexbuffers

from tflite_parse._values import Array, as_values
from tflite_parse.errors import SpecError
from tflite_parse.graph.draft import Draft, Graph
from tflite_parse.graph.elements import CUSTOM_CODE, OPEN, Node, Signature, Tensor
from tflite_parse.graph.features import NodeFeature
from tflite_parse.graph.model_file import DEFAULT_SIGNATURE
from tflite_parse.graph.writer import write_model
from tflite_parse.parsing.plans import Layout, Spec, compile_plan, output_parts
from tflite_parse.parsing.specs import Features, read_all_specs


def output_tensors(spec: Spec) -> list[Tensor]:
    if spec.layout == Layout.INDEXED or spec.partitions:
        raise SpecError(
            f"feature {spec.name!r}: the parsing ops take no SparseFeature and no partitions; "
            "ask for their keys as plain VarLenFeatures or RaggedFeatures"
        )
    rank, splits = 2 + spec.in_list, (spec.splits_dtype, (OPEN,))
    whole = {"dense": (OPEN, *spec.shape), "padded": (OPEN, OPEN, *spec.shape)}
    parts = {
        "lengths": ("int64", (OPEN,)),
        "indices": ("int64", (OPEN, rank)),
        "values": (spec.dtype, (OPEN,)),
        "dense_shape": ("int64", (rank,)),
        "row_splits": splits,
        "step_splits": splits,
    }
    return [
        Tensor(spec.name, spec.dtype, whole[part])
        if part in whole
        else Tensor(f"{spec.name}/{part}", *parts[part])
        for part in output_parts(spec)
    ]


def _default(spec: Spec) -> Array:
    is_padded = spec.layout == Layout.PADDED
    if spec.default is not None:
        return spec.default.reshape(() if is_padded else spec.shape)
    zero = b"" if spec.dtype == "string" else 0
    return as_values(zero if is_padded else [], spec.dtype)  # an empty default means "required"


def _groups(features: Sequence[NodeFeature], in_list: bool) -> list[list[NodeFeature]]:
    """The sparse, dense and ragged features, which is the order that the ops take them in."""
    layouts = (Layout.SPARSE,), (Layout.DENSE, Layout.PADDED), (Layout.RAGGED,)
    chosen = [feature for feature in features if feature.spec.in_list == in_list]
    return [[feature for feature in chosen if feature.spec.layout in kinds] for kinds in layouts]


def make_parsing_node(
    graph: Graph, records: int, features: Sequence[NodeFeature], is_sequence: bool
) -> Node:
    """A node that parses each feature into its `outputs`, which here are the graph's tensors."""
    groups = _groups(features, False) + (_groups(features, True) if is_sequence else [])
    constants = {"names": as_values([], "string")}
    for index, group in enumerate(groups):
        constants[f"keys_{index}"] = as_values([spec.key for spec, _ in group], "string")
    counts = {"num_sparse": len(groups[0])}
    if is_sequence:
        constants["optional_lists"] = np.array([spec.allow_missing for spec, _ in groups[4]], bool)
        counts = {
            "Ncontext_sparse": len(groups[0]),
            "Nfeature_list_sparse": len(groups[3]),
            "Nfeature_list_dense": len(groups[4]),
        }
    defaults = [(f"{spec.name}/default", _default(spec)) for spec, _ in groups[1]]
    inputs = [graph.add(Tensor.constant(*each)) for each in (*constants.items(), *defaults)]
    # A group's first outputs come for all of its features, then their second outputs, and so on.
    parts = (part for group in groups for part in zip(*(f.outputs for f in group), strict=True))
    name = "ParseSequenceExampleV2" if is_sequence else "ParseExampleV2"
    options = memoryview(flexbuffers.Dumps(counts))
    return Node(CUSTOM_CODE, name, (records, *inputs), tuple(itertools.chain(*parts)), options)


def build_model(features: Features | None, sequence_features: Features | None = None) -> bytes:
    """A standard model whose signature takes `examples` and returns the parsed features.

    A dense output has its feature's name. The others add `/indices`, `/values`, `/dense_shape` or
    `/row_splits` to it. With `sequence_features` the model parses SequenceExamples, and a feature
    list also has `/lengths` if it is dense, or `/step_splits` if it is ragged.
    """
    specs, is_sequence = read_all_specs(features, sequence_features), sequence_features is not None
    compile_plan(specs, is_sequence)  # refuses now what the op would refuse later
    graph = Graph("main")
    records = graph.add(Tensor("examples", "string", (OPEN,)))
    placed = [NodeFeature(spec, tuple(map(graph.add, output_tensors(spec)))) for spec in specs]
    node = make_parsing_node(graph, records, placed, is_sequence)
    graph.nodes, graph.inputs, graph.outputs = [node], (records,), node.outputs

    outputs: dict[str, int] = {}
    for index in node.outputs:
        name = graph.tensors[index].name
        if not isinstance(name, str) or name in outputs:
            raise SpecError(f"the output name {name!r} is no str, or is used twice")
        outputs[name] = index
    signature = Signature(DEFAULT_SIGNATURE, 0, {"examples": records}, outputs)
    return write_model(Draft([graph], [signature], "Parses records; written by tflite_parse"))
