"""Writes a .tflite model that only parses."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from flatbuffers import flexbuffers

from tflite_parse._native.kernels import FILE_TYPE_NAMES
from tflite_parse._native.plans import Layout, Spec, compile_plan
from tflite_parse._values import Array, as_values
from tflite_parse.errors import SpecError
from tflite_parse.graph.flatbuffer import write_model
from tflite_parse.graph.model_file import CUSTOM_CODE, DEFAULT_SIGNATURE
from tflite_parse.parsing.specs import Features, read_all_specs

_FILE_TYPES = {name: number for number, name in FILE_TYPE_NAMES.items()}
_FORMAT_VERSION = 3
_OPEN = -1


class _Output(NamedTuple):
    name: str
    dtype: str
    shape: tuple[int, ...]


def _outputs(spec: Spec) -> list[_Output]:
    def part(suffix: str, dtype: str, *shape: int) -> _Output:
        return _Output(f"{spec.name}/{suffix}", dtype, shape)

    if spec.layout == Layout.INDEXED or spec.partitions:
        raise SpecError(
            f"feature {spec.name!r}: the parsing ops take no SparseFeature and no partitions; "
            "ask for their keys as plain VarLenFeatures or RaggedFeatures"
        )
    if spec.layout == Layout.DENSE:
        return [_Output(spec.name, spec.dtype, (_OPEN, *spec.shape))]
    if spec.layout == Layout.PADDED:
        padded = _Output(spec.name, spec.dtype, (_OPEN, _OPEN, *spec.shape))
        return [padded, part("lengths", "int64", _OPEN)] if spec.in_list else [padded]
    values, rank = part("values", spec.dtype, _OPEN), 2 + spec.in_list
    if spec.layout == Layout.SPARSE:
        return [part("indices", "int64", _OPEN, rank), values, part("dense_shape", "int64", rank)]
    splits = ("row_splits", "step_splits")[: 1 + spec.in_list]
    return [values, *(part(name, spec.splits_dtype, _OPEN) for name in splits)]


def _default(spec: Spec) -> Array:
    is_padded = spec.layout == Layout.PADDED
    if spec.default is not None:
        return spec.default.reshape(() if is_padded else spec.shape)
    zero = b"" if spec.dtype == "string" else 0
    return as_values(zero if is_padded else [], spec.dtype)  # an empty default means "required"


def _tensor_data(values: Array) -> bytes:
    if values.dtype != object:
        return values.tobytes()
    strings = values.ravel().tolist()
    offsets = itertools.accumulate(map(len, strings), initial=4 * (len(strings) + 2))
    return np.array([len(strings), *offsets], "<i4").tobytes() + b"".join(strings)


class _Graph:
    def __init__(self) -> None:
        self.tensors: list[dict[str, Any]] = []
        self.buffers: list[dict[str, Any]] = [{}]

    def add(self, name: str, dtype: str, shape: Sequence[int], buffer: int = 0) -> int:
        stored = [1 if size == _OPEN else size for size in shape]
        tensor = {"name": name, "type": _FILE_TYPES[dtype], "shape": stored, "has_rank": True}
        self.tensors.append(
            tensor | {"buffer": buffer} | ({"open_shape": shape} if _OPEN in shape else {})
        )
        return len(self.tensors) - 1

    def add_constant(self, name: str, values: Array) -> int:
        self.buffers.append({"data": _tensor_data(values)})
        dtype = "string" if values.dtype == object else values.dtype.name
        return self.add(name, dtype, values.shape, len(self.buffers) - 1)


def _groups(specs: list[Spec], in_list: bool) -> list[list[Spec]]:
    """The sparse, dense and ragged specs, which is the order that the ops take them in."""
    layouts = (Layout.SPARSE, Layout.INDEXED), (Layout.DENSE, Layout.PADDED), (Layout.RAGGED,)
    return [[s for s in specs if s.in_list == in_list and s.layout in kinds] for kinds in layouts]


def build_model(features: Features | None, sequence_features: Features | None = None) -> bytes:
    """A standard model whose signature takes `examples` and returns the parsed features.

    A dense output has its feature's name. The others add `/indices`, `/values`, `/dense_shape` or
    `/row_splits` to it. With `sequence_features` the model parses SequenceExamples, and a feature
    list also has `/lengths` if it is dense, or `/step_splits` if it is ragged.
    """
    specs, is_sequence = read_all_specs(features, sequence_features), sequence_features is not None
    compile_plan(specs, is_sequence)  # refuses now what the op would refuse later
    groups = _groups(specs, False) + (_groups(specs, True) if is_sequence else [])

    graph = _Graph()
    inputs = [graph.add("examples", "string", [_OPEN])]
    inputs.append(graph.add_constant("names", as_values([], "string")))
    for index, group in enumerate(groups):
        inputs.append(
            graph.add_constant(f"keys_{index}", as_values([s.key for s in group], "string"))
        )
    counts = {"num_sparse": len(groups[0])}
    if is_sequence:
        optional = np.array([spec.allow_missing for spec in groups[4]], bool)
        inputs.append(graph.add_constant("optional_lists", optional))
        counts = {
            "Ncontext_sparse": len(groups[0]),
            "Nfeature_list_sparse": len(groups[3]),
            "Nfeature_list_dense": len(groups[4]),
        }
    inputs += [graph.add_constant(f"{spec.name}/default", _default(spec)) for spec in groups[1]]

    outputs: dict[str, int] = {}
    for group in groups:
        for output in itertools.chain(*zip(*map(_outputs, group), strict=False)):
            if not isinstance(output.name, str) or output.name in outputs:
                raise SpecError(f"the output name {output.name!r} is no str, or is used twice")
            outputs[output.name] = graph.add(*output)

    name = "ParseSequenceExampleV2" if is_sequence else "ParseExampleV2"
    results = list(outputs.values())
    node = {
        "inputs": inputs,
        "outputs": results,
        "custom_options": bytes(flexbuffers.Dumps(counts)),
    }
    subgraph = {"tensors": graph.tensors, "inputs": inputs[:1], "outputs": results, "nodes": [node]}
    signature = {
        "key": DEFAULT_SIGNATURE,
        "inputs": [{"name": "examples", "tensor": inputs[0]}],
        "outputs": [{"name": name, "tensor": index} for name, index in outputs.items()],
    }
    return write_model(
        {
            "version": _FORMAT_VERSION,
            "description": "Parses records; written by tflite_parse",
            "op_kinds": [{"short_code": CUSTOM_CODE, "code": CUSTOM_CODE, "custom_name": name}],
            "subgraphs": [subgraph | {"name": "main"}],
            "buffers": graph.buffers,
            "signatures": [signature],
        }
    )
