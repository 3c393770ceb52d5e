"""Writes a draft as a .tflite, with the classes that LiteRT generates from its whole schema."""

from __future__ import annotations

import functools
import importlib
from typing import Any, NamedTuple

import flatbuffers
import numpy as np

from tflite_parse._values import encode_text
from tflite_parse.graph.draft import Draft, Graph
from tflite_parse.graph.elements import ABSENT, OPEN, TYPE_NAMES, Node, Signature, Tensor
from tflite_parse.graph.flatbuffer import IDENTIFIER, Table

_FORMAT_VERSION = 3
_ALIGNMENT = 16
_LARGEST_SHORT_CODE = 127
# A flatbuffer ends at 2 GiB, so past this much the data follows it in the file.
_MOST_INSIDE_BYTES = 2**30
_LEAST_BORROWED_BYTES = 2**20
_TYPE_NUMBERS = {name: number for number, name in TYPE_NAMES.items()}


class Borrowed(NamedTuple):
    """A constant that is written with no data, for whoever runs the model to supply."""

    subgraph: int
    tensor: int
    data: memoryview


@functools.cache
def generated_classes() -> Any:
    try:
        return importlib.import_module("ai_edge_litert.schema_py_generated")
    except ImportError as error:
        raise ImportError("writing a model needs ai-edge-litert", name=error.name) from error


def can_write(draft: Draft) -> bool:
    """Whether the generated classes are installed, and nothing of the draft would be lost."""
    try:
        known_ops = vars(generated_classes().BuiltinOperator).values()
    except ImportError:
        return False
    codes = {node.code for graph in draft.graphs for node in graph.nodes}
    sources = (tensor.source for graph in draft.graphs for tensor in graph.tensors)
    return codes <= set(known_ops) and not any(s and s["external_buffer"] for s in sources)


def _new(kind: str, source: Table | None = None, **fields: Any) -> Any:
    """An object of a generated class, which starts as a copy of `source`."""
    cls = getattr(generated_classes(), f"{kind}T")
    made = cls.InitFromBuf(source.reader.content, source.position) if source else cls()
    vars(made).update(fields)
    return made


class _Buffer:
    """In place of the generated class, which does not align its data, and copies it three times."""

    def __init__(self, data: memoryview | None) -> None:
        self.data = data
        self.offset = 0

    def Pack(self, builder: Any) -> Any:
        if self.data is None or self.offset:
            size = 0 if self.data is None else len(self.data)
            return _new("Buffer", offset=self.offset, size=size).Pack(builder)
        builder.StartVector(1, len(self.data), _ALIGNMENT)
        builder.head -= len(self.data)
        memoryview(builder.Bytes)[builder.head :][: len(self.data)] = self.data
        vector, classes = builder.EndVector(), generated_classes()
        classes.BufferStart(builder)
        classes.BufferAddData(builder, vector)
        return classes.BufferEnd(builder)


