"""The forms that a batch of records may be given in."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from tflite_parse._native.frames import RecordBlock
from tflite_parse._values import has_nulls

Record: TypeAlias = bytes | bytearray | memoryview
Records: TypeAlias = Iterable[Record] | Record | RecordBlock


def as_batch(records: Any) -> tuple[Any, bool]:
    """Returns the records as the native code takes them, and whether one was given by itself."""
    if isinstance(records, list | tuple | RecordBlock):
        return records, False
    if isinstance(records, Record):
        return (records,), True
    if isinstance(records, str):
        raise TypeError("records must be bytes, not str")
    if not hasattr(records, "__array__"):
        if not isinstance(records, Iterable):
            raise TypeError(f"expected a sequence of records, found {type(records).__name__}")
        return list(records), False
    if has_nulls(records):
        raise TypeError("some records are masked or null; leave them out")
    # By way of __array__, a scalar string tensor would lose its trailing NUL bytes.
    if hasattr(records, "numpy") and isinstance(records := records.numpy(), bytes):
        return (records,), True
    array = np.asarray(records)
    if array.dtype.kind == "S":
        raise TypeError(
            f"a NumPy {array.dtype} array has already lost its records' trailing NUL bytes; "
            "use a list of bytes, or an array with dtype=object"
        )
    if array.ndim > 1 or (array.dtype != object and array.size):
        raise TypeError(
            f"expected a vector of bytes objects, found {array.dtype} of shape {array.shape}"
        )
    return array.ravel().tolist(), array.ndim == 0
