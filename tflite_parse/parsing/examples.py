"""One record to and from a mapping, with no spec."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from tflite_parse._native.examples import decode_record, encode_feature, encode_field
from tflite_parse._values import Array, as_values, encode_text
from tflite_parse.parsing.batches import Record

# Field numbers; see schema/example.md.
_FEATURES, _FEATURE_LISTS, _ENTRY, _KEY, _VALUE, _STEP = 1, 2, 1, 1, 2, 1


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
    feature = encode_feature(value)
    if feature is None and value is not None and (dtype := _dtype_of(value)):
        feature = encode_feature(as_values(value, dtype).flatten())
        assert feature is not None
    return feature or b""


def _encode_steps(steps: Iterable[Any]) -> bytes:
    if isinstance(steps, str | Record):
        raise TypeError("expected a list of steps, found a string")
    return b"".join([encode_field(_STEP, _encode_feature(step)) for step in steps])


def _encode_map(mapping: Mapping[str, Any], are_lists: bool) -> bytes:
    entries = []
    for key, value in mapping.items():
        try:
            encoded = _encode_steps(value) if are_lists else _encode_feature(value)
            entry = encode_field(_KEY, encode_text(key)) + encode_field(_VALUE, encoded)
            entries.append(encode_field(_ENTRY, entry))
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"feature {key!r}: {error}") from None
    return encode_field(_FEATURE_LISTS if are_lists else _FEATURES, b"".join(entries))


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
