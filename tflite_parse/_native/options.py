"""A custom node's attributes as Python values."""

from __future__ import annotations

from typing import Any

import numpy as np

from tflite_parse._native import TYPE_NAMES, ffi, lib, read_span, to_exception
from tflite_parse._values import decode_text


def numpy_type(name: str | None) -> np.dtype[Any] | None:
    """None for a type that kernels cannot carry."""
    if name not in TYPE_NAMES.values():
        return None
    return np.dtype(object if name == "string" else name)


def read_value(value: Any) -> Any:
    kind = value.kind
    if kind == lib.TP_VALUE_INT:
        return value.integer
    if kind == lib.TP_VALUE_TYPE:
        return numpy_type(TYPE_NAMES.get(value.integer))
    if kind == lib.TP_VALUE_FLOAT:
        return value.real
    if kind == lib.TP_VALUE_BOOL:
        return bool(value.integer)
    if kind == lib.TP_VALUE_STRING:
        return decode_text(read_span(value.bytes))
    items = [value.items[i] for i in range(value.count)]
    if kind == lib.TP_VALUE_MAP:
        return {decode_text(read_span(item.name)): read_value(item) for item in items}
    return list(map(read_value, items)) if kind == lib.TP_VALUE_LIST else None


def read_options(data: bytes | memoryview) -> dict[str, Any]:
    """In the plain or the Flex form; the first has ints for types. Raises SpecError if damaged."""
    arena, options, error = ffi.new("tp_Arena *"), ffi.new("tp_Value *"), ffi.new("tp_Error *")
    start = ffi.from_buffer("uint8_t[]", data)
    try:
        if not lib.tp_read_options((start, len(data)), arena, options, error):
            raise to_exception(error)
        return dict(read_value(options))
    finally:
        lib.tp_Arena_clear(arena)
