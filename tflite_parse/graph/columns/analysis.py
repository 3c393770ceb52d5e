"""Follows one graph from its parsing node, as far as the rules reach."""

from __future__ import annotations

import contextlib
from collections.abc import Container, Mapping
from typing import NamedTuple

from tflite_parse.errors import SpecError
from tflite_parse.graph.columns import rules  # noqa: F401 (which registers them)
from tflite_parse.graph.columns.features import feature_forms, feature_stream
from tflite_parse.graph.columns.proof import Unproven, require
from tflite_parse.graph.columns.site import Site, apply_rules
from tflite_parse.graph.columns.streams import ONE_EACH, Stream, opaque
from tflite_parse.graph.columns.tensors import Form, Known, Padded, Values, Vocabulary
from tflite_parse.graph.draft import Graph
from tflite_parse.graph.elements import ABSENT, OPEN, Node, Tensor
from tflite_parse.graph.features import NodeFeature, read_features

# The type of stream that holds each type of tensor.
STREAM_TYPES = {
    "float32": "float32",
    "int64": "int64",
    "int32": "int64",
    "bool": "int64",
    "string": "string",
}
_BATCH_PARSERS = (
    "ParseExample",
    "ParseExampleV2",
    "ParseSequenceExample",
    "ParseSequenceExampleV2",
)
# The ops that rows of a quantized table may pass through on their way to becoming floats.
_MOVE_PACKED_ROWS = ("DEQUANTIZE", "EMBEDDING_LOOKUP", "GATHER", "RESHAPE", "SHAPE")


class Feature(NamedTuple):
    parsed: NodeFeature  # whose outputs are the graph's tensors
    stream: Stream | None  # if the fused op can parse it


class Analysis:
    """Raises Unproven for a graph with no node that parses a batch of any size by fixed keys."""

    def __init__(
        self, graph: Graph, vocabularies: Mapping[int, Vocabulary], replaced: Container[str]
    ) -> None:
        self.graph = graph
        self.forms: dict[int, Form] = dict(vocabularies)
        self.sites: dict[int, Site] = {}  # of the nodes that are understood, by index
        self.features: list[Feature] = []
        self.parser = ABSENT
        self._require_single_assignment()
        for index, node in enumerate(graph.nodes):
            if node.custom_name is not None and node.op in replaced:
                continue
            if self.parser == ABSENT and node.op in _BATCH_PARSERS:
                self._read_parser(node)
                self.parser = index
            elif node.outputs and node.outputs[0] in vocabularies:
                self.sites[index] = Site(node, "", "resource")
            elif node.inputs and node.outputs:
                self._read_node(index, node)
        require(self.features)

    def _require_single_assignment(self) -> None:
        written = [*self.graph.inputs, *(i for node in self.graph.nodes for i in node.outputs)]
        require(len(set(written)) == len(written) and ABSENT not in written)
        require(not any(self.graph.tensors[index].data for index in written))
        self._written = set(written)

    def form(self, index: int) -> Form | None:
        if index not in self.forms and index != ABSENT and index not in self._written:
            tensor = self.graph.tensors[index]
            if (tensor.data or 0 in tensor.shape) and not tensor.is_variable:
                self.forms[index] = Known(tensor)
        return self.forms.get(index)

    def _constant(self, index: int) -> Tensor:
        form = self.form(index)
        if not isinstance(form, Known):
            raise Unproven
        return Tensor.constant("", form.array) if form.undecoded else form.tensor

    def _read_parser(self, node: Node) -> None:
        tensors = self.graph.tensors
        require(len(node.inputs) > 1 and ABSENT not in node.inputs)
        records, names = tensors[node.inputs[0]], self._constant(node.inputs[1])
        has_no_names = 0 in names.shape or (names.data or b"")[:4] == bytes(4)
        require(records.shape == (OPEN,) and has_no_names)
        inputs = [records, *map(self._constant, node.inputs[1:])]
        try:
            features = read_features(node, inputs, [tensors[index] for index in node.outputs])
        except SpecError:
            raise Unproven from None
        require(len({(spec.key, spec.in_list) for spec, _ in features}) == len(features))
        for spec, places in features:
            outputs, stream = tuple(node.outputs[place] for place in places), None
            with contextlib.suppress(Unproven):
                stream = feature_stream(spec)
                self.forms.update(zip(outputs, feature_forms(spec, stream), strict=True))
            self.features.append(Feature(NodeFeature(spec, outputs), stream))
        if node.inputs[0] in self.graph.inputs:
            self.forms[node.inputs[0]] = Values.of(opaque("string", ONE_EACH, 1))

    def _has_plain_types(self, node: Node) -> bool:
        tensors = [self.graph.tensors[index] for index in node.inputs + node.outputs if index >= 0]
        if node.op in _MOVE_PACKED_ROWS:
            is_passed_on = node.op in ("GATHER", "RESHAPE")
            return not is_passed_on or tensors[0].quantization == tensors[-1].quantization
        if node.op == "FULLY_CONNECTED":  # whose weights may be of any type
            tensors = [tensors[0], tensors[-1]]
        return all(tensor.dtype in STREAM_TYPES or tensor.dtype == "resource" for tensor in tensors)

    def _fits(self, form: Form | None, index: int) -> bool:
        if not isinstance(form, Values | Padded):
            return True
        return STREAM_TYPES.get(self.graph.tensors[index].dtype, "float32") == form.stream.dtype

    def _read_node(self, index: int, node: Node) -> None:
        inputs = list(map(self.form, node.inputs))
        known = (
            form is not None or i == ABSENT for form, i in zip(inputs, node.inputs, strict=True)
        )
        if not all(known) or not self._has_plain_types(node):
            return
        tensors = self.graph.tensors
        site = Site(node, tensors[node.inputs[0]].dtype, tensors[node.outputs[0]].dtype)
        results = apply_rules(site, inputs)
        if results is None or len(results) != len(node.outputs):
            return
        if all(map(self._fits, results, node.outputs)):
            self.sites[index] = site
            self.forms.update(
                {i: f for i, f in zip(node.outputs, results, strict=True) if f is not None}
            )
