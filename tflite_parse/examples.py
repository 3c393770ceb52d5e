"""One record to and from a mapping, with no spec."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from tflite_parse._native.examples import decode_record, encode_varints
from tflite_parse._records import Record
from tflite_parse._values import Array, as_values, encode_text

_FIRST, _SECOND, _THIRD = b"\x0a", b"\x12", b"\x1a"  # tags; see schema/example.md
_SHORT_LENGTHS = [bytes([size]) for size in range(128)]


def _field(tag: bytes, payload: bytes) -> bytes:
    size = len(payload)
    length = _SHORT_LENGTHS[size] if size < 128 else encode_varints(np.array(size, np.int64))
    return b"".join((tag, length, payload))


def _dtype_of(value: Any) -> str | None:
    if isinstance(value, str | Record):
        return "string"
    if isinstance(value, int):
        return "int64"
    if isinstance(value, float):
        return "float32"
    if isinstance(value, list | tuple | range):
        samples = {type(item): item for item in value}
        is_nested = not samples.keys().isdisjoint((list, tuple, np.ndarray))
        dtypes = set(map(_dtype_of, value if is_nested else samples.values()))
        return next((dtype for dtype in ("string", "float32", "int64") if dtype in dtypes), None)
    array = np.asarray(value)
    if array.dtype == object and array.ndim:
        return _dtype_of(array.ravel().tolist()) or "string"
    if array.dtype.kind not in "biufSUT":
        raise TypeError(f"expected numbers or strings, found {type(value).__name__}")
    return (
        "int64" if array.dtype.kind in "biu" else "float32" if array.dtype.kind == "f" else "string"
    )


def _encode_feature(value: Any) -> bytes:
    dtype = None if value is None else _dtype_of(value)
    if dtype is None:
        return b""
    values = as_values(value, dtype).ravel()
    if dtype == "string":
        return _field(_FIRST, b"".join([_field(_FIRST, string) for string in values.tolist()]))
    packed = values.tobytes() if dtype == "float32" else encode_varints(values)
    return _field(_SECOND if dtype == "float32" else _THIRD, packed and _field(_FIRST, packed))


def _encode_steps(steps: Iterable[Any]) -> bytes:
    if isinstance(steps, str | Record):
        raise TypeError("expected a list of steps, found a string")
    return b"".join([_field(_FIRST, _encode_feature(step)) for step in steps])


def _encode_map(mapping: Mapping[str, Any], are_lists: bool) -> bytes:
    entries = []
    for key, value in mapping.items():
        try:
            encoded = _encode_steps(value) if are_lists else _encode_feature(value)
            entries.append(
                _field(_FIRST, _field(_FIRST, encode_text(key)) + _field(_SECOND, encoded))
            )
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"feature {key!r}: {error}") from None
    return _field(_SECOND if are_lists else _FIRST, b"".join(entries))


def encode_example(mapping: Mapping[str, Any]) -> bytes:
    """Serializes a tf.Example from values, or lists or arrays of them, which are flattened.

    Ints and bools are stored as int64, floats as float32 and str as UTF-8. None, and an empty list,
    are a Feature with no kind; an empty array is an empty list of its own type.
    """
    return _encode_map(mapping, are_lists=False)


def encode_sequence_example(
    context: Mapping[str, Any], feature_lists: Mapping[str, Iterable[Any]]
) -> bytes:
    """Serializes a tf.SequenceExample. Each step of a list is a value as for encode_example."""
    return encode_example(context) + _encode_map(feature_lists, are_lists=True)


def decode_sequence_example(
    record: Record,
) -> tuple[dict[str, Array | None], dict[str, list[Array | None]]]:
    """Returns the context and the steps of each feature list, with values as decode_example's."""
    return decode_record(record)


def decode_example(record: Record) -> dict[str, Array | None]:
    """Every feature as a vector of int64, float32 or bytes objects, or None if it has no kind.

    As in protobuf, a SequenceExample reads as its context.
    """
    return decode_record(record)[0]
