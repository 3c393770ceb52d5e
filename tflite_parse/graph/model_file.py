"""What a .tflite file says about itself, read without a runtime."""

from __future__ import annotations

import contextlib
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

from tflite_parse.errors import ModelError, SpecError, printable
from tflite_parse.graph import flatbuffer
from tflite_parse.graph.elements import ABSENT, CUSTOM_CODE, TYPE_NAMES, Quantization, Tensor
from tflite_parse.graph.elements import Node as Node
from tflite_parse.graph.elements import Signature as Signature
from tflite_parse.graph.features import NodeFeature, read_features

ModelSource: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview

DEFAULT_SIGNATURE = "serving_default"


class Subgraph(NamedTuple):
    name: str
    tensors: list[flatbuffer.Table]  # read with ModelFile.tensor
    nodes: list[Node]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


def is_model(head: bytes) -> bool:
    """Whether a file that starts with these bytes calls itself a .tflite."""
    return head[4:8] == flatbuffer.IDENTIFIER


def _read_kind(table: flatbuffer.Table) -> tuple[int, str, int]:
    code = max(table["builtin_code"], table["deprecated_builtin_code"])
    return code, table["custom_code"], table["version"]


def _read_quantization(table: flatbuffer.Table | None) -> Quantization | None:
    if table and table["details_type"]:
        return Quantization((), (), 0)
    if table and (scales := table["scale"]):
        return Quantization(scales, table["zero_point"], table["quantized_dimension"])
    return None


