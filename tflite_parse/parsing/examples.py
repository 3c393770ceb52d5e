"""One record to and from a mapping, with no spec."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from tflite_parse._native.builtins import as_record, decode_record, encode_record
from tflite_parse._values import Array, as_values, unwrap
from tflite_parse.parsing.batches import Record

Decoded: TypeAlias = dict[str, Array | None]
DecodedLists: TypeAlias = dict[str, list[Array | None]]


def _dtype_of(value: Any) -> str | None:
    if isinstance(value, str | Record):
        return "string"
    if isinstance(value, int):
        return "int64"
    if isinstance(value, float):
        return "float32"
    if isinstance(value, list | tuple | range):
        samples = {type(item): item for item in value}
        is_nested = not all(map(np.isscalar, samples.values()))
        dtypes = set(map(_dtype_of, value if is_nested else samples.values()))
        return next((dtype for dtype in ("string", "float32", "int64") if dtype in dtypes), None)
    array = np.asarray(value)
    if array.dtype == object and array.ndim:
        return _dtype_of(array.ravel().tolist()) or "string"
    if array.dtype.kind not in "biufSUT":
        found = type(value).__name__ if array.dtype == object else array.dtype
        raise TypeError(f"expected numbers or strings, found {found}")
    return (
        "int64" if array.dtype.kind in "biu" else "float32" if array.dtype.kind == "f" else "string"
    )


def _rounds_ints(value: Any, stored: Array) -> bool:
    """Whether storing changed an int, or floats that are all whole, as ints are beside a gap."""
    is_number = ~np.isnan(stored)
    if np.abs(stored).max(initial=0, where=is_number) < 2**24:
        return False
    # An object array compares Python's ints exactly.
    is_list = isinstance(value, list | tuple)
    given = np.asarray(value, object if is_list else None).ravel()[is_number]
    changed = given[given != stored[is_number].astype(np.float64)]
    if given.dtype == object and any(isinstance(number, int | np.integer) for number in changed):
        return True
    numbers = given.astype(np.float64)
    largest = np.abs(numbers).max()
    if given.dtype == np.float32 or largest > 2**64 or (numbers != np.trunc(numbers)).any():
        return False
    return bool(changed.size or largest >= 2**53)  # beyond that, float64 has rounded them already


def as_feature_values(value: Any, is_column: bool = False) -> Array | None:
    """A flat array of the type that the value's own calls for, or None if it shows none.

    Floats that are really ints must survive if there are NaNs among them, or if they are a column.
    """
    value = unwrap(value)
    dtype = _dtype_of(value)
    if dtype is None:
        return None
    stored = np.require(as_values(value, dtype).ravel(), requirements=["C", "A"])
    if dtype == "float32" and (is_column or np.isnan(stored).any()) and _rounds_ints(value, stored):
        raise ValueError(
            "float32 would round some whole numbers here; "
            "cast them to int64, or to float32 yourself"
        )
    return stored


def named(key: str, error: TypeError | ValueError) -> Exception:
    """The error of converting a feature's values, with its name."""
    return (TypeError if isinstance(error, TypeError) else ValueError)(f"feature {key!r}: {error}")


def _as_array(key: str, value: Any) -> Array | None:
    try:
        return as_feature_values(value)
    except (TypeError, ValueError) as error:
        raise named(key, error) from None


def _as_steps(key: str, steps: Iterable[Any]) -> tuple[Any, ...]:
    try:
        if isinstance(steps, str | Record):
            raise TypeError("expected a list of steps, found a string")
        return tuple(steps if isinstance(steps, list) else unwrap(steps))
    except (TypeError, ValueError) as error:
        raise named(key, error) from None


def _as_dict(mapping: Mapping[str, Any]) -> dict[str, Any]:
    return mapping if type(mapping) is dict else dict(mapping.items())


def encode_example(mapping: Mapping[str, Any]) -> bytes:
    """Serializes a tf.Example from values, or lists or arrays of them, which are flattened.

    Ints and bools are stored as int64, floats as float32 and str as UTF-8. None, and an empty list,
    are a Feature with no kind; an empty array is an empty list of its own type.
    """
    return encode_record(_as_dict(mapping), None, _as_array)


def encode_sequence_example(
    context: Mapping[str, Any], feature_lists: Mapping[str, Iterable[Any]]
) -> bytes:
    """Serializes a tf.SequenceExample. Each step of a list is a value as for encode_example."""
    lists = {key: _as_steps(key, steps) for key, steps in feature_lists.items()}
    return encode_record(_as_dict(context), lists, _as_array)


def decode_example(record: Record) -> Decoded:
    """Every feature as a vector of int64, float32 or bytes objects, or None if it has no kind.

    As in protobuf, a SequenceExample reads as its context.
    """
    return decode_record(as_record(record, 0), False, False)


def decode_sequence_example(record: Record) -> tuple[Decoded, DecodedLists]:
    """Returns the context and the steps of each feature list, with values as decode_example's."""
    return decode_record(as_record(record, 0), False, True)


def decode_strictly(record: Record) -> tuple[Decoded, DecodedLists]:
    """As decode_sequence_example, but a field that it would skip raises ParseError."""
    return decode_record(as_record(record, 0), True, True)