class _Writer:
    def __init__(self, borrows: bool) -> None:
        self.borrowed: list[Borrowed] = []
        self._borrows = borrows
        self._buffers = [_Buffer(None)]
        self._buffer_numbers: dict[tuple[int, int], int] = {}
        self._codes: dict[tuple[int, str | None, int], int] = {}
        self._numbers: list[dict[int, int]] = []  # by subgraph: each kept tensor's new index

    def _buffer(self, data: memoryview | None) -> int:
        if not data:
            return 0
        place = np.frombuffer(data, np.uint8).ctypes.data, len(data)  # tensors may share data
        if self._buffer_numbers.setdefault(place, len(self._buffers)) == len(self._buffers):
            self._buffers.append(_Buffer(data))
        return self._buffer_numbers[place]

    def _tensor(self, number: int, tensor: Tensor) -> Any:
        data = tensor.data
        if self._borrows and data and len(data) >= _LEAST_BORROWED_BYTES and tensor.is_plain:
            self.borrowed.append(Borrowed(len(self._numbers) - 1, number, data))
            data = None
        made = _new("Tensor", tensor.source, name=encode_text(tensor.name))
        made.type, made.buffer = _TYPE_NUMBERS.get(tensor.dtype, made.type), self._buffer(data)
        source = tensor.source
        if source is None or tensor.shape != (source["shape_signature"] or source["shape"]):
            made.shape = [1 if size == OPEN else size for size in tensor.shape]
            made.shapeSignature = list(tensor.shape) if OPEN in tensor.shape else None
            made.hasRank = tensor.has_rank
        return made

    def _node(self, node: Node, numbers: dict[int, int]) -> Any:
        made = _new("Operator", node.source, debugMetadataIndex=-1)
        made.largeCustomOptionsOffset = made.largeCustomOptionsSize = 0
        made.opcodeIndex = self._codes.setdefault(
            (node.code, node.custom_name, node.version), len(self._codes)
        )
        made.inputs, made.outputs, made.intermediates = (
            [numbers[index] for index in indices]
            for indices in (node.inputs, node.outputs, _intermediates(node))
        )
        made.customOptions = np.frombuffer(node.options, np.uint8) if node.options else None
        return made

    def _graph(self, graph: Graph, named: list[int]) -> Any:
        used = {i for n in graph.nodes for i in n.inputs + n.outputs + _intermediates(n)}
        kept = sorted(used.union(graph.inputs, graph.outputs, named) - {ABSENT})
        numbers = {index: number for number, index in enumerate(kept)} | {ABSENT: ABSENT}
        self._numbers.append(numbers)
        return _new(
            "SubGraph",
            name=encode_text(graph.name),
            tensors=[self._tensor(numbers[index], graph.tensors[index]) for index in kept],
            operators=[self._node(node, numbers) for node in graph.nodes],
            inputs=[numbers[index] for index in graph.inputs],
            outputs=[numbers[index] for index in graph.outputs],
        )

    def _signature(self, signature: Signature) -> Any:
        numbers = self._numbers[signature.subgraph]
        inputs, outputs = (
            [_new("TensorMap", name=encode_text(n), tensorIndex=numbers[i]) for n, i in end.items()]
            for end in (signature.inputs, signature.outputs)
        )
        made = _new("SignatureDef", inputs=inputs, outputs=outputs)
        made.signatureKey, made.subgraphIndex = encode_text(signature.key), signature.subgraph
        return made

    def write(self, draft: Draft) -> bytes:
        named: list[list[int]] = [[] for _ in draft.graphs]
        for _, subgraph, inputs, outputs in draft.signatures:
            named[subgraph] += [*inputs.values(), *outputs.values()]
        model = _new("Model", version=_FORMAT_VERSION, description=encode_text(draft.description))
        model.subgraphs = list(map(self._graph, draft.graphs, named))
        model.signatureDefs = [self._signature(s) for s in draft.signatures if s.key is not None]
        model.metadata = [
            _new("Metadata", name=encode_text(name), buffer=self._buffer(data))
            for name, data in draft.metadata
        ]
        model.operatorCodes = [_operator_code(*code) for code in self._codes]
        model.buffers = self._buffers
        size = sum(len(buffer.data or b"") for buffer in self._buffers)
        return _pack(model, size) if size <= _MOST_INSIDE_BYTES else _pack_with_data_outside(model)


def _intermediates(node: Node) -> tuple[int, ...]:
    return tuple(node.source["intermediates"]) if node.source else ()


def _operator_code(code: int, name: str | None, version: int) -> Any:
    made = _new("OperatorCode", builtinCode=code, version=version)
    made.deprecatedBuiltinCode = min(code, _LARGEST_SHORT_CODE)
    made.customCode = None if name is None else encode_text(name)
    return made


def _pack(model: Any, data_size: int = 0) -> bytes:
    builder = flatbuffers.Builder(data_size + data_size // 16 + 4096)  # so that it rarely doubles
    builder.Finish(model.Pack(builder), IDENTIFIER)
    return bytes(memoryview(builder.Bytes)[builder.Head() :])


def _pack_with_data_outside(model: Any) -> bytes:
    filled = [buffer for buffer in model.buffers if buffer.data]
    for buffer in filled:
        buffer.offset = 1  # any offset takes the same room
    end, parts = len(_pack(model)), []
    for buffer in filled:
        parts += [bytes(-end % _ALIGNMENT), buffer.data]
        buffer.offset = end + -end % _ALIGNMENT
        end = buffer.offset + len(buffer.data)
    return b"".join([_pack(model), *parts])


def write_model(draft: Draft) -> bytes:
    return _Writer(borrows=False).write(draft)


def write_borrowing(draft: Draft) -> tuple[bytes, list[Borrowed]]:
    """Leaves out the large constants, so that a model which runs here holds them only once."""
    writer = _Writer(borrows=True)
    return writer.write(draft), writer.borrowed