class ModelFile:
    """Raises ModelError, naming the file, for anything that it cannot read."""

    def __init__(self, source: ModelSource, label: str | None = None) -> None:
        if isinstance(source, str | os.PathLike):
            self.content, self.label = Path(source).read_bytes(), printable(os.fspath(source))
        else:
            self.content = source if type(source) is bytes else bytes(memoryview(source))
            self.label = label or "the model"
        if not is_model(self.content):
            raise self.error("it is not a .tflite file")
        self._reader = flatbuffer.Reader(self.content)
        self._tensors: dict[tuple[int, int], Tensor] = {}
        with self.reading():
            root = self.root = self._reader.root()
            kinds = list(map(_read_kind, root["operator_codes"]))
            self._buffers: list[flatbuffer.Table] = root["buffers"]
            self.subgraphs = [self._read_subgraph(table, kinds) for table in root["subgraphs"]]
            self.signatures = [self._read_signature(table) for table in root["signature_defs"]]
            if not self.signatures:
                main = self.subgraphs[0]
                inputs, outputs = self._name_tensors(main.inputs), self._name_tensors(main.outputs)
                self.signatures = [Signature(None, 0, inputs, outputs)]
            nodes = (node for subgraph in self.subgraphs for node in subgraph.nodes)
            if any(not 0 <= i < len(self.subgraphs) for n in nodes for i in n.called_subgraphs):
                raise ValueError("a node calls a subgraph that does not exist")

    def error(self, problem: str) -> ModelError:
        return ModelError(f"{self.label}: {problem}")

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Turns the errors of reading a damaged table into ModelError."""
        try:
            yield
        except ModelError:
            raise
        except (ValueError, IndexError, TypeError, OverflowError, struct.error) as error:
            reason = error if type(error) is ValueError else "an offset or an index is out of range"
            raise self.error(f"the file is damaged: {reason}") from None

    def _read_node(self, table: flatbuffer.Table, kinds: list[tuple[int, str, int]]) -> Node:
        (code, name, version), builtin_options = (
            kinds[table["opcode_index"]],
            table["builtin_options"],
        )
        ends = table["inputs"], table["outputs"]
        if code != CUSTOM_CODE:
            options = builtin_options.to_dict() if builtin_options else {}
            return Node(code, None, *ends, builtin_options=options, version=version, source=table)
        outside = table["large_custom_options_offset"], table["large_custom_options_size"]
        stored = self._reader.cut(*outside) if outside[0] > 1 else table["custom_options"]
        return Node(code, name, *ends, stored, version=version, source=table)

    def _read_subgraph(
        self, table: flatbuffer.Table, kinds: list[tuple[int, str, int]]
    ) -> Subgraph:
        tensors, inputs, outputs = table["tensors"], table["inputs"], table["outputs"]
        nodes = [self._read_node(node, kinds) for node in table["operators"]]
        used = [*inputs, *outputs, *(i for node in nodes for i in node.inputs + node.outputs)]
        if used and not ABSENT <= min(used) <= max(used) < len(tensors):
            raise ValueError("a node uses a tensor that does not exist")
        return Subgraph(table["name"], tensors, nodes, inputs, outputs)

    def _read_signature(self, table: flatbuffer.Table) -> Signature:
        inputs, outputs = (
            {t["name"]: t["tensor_index"] for t in table[f]} for f in ("inputs", "outputs")
        )
        for index in (*inputs.values(), *outputs.values()):
            self.tensor(table["subgraph_index"], index)
        return Signature(table["signature_key"], table["subgraph_index"], inputs, outputs)

    def _name_tensors(self, indices: tuple[int, ...]) -> dict[str, int]:
        """Without a signature, tensors go by their own names, which may be empty or repeated."""
        names = [self.tensor(0, index).name for index in indices]
        if all(names) and len(set(names)) == len(names):
            return dict(zip(names, indices, strict=True))
        return {f"{names[i] or 'tensor'}_{i}": index for i, index in enumerate(indices)}

    def tensor(self, subgraph: int, index: int) -> Tensor:
        if (subgraph, index) not in self._tensors:
            with self.reading():
                if index < 0:
                    raise ValueError("a tensor that is needed is absent")
                table = self.subgraphs[subgraph].tensors[index]
                self._tensors[subgraph, index] = self._read_tensor(table)
        return self._tensors[subgraph, index]

    def tensors(self, subgraph: int) -> list[Tensor]:
        with self.reading():
            return list(map(self._read_tensor, self.subgraphs[subgraph].tensors))

    def _read_tensor(self, table: flatbuffer.Table) -> Tensor:
        number = table["type"]
        return Tensor(
            table["name"],
            TYPE_NAMES.get(number) or f"type {number}",
            table["shape_signature"] or table["shape"],
            self.buffer(table["buffer"]),
            table["has_rank"],
            table["is_variable"],
            _read_quantization(table["quantization"]),
            not (table["sparsity"] or table["external_buffer"]),
            table,
        )

    def is_scalar(self, subgraph: int, index: int) -> bool:
        """An unknown rank is stored as a scalar's shape; only newer converters mark which."""
        tensors = self.subgraphs[subgraph].tensors
        if self.tensor(subgraph, index).shape:
            return False
        with self.reading():
            return tensors[index]["has_rank"] or not any(table["has_rank"] for table in tensors)

    def buffer(self, index: int) -> memoryview | None:
        if index == 0:
            return None
        buffer = self._buffers[index]
        is_outside = buffer["offset"] > 1
        data = self._reader.cut(buffer["offset"], buffer["size"]) if is_outside else buffer["data"]
        return data or None

    def signature(self, key: str | None) -> Signature:
        """The one with that key; for None, the only one or else "serving_default"."""
        if key is None and len(self.signatures) == 1:
            return self.signatures[0]
        for signature in self.signatures:
            if signature.key == (DEFAULT_SIGNATURE if key is None else key):
                return signature
        keys = [signature.key for signature in self.signatures if signature.key is not None]
        problem = "choose a signature" if key is None else f"there is no signature {key!r}"
        raise self.error(f"{problem}; it has {keys or 'none'}")

    def custom_ops(self) -> list[str]:
        names = {node.custom_name for subgraph in self.subgraphs for node in subgraph.nodes}
        return sorted(name for name in names if name is not None)

    def node_features(self, subgraph: int, node: Node) -> list[NodeFeature] | None:
        """The features of a parsing node, or None if the model computes their keys as it runs.

        A default that it computes reads as none.
        """
        inputs = [self.tensor(subgraph, index) for index in node.inputs]
        outputs = [self.tensor(subgraph, index) for index in node.outputs]
        try:
            return read_features(node, inputs, outputs)
        except SpecError as error:
            if any(t.dtype == "string" and t.data is None and 0 not in t.shape for t in inputs[1:]):
                return None
            raise self.error(f"{node.custom_name}: {error}") from None
