"""A bounded reader for the tables of schema/model.fbs, by their field names."""

from __future__ import annotations

import re
import struct
from typing import Any, NamedTuple

from tflite_parse._native.nodes import MODEL_SCHEMA
from tflite_parse._values import decode_text

IDENTIFIER = b"TFL3"

_FORMATS = {
    "bool": "?",
    "byte": "b",
    "ubyte": "B",
    "int": "i",
    "uint": "I",
    "long": "q",
    "ulong": "Q",
    "float": "f",
}
# Tables may share their parts, so a small file can describe a huge model.
_READS_PER_BYTE = 4
_unpack_int, _unpack_uint, _unpack_ushort = (struct.Struct(f"<{c}").unpack_from for c in "iIH")


class _Field(NamedTuple):
    slot: int
    kind: str
    scalar: struct.Struct | None
    default: int


def _declarations(keyword: str) -> list[tuple[str, str, str]]:
    """The name, the underlying type if there is one, and the body of each."""
    text = re.sub(r"//.*", "", MODEL_SCHEMA)
    return re.findall(rf"^{keyword} (\w+)(?: : (\w+))? \{{(.*?)\}}", text, re.M | re.S)


# For each enum and union, the names of its members by their numbers.
ENUMS = {
    name: {int(number): member for member, number in re.findall(r"(\w+) = (\d+)", body)}
    for name, _, body in _declarations("(?:enum|union)")
}
_ENUM_TYPES = {name: kind for name, kind, _ in _declarations("enum")}


def _read_fields(body: str) -> dict[str, _Field]:
    fields: dict[str, _Field] = {}
    for name, kind, default in re.findall(r"(\w+): ([\w\[\]]+)(?: = (\d+))?[^;]*;", body):
        kind = _ENUM_TYPES.get(kind, kind)
        if kind in ENUMS:  # a union, whose member's number comes first
            fields[f"{name}_type"] = _Field(len(fields), "ubyte", struct.Struct("B"), 0)
        scalar = struct.Struct(f"<{_FORMATS[kind]}") if kind in _FORMATS else None
        fields[name] = _Field(len(fields), kind, scalar, int(default or 0))
    return fields


TABLES = {name: _read_fields(body) for name, _, body in _declarations("table")}
_MOST_FIELDS = max(map(len, TABLES.values()))
_EMPTY = {"string": "", "[ubyte]": memoryview(b"")}


class Reader:
    """Bad data raises ValueError or struct.error."""

    def __init__(self, content: bytes) -> None:
        self.content = memoryview(content)
        self._reads_left = _READS_PER_BYTE * len(content)
        self._offsets: dict[int, tuple[int, ...]] = {}

    def root(self) -> Table:
        return Table(self, "Model", _unpack_uint(self.content, 0)[0])

    def offsets(self, start: int) -> tuple[int, ...]:
        """Where each field lies in the tables that share the list at `start`, or 0 if absent."""
        if start not in self._offsets:
            (size,) = _unpack_ushort(self.cut(start, 2))
            count = min(max(size // 2 - 2, 0), _MOST_FIELDS)
            stored = struct.unpack_from(f"<{count}H", self.content, start + 4)
            self._offsets[start] = stored + (0,) * (_MOST_FIELDS - count)
        return self._offsets[start]

    def spend(self, reads: int) -> None:
        self._reads_left -= reads
        if self._reads_left < 0:
            raise ValueError("it describes far more than it holds")

    def cut(self, start: int, size: int) -> memoryview:
        if start < 0 or start + size > len(self.content):
            raise ValueError("a part of it lies outside it")
        return self.content[start : start + size]


class Table:
    """An absent field reads as its default, as empty, or if it is a table as None."""

    __slots__ = ("_fields", "_offsets", "kind", "position", "reader")

    def __init__(self, reader: Reader, kind: str, position: int) -> None:
        self.reader, self.kind, self.position = reader, kind, position
        self._fields = TABLES[kind]
        self._offsets: tuple[int, ...] = ()

    def __getitem__(self, name: str) -> Any:
        slot, kind, scalar, default = self._fields[name]
        content = self.reader.content
        if not self._offsets:
            self._offsets = self.reader.offsets(
                self.position - _unpack_int(content, self.position)[0]
            )
        offset = self._offsets[slot]
        at = self.position + offset
        if scalar:
            return scalar.unpack_from(content, at)[0] if offset else default
        if not offset:
            return _EMPTY.get(kind, () if kind[0] == "[" else None)
        at += _unpack_uint(content, at)[0]
        if kind == "string" or kind[0] == "[":
            return self._read_vector(kind.strip("[]"), at + 4, _unpack_uint(content, at)[0])
        member = ENUMS[kind].get(self[f"{name}_type"]) if kind in ENUMS else kind
        return Table(self.reader, member, at) if member else None

    def _read_vector(self, item: str, start: int, count: int) -> Any:
        reader = self.reader
        if item == "ubyte":
            return reader.cut(start, count)
        reader.spend(8 * count if item in TABLES else count)
        if item == "string":
            return decode_text(bytes(reader.cut(start, count)))
        words = struct.unpack_from(f"<{count}{_FORMATS.get(item, 'I')}", reader.content, start)
        if item not in TABLES:
            return words
        return [Table(reader, item, start + 4 * i + to) for i, to in enumerate(words)]

    def to_dict(self) -> dict[str, Any]:
        return {name: self[name] for name in TABLES[self.kind]}
