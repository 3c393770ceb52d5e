"""What a .tflite file says about itself, read without a runtime."""

from __future__ import annotations

import contextlib
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

from tflite_parse._native.kernels import FILE_TYPE_NAMES
from tflite_parse._native.nodes import NodeFeature, Tensor, is_parsing_op, read_node_features
from tflite_parse.errors import ModelError, SpecError, printable
from tflite_parse.graph import flatbuffer

ModelSource: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview

CUSTOM_CODE = 32
DEFAULT_SIGNATURE = "serving_default"
_ABSENT = -1  # in place of an optional tensor


class Node(NamedTuple):
    code: int
    custom_name: str | None
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    options: memoryview

    @property
    def is_parsing(self) -> bool:
        return self.custom_name is not None and is_parsing_op(self.custom_name)


class Subgraph(NamedTuple):
    name: str
    tensors: list[flatbuffer.Table]  # read with ModelFile.tensor
    nodes: list[Node]


class Signature(NamedTuple):
    key: str | None  # None for the main subgraph of a model with no signatures
    subgraph: int
    inputs: dict[str, int]
    outputs: dict[str, int]


def is_model(head: bytes) -> bool:
    """Whether a file that starts with these bytes calls itself a .tflite."""
    return head[4:8] == flatbuffer.IDENTIFIER


class ModelFile:
    """Raises ModelError, naming the file, for anything that it cannot read."""

    def __init__(self, source: ModelSource, label: str | None = None) -> None:
        if isinstance(source, str | os.PathLike):
            self.content, self.label = Path(source).read_bytes(), printable(os.fspath(source))
        else:
            self.content, self.label = bytes(memoryview(source)), label or "the model"
        if not is_model(self.content):
            raise self.error("it is not a .tflite file")
        self._reader = flatbuffer.Reader(self.content)
        self._tensors: dict[tuple[int, int], Tensor] = {}
        with self._reading():
            root = self._reader.root()
            kinds = [(max(k["code"], k["short_code"]), k["custom_name"]) for k in root["op_kinds"]]
            self._buffers: list[flatbuffer.Table] = root["buffers"]
            subgraphs = root["subgraphs"]
            self.subgraphs = [self._read_subgraph(table, kinds) for table in subgraphs]
            self.signatures = [self._read_signature(table) for table in root["signatures"]]
            if not self.signatures:
                inputs, outputs = (
                    self._name_tensors(subgraphs[0][f]) for f in ("inputs", "outputs")
                )
                self.signatures = [Signature(None, 0, inputs, outputs)]

    def error(self, problem: str) -> ModelError:
        return ModelError(f"{self.label}: {problem}")

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except ModelError:
            raise
        except (ValueError, IndexError, TypeError, OverflowError, struct.error) as error:
            reason = error if type(error) is ValueError else "an offset or an index is out of range"
            raise self.error(f"the file is damaged: {reason}") from None

    @staticmethod
    def _read_subgraph(table: flatbuffer.Table, kinds: list[tuple[int, str]]) -> Subgraph:
        tensors, nodes = table["tensors"], []
        for node in table["nodes"]:
            (code, name), inputs, outputs = kinds[node["kind"]], node["inputs"], node["outputs"]
            if not all(_ABSENT <= index < len(tensors) for index in inputs + outputs):
                raise ValueError("a node uses a tensor that does not exist")
            custom_name = name if code == CUSTOM_CODE else None
            nodes.append(Node(code, custom_name, inputs, outputs, node["custom_options"]))
        return Subgraph(table["name"], tensors, nodes)

    def _read_signature(self, table: flatbuffer.Table) -> Signature:
        inputs, outputs = (
            {t["name"]: t["tensor"] for t in table[f]} for f in ("inputs", "outputs")
        )
        for index in (*inputs.values(), *outputs.values()):
            self.tensor(table["subgraph"], index)
        return Signature(table["key"], table["subgraph"], inputs, outputs)

    def _name_tensors(self, indices: tuple[int, ...]) -> dict[str, int]:
        """Without a signature, tensors go by their own names, which may be empty or repeated."""
        names = [self.tensor(0, index).name for index in indices]
        if all(names) and len(set(names)) == len(names):
            return dict(zip(names, indices, strict=True))
        return {f"{names[i] or 'tensor'}_{i}": index for i, index in enumerate(indices)}

    def tensor(self, subgraph: int, index: int) -> Tensor:
        if (subgraph, index) not in self._tensors:
            with self._reading():
                if index < 0:
                    raise ValueError("a tensor that is needed is absent")
                table = self.subgraphs[subgraph].tensors[index]
                self._tensors[subgraph, index] = Tensor(
                    table["name"],
                    FILE_TYPE_NAMES.get(table["type"], f"type {table['type']}"),
                    table["open_shape"] or table["shape"],
                    self._read_data(table["buffer"]),
                )
        return self._tensors[subgraph, index]

    def is_scalar(self, subgraph: int, index: int) -> bool:
        """An unknown rank is stored as a scalar's shape; only newer converters mark which."""
        tensors = self.subgraphs[subgraph].tensors
        if self.tensor(subgraph, index).shape:
            return False
        with self._reading():
            return tensors[index]["has_rank"] or not any(table["has_rank"] for table in tensors)

    def _read_data(self, index: int) -> memoryview | None:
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
            return read_node_features(node.custom_name or "", bytes(node.options), inputs, outputs)
        except SpecError as error:
            if any(t.dtype == "string" and t.data is None and 0 not in t.shape for t in inputs[1:]):
                return None
            raise self.error(f"{node.custom_name}: {error}") from None
