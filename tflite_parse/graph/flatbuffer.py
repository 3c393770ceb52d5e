"""Reads and writes the tables of schema/model.fbs by their field names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import flatbuffers
import numpy as np
from flatbuffers import number_types

from tflite_parse._values import decode_text, encode_text

IDENTIFIER = b"TFL3"

# For each table, its fields' slots and types. A test holds this to the schema.
TABLES: dict[str, dict[str, tuple[int, str]]] = {
    "Model": {
        "version": (0, "uint"),
        "op_kinds": (1, "[OpKind]"),
        "subgraphs": (2, "[Subgraph]"),
        "description": (3, "string"),
        "buffers": (4, "[Buffer]"),
        "signatures": (7, "[Signature]"),
    },
    "OpKind": {"short_code": (0, "byte"), "custom_name": (1, "string"), "code": (3, "int")},
    "Subgraph": {
        "tensors": (0, "[Tensor]"),
        "inputs": (1, "[int]"),
        "outputs": (2, "[int]"),
        "nodes": (3, "[Node]"),
        "name": (4, "string"),
    },
    "Tensor": {
        "shape": (0, "[int]"),
        "type": (1, "byte"),
        "buffer": (2, "uint"),
        "name": (3, "string"),
        "open_shape": (7, "[int]"),
        "has_rank": (8, "bool"),
    },
    "Node": {
        "kind": (0, "uint"),
        "inputs": (1, "[int]"),
        "outputs": (2, "[int]"),
        "custom_options": (5, "[ubyte]"),
    },
    "Buffer": {"data": (0, "[ubyte]"), "offset": (1, "ulong"), "size": (2, "ulong")},
    "Signature": {
        "inputs": (0, "[NamedTensor]"),
        "outputs": (1, "[NamedTensor]"),
        "key": (2, "string"),
        "subgraph": (4, "uint"),
    },
    "NamedTensor": {"name": (0, "string"), "tensor": (1, "uint")},
}

_SCALARS = {
    "bool": number_types.BoolFlags,
    "byte": number_types.Int8Flags,
    "int": number_types.Int32Flags,
    "uint": number_types.Uint32Flags,
    "ulong": number_types.Uint64Flags,
}
_DATA_ALIGNMENT = 16
# Tables may share their parts, so a small file can describe a huge model.
_READS_PER_BYTE = 4


class Reader:
    """Bad data raises ValueError, or whatever the flatbuffers library meets it with."""

    def __init__(self, content: bytes) -> None:
        self.content = memoryview(content)
        self._reads_left = _READS_PER_BYTE * len(content)

    def root(self) -> Table:
        return Table(self, "Model", flatbuffers.Table(self.content, 0).Indirect(0))

    def spend(self, reads: int) -> None:
        self._reads_left -= reads
        if self._reads_left < 0:
            raise ValueError("it describes far more than it holds")

    def cut(self, start: int, size: int) -> memoryview:
        if start + size > len(self.content):
            raise ValueError("a part of it lies past its end")
        return self.content[start : start + size]


class Table:
    """An absent field reads as zero or as empty."""

    def __init__(self, reader: Reader, kind: str, position: int) -> None:
        self._reader = reader
        self._fields = TABLES[kind]
        self._table = flatbuffers.Table(reader.content, position)

    def __getitem__(self, field: str) -> Any:
        slot, kind = self._fields[field]
        table, reader = self._table, self._reader
        offset = table.Offset(4 + 2 * slot)
        if kind in _SCALARS:
            return table.Get(_SCALARS[kind], table.Pos + offset) if offset else 0
        start, count = (table.Vector(offset), table.VectorLen(offset)) if offset else (0, 0)
        if kind == "[ubyte]":
            return reader.cut(start, count)
        reader.spend(count if kind in ("string", "[int]") else 8 * count)
        if kind == "string":
            return decode_text(bytes(reader.cut(start, count)))
        words = reader.cut(start, 4 * count)
        if kind == "[int]":
            return tuple(words.cast("i"))
        return [
            Table(reader, kind[1:-1], start + 4 * i + to) for i, to in enumerate(words.cast("I"))
        ]


def _write_offset_field(builder: Any, kind: str, value: Any) -> Any:
    if kind == "string":
        return builder.CreateString(encode_text(value))
    if kind == "[int]":
        return builder.CreateNumpyVector(np.array(value, np.int32))
    if kind == "[ubyte]":
        builder.Prep(_DATA_ALIGNMENT, len(value))
        return builder.CreateByteVector(value)
    tables = [_write_table(builder, kind[1:-1], item) for item in value]
    builder.StartVector(4, len(tables), 4)
    for table in reversed(tables):
        builder.PrependUOffsetTRelative(table)
    return builder.EndVector()


def _write_table(builder: Any, kind: str, values: Mapping[str, Any]) -> Any:
    fields = [(*TABLES[kind][name], value) for name, value in values.items()]
    offsets = {
        slot: _write_offset_field(builder, field_kind, value)
        for slot, field_kind, value in fields
        if field_kind not in _SCALARS
    }
    builder.StartObject(1 + max(slot for slot, _ in TABLES[kind].values()))
    for slot, field_kind, value in fields:
        if slot in offsets:
            builder.PrependUOffsetTRelativeSlot(slot, offsets[slot], 0)
        else:
            builder.PrependSlot(_SCALARS[field_kind], slot, value, 0)
    return builder.EndObject()


def write_model(model: Mapping[str, Any]) -> bytes:
    """Tables are mappings from field names to values."""
    builder = flatbuffers.Builder(1024)
    builder.Finish(_write_table(builder, "Model", model), IDENTIFIER)
    return bytes(builder.Output())
