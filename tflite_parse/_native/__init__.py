"""The only package that touches cffi. Everything above it sees Python values."""

from __future__ import annotations

import sys
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from _tflite_parse import ffi as ffi
from _tflite_parse import lib as lib

from tflite_parse._values import decode_text
from tflite_parse.errors import ParseError, SpecError

TYPE_NAMES: dict[int, str] = {
    number: name.removeprefix("TP_").lower()
    for number, name in ffi.typeof("tp_Type").elements.items()
    if number != lib.TP_NO_TYPE
}
TYPE_NUMBERS = {name: number for number, name in TYPE_NAMES.items()}


def _make_error(status: int, record: int, key: bytes | None, detail: bytes) -> Exception:
    text = decode_text(detail)
    name = None if key is None else decode_text(key)
    if status == lib.TP_NO_MEMORY:
        return MemoryError(text)
    if status == lib.TP_BAD_RECORD:
        return ParseError(text, record if record >= 0 else None, name)
    return SpecError(text if name is None else f"feature {name!r}: {text}")


def read_span(span: Any) -> bytes:
    return bytes(ffi.buffer(span.data, span.size)) if span.size else b""


def to_exception(error: Any) -> Exception:
    key = read_span(error.key) if error.key.data else None
    return _make_error(error.status, error.record, key, ffi.string(error.detail))


def address_of(pointer: Any) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def read_names(name_at: Callable[[int], Any]) -> list[str]:
    """The C strings that a function gives for 0, 1 and so on, until a null."""
    names: list[str] = []
    while name := name_at(len(names)):
        names.append(ffi.string(name).decode())
    return names


def cpu_variants() -> list[str]:
    """The forms of the vector code that this machine can run, best first."""
    return read_names(lambda index: (variant := lib.tp_cpu_variant(index)) and variant.name)


def cpu_variant() -> str:
    if not lib.tp_cpu_check(error := ffi.new("tp_Error *")):
        raise to_exception(error)
    return str(ffi.string(lib.tp_cpu().name).decode())


def select_cpu_variant(name: str) -> None:
    if not lib.tp_cpu_select(name.encode()):
        raise ValueError(f"this machine runs {cpu_variants()}, not {name!r}")


# The functions of csrc/python, which take and return Python objects, become a submodule.
if TYPE_CHECKING:
    from tflite_parse._native import builtins as builtins
else:
    builtins = sys.modules[f"{__name__}.builtins"] = types.ModuleType(f"{__name__}.builtins")
if not lib.tp_py_install(id(builtins), id(_make_error)):
    raise ImportError("tflite_parse cannot use this version of NumPy")
