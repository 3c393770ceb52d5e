"""Converts Python values to the three types that a feature can hold, never losing any silently."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]


def encode_text(text: Any) -> bytes:
    """UTF-8, in which the bytes that `decode_text` could not read come back as they were."""
    if isinstance(text, str):
        return text.encode("utf-8", "surrogateescape")
    if isinstance(text, memoryview) and text.format not in ("B", "b", "c"):
        raise TypeError(f"expected a string, found a memoryview of {text.format!r}")
    if isinstance(text, bytes | bytearray | memoryview):
        return bytes(text)
    raise TypeError(f"expected a string, found {type(text).__name__}")


def decode_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def has_nulls(value: Any) -> bool:
    """Whether a column marks some values as missing, which NumPy would fill in or turn to NaN."""
    if isinstance(value, np.ndarray):  # naming np.ma would import it
        return bool(np.any(getattr(value, "mask", False)))
    if hasattr(value, "null_count"):  # Arrow, Polars
        return bool(value.null_count() if callable(value.null_count) else value.null_count)
    is_nullable = hasattr(getattr(value, "dtype", None), "na_value")  # pandas
    return is_nullable and bool(value.isna().any())


def unwrap(value: Any) -> Any:
    """Replaces the tensors and buffers in a value, or in nested lists, with what they hold."""
    if isinstance(value, list | tuple):
        is_plain = set(map(type, value)) <= {int, float, str, bytes}
        return value if is_plain else list(map(unwrap, value))
    if isinstance(value, bytearray | memoryview):  # NumPy would read these as numbers
        return encode_text(value)
    if has_nulls(value):
        raise ValueError("some values are masked or null, and a feature has no way to say so")
    # NumPy would drop a scalar string's trailing NULs.
    return value.numpy() if hasattr(value, "numpy") else value


def _as_strings(value: Any) -> Array:
    objects = np.asarray(value, dtype=object)
    strings = np.empty(objects.size, dtype=object)
    strings[:] = [item if type(item) is bytes else encode_text(item) for item in objects.flat]
    return strings.reshape(objects.shape)


def _as_int64s(value: Any, numbers: Array) -> Array:
    if numbers.dtype.kind in "bi":
        return numbers.astype(np.int64, copy=False)
    # NumPy turns some mixes of large ints into floats, so each is read from the source.
    items = np.asarray(value, dtype=object).ravel().tolist()
    for item in items:
        if not -(2**63) <= item < 2**63 or item != int(item):
            raise ValueError(f"expected int64 values, found {item}")
    return np.array([int(item) for item in items], np.int64).reshape(numbers.shape)


def as_values(value: Any, dtype: str) -> Array:
    """An array of "int64", "float32" or "string", in the shape of `value`."""
    value = unwrap(value)
    if dtype == "string":
        return _as_strings(value)
    numbers = np.asarray(value)
    is_boxed = numbers.dtype.kind == "O" and all(isinstance(n, int | float) for n in numbers.flat)
    if numbers.dtype.kind not in "biuf" and not is_boxed:
        raise TypeError(f"expected {dtype} values, found {value!r:.60}")
    if dtype == "int64":
        return _as_int64s(value, numbers)
    if numbers.dtype == np.float32:
        return numbers
    try:
        with np.errstate(over="raise"):
            return numbers.astype(np.float32)
    except ArithmeticError:
        largest = max((n for n in numbers.ravel().tolist() if abs(n) < math.inf), key=abs)
        raise ValueError(f"{largest!s:.60} is too large for float32") from None
