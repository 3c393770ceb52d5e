"""Shrinks a converted model's network, and leaves its feature processing exact.

The converter's own float16 and int8 modes also round the means, bucket boundaries and defaults
that come before the network, which can change an answer outright.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from tflite_parse.conversion._tensorflow import brief, calibrator, lite_convert
from tflite_parse.conversion.saved_model import Signature
from tflite_parse.graph.draft import Draft, Graph
from tflite_parse.graph.elements import BUILTIN_CODES, Node, Tensor
from tflite_parse.graph.model_file import ModelFile
from tflite_parse.graph.writer import write_model
from tflite_parse.runtime.resolver import OpResolver

# The input that holds the weights.
_WEIGHTS = {
    "BATCH_MATMUL": 1,
    "CONV_2D": 1,
    "DEPTHWISE_CONV_2D": 1,
    "EMBEDDING_LOOKUP": 1,
    "FULLY_CONNECTED": 1,
    "GATHER": 0,
    "TRANSPOSE_CONV": 1,
}
_FEWEST_HALVED = 64  # values, below which the added node costs more bytes than it saves
_DEQUANTIZE_FLOAT16_VERSION = 3
_EMPTY_EXAMPLE = b"\n\0"


def _weights(graph: Graph, node: Node) -> int | None:
    """The index of a node's constant float weights."""
    if node.op not in _WEIGHTS:
        return None
    index = node.inputs[_WEIGHTS[node.op]]
    tensor = graph.tensors[index]
    return index if tensor.dtype == "float32" and tensor.data is not None else None


def _halve_weights(graph: Graph) -> None:
    indices = {_weights(graph, node) for node in graph.nodes}
    expansions = []
    for index in sorted(index for index in indices if index is not None):
        tensor = graph.tensors[index]
        values = tensor.to_array()
        if values is None or values.size < _FEWEST_HALVED:
            continue
        if np.abs(values).max() <= np.finfo(np.float16).max:
            halves = graph.add(Tensor.constant(f"{tensor.name}/float16", values.astype(np.float16)))
            graph.tensors[index] = Tensor(tensor.name, tensor.dtype, tensor.shape)
            code, version = BUILTIN_CODES["DEQUANTIZE"], _DEQUANTIZE_FLOAT16_VERSION
            expansions.append(Node(code, None, (halves,), (index,), version=version))
    graph.nodes[:0] = expansions


def to_float16(content: bytes) -> bytes:
    draft = Draft.of(ModelFile(content))
    for graph in draft.graphs:
        _halve_weights(graph)
    return bytes(write_model(draft))


def _unweighted_outputs(content: bytes) -> list[str]:
    """By their names, the quantizer knows the nodes to leave in float."""
    return [
        graph.tensors[index].name
        for graph in Draft.of(ModelFile(content)).graphs
        for node in graph.nodes
        if _weights(graph, node) is None
        for index in node.outputs
    ]


def to_int8(
    content: bytes, records: Mapping[Signature, Iterable[bytes]], resolver: OpResolver
) -> bytes:
    """Calibrates each signature on its records."""
    folder = next(iter(records)).model.folder
    if any((signature.fixed_batch_size or 1) > 1 for signature in records):
        raise folder.error(
            "TensorFlow calibrates on one record at a time, but the batch size is fixed. "
            "Export it with a batch size of None, or use --quantize dynamic"
        )
    try:
        # The class around this one cannot feed a named signature that has custom ops.
        wrapper = calibrator.Calibrator(content, [], [resolver])._calibrator
        for signature, samples in records.items():
            shape = signature.input_shape(1)
            wrapper.Prepare([list(shape)], signature.key)
            for record in (record or _EMPTY_EXAMPLE for record in samples):
                # It takes the array's whole memory for one string, so trailing NULs are kept.
                given = np.frombuffer(record, f"S{len(record)}").reshape(shape)
                wrapper.FeedTensor([given], signature.key)
        floats = _unweighted_outputs(content)
        return bytes(lite_convert.mlir_quantize(wrapper.Calibrate(), denylisted_nodes=floats))
    except (lite_convert.ConverterError, RuntimeError, ValueError) as error:
        problem = f"TensorFlow cannot quantize it to int8: {brief(error)}. Use --quantize dynamic"
        raise folder.error(problem) from error
