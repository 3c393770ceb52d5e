"""Arrays as JSON values, and strict JSON text."""

from __future__ import annotations

import base64
import binascii
import collections
import json
from typing import Any

import numpy as np
import orjson

from tflite_parse._values import Array

_PLAIN_NAN = 0x7FC00000
# Between these, a number of nine digits is either halfway between two float32s or further from
# there than a float64 rounds, so it reads the same by way of a float64.
_ROUNDS_ONCE_FROM, _ROUNDS_ONCE_TO = 1e-3, 1e15
_INFINITIES = {"Infinity": np.inf, "-Infinity": -np.inf}
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode


def dump_line(value: Any) -> str:
    """One line of JSON in which nothing can act on a terminal."""
    text = _encode(value)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        ((repeated, _),) = collections.Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {repeated!r} is given twice")
    return result


def _finite(text: str) -> float:
    if abs(number := float(text)) == np.inf:
        raise ValueError(f"{text:.40} is too large")
    return number


_decode = json.JSONDecoder(object_pairs_hook=_unique_keys, parse_float=_finite).decode


def load(text: str) -> Any:
    """Raises ValueError for anything but JSON with no repeated keys."""
    try:
        return _decode(text)
    except RecursionError:
        raise ValueError("the JSON nests too deeply") from None


def _dump_numbers(array: Array) -> bytes:
    """Unlike json, orjson writes a float32 in its own fewest digits, and with no object for it."""
    return orjson.dumps(np.ascontiguousarray(array), option=orjson.OPT_SERIALIZE_NUMPY)


def _read_back(values: Array) -> Array:
    return np.array(orjson.loads(_dump_numbers(values)), np.float64)


def _shortened(values: Array) -> Array:
    """The float64s of few digits that read back as these float32s or float16s."""
    short = _read_back(values)
    # Rounding twice, to float64 and then to float32, can miss.
    return np.where(short.astype(values.dtype) == values, short, values.astype(np.float64))


def _non_finite_name(value: Any) -> str:
    if not np.isnan(value):
        return "Infinity" if value > 0 else "-Infinity"
    bits = int(value.view(np.uint32)) if value.dtype == np.float32 else _PLAIN_NAN
    return "NaN" if bits == _PLAIN_NAN else f"NaN:{bits:08x}"


def string_to_json(data: bytes) -> Any:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(data).decode()}


def to_json(array: Array) -> Any:
    """Nested lists. Binary strings are {"base64": ...}, and floats that JSON lacks are named."""
    flat = array.ravel()
    if array.dtype == object:
        items = np.fromiter(map(string_to_json, flat), object, flat.size)
    elif array.dtype.kind == "c":
        return to_json(np.stack([array.real, array.imag], -1))
    elif array.dtype.kind == "f":
        with np.errstate(invalid="ignore"):  # of signalling NaNs
            items = flat if array.dtype == np.float64 else _shortened(flat)
            if not (finite := np.isfinite(flat)).all():
                items = items.astype(object)
                items[~finite] = list(map(_non_finite_name, flat[~finite]))
    else:
        items = flat
    return items.reshape(array.shape).tolist()


def floats_to_json(values: Array) -> list[Any]:
    """As to_json for a float32 vector, at less cost for a short one."""
    items: list[Any] = orjson.loads(_dump_numbers(values))  # with None for what is not finite
    is_exact = None not in items and np.array(items, np.float32).tobytes() == values.tobytes()
    return items if is_exact else list(to_json(values))


def _dumps_plainly(array: Array) -> bool:
    """Whether these are numbers whose own fewest digits read back as them."""
    if array.dtype.kind not in "biuf" or array.size == 0 or not np.isfinite(array).all():
        return False
    if array.dtype != np.float32:
        return True
    sizes = np.abs(array)
    risky = array[(sizes > _ROUNDS_ONCE_TO) | ((sizes < _ROUNDS_ONCE_FROM) & (sizes > 0))]
    return not risky.size or bool((_read_back(risky).astype(np.float32) == risky).all())


def dump_rows(array: Array) -> list[bytes]:
    """The JSON of each row, as `to_json` has it."""
    if not _dumps_plainly(array):
        return [dump_line(row).encode() for row in to_json(array)]
    text = _dump_numbers(array)[1:-1]
    if array.ndim == 1:
        return text.split(b",")
    closing, opening = b"]" * (array.ndim - 1), b"[" * (array.ndim - 1)
    text = text.replace(closing + b"," + opening, closing + b"\n" + opening)
    return text.replace(b",", b", ").split(b"\n")


def string_from_json(value: Any) -> bytes:
    if isinstance(value, str):
        return value.encode()
    if not isinstance(value, dict) or list(value) != ["base64"]:
        raise ValueError(f"expected a string in quotes, found {json.dumps(value):.40}")
    try:
        return base64.b64decode(value["base64"], validate=True)
    except (binascii.Error, TypeError):
        raise ValueError("the base64 text is invalid") from None


def named_float(name: str) -> Any:
    """The float32 that `to_json` gave this name to, or None."""
    if name in _INFINITIES:
        return np.float32(_INFINITIES[name])
    kind, _, bits = name.partition(":")
    if kind != "NaN" or not (
        name == kind or (len(bits) == 8 and set(bits) <= set("0123456789abcdef"))
    ):
        return None
    return np.uint32(int(bits, 16) if bits else _PLAIN_NAN).view(np.float32)
