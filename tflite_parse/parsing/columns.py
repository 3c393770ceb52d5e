"""Pyarrow arrays that share NumPy's memory. They need the `arrow` extra."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tflite_parse._extras import import_extra
from tflite_parse._values import Array


def import_pyarrow() -> Any:
    return import_extra("pyarrow", "arrow", "exchanging tables with Arrow")


def flat_column(values: Array) -> Any:
    pa = import_pyarrow()
    return pa.array(values.ravel(), pa.large_binary() if values.dtype == object else None)


def string_column(offsets: Array, data: Array) -> Any:
    pa = import_pyarrow()
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)


def list_column(splits: Array, items: Any) -> Any:
    pa = import_pyarrow()
    kind = pa.ListArray if splits.dtype == np.int32 else pa.LargeListArray
    return kind.from_arrays(splits, items)


def shaped_column(flat: Any, shape: tuple[int, ...]) -> Any:
    """Groups the items in a fixed-size list for each dimension after the first."""
    pa = import_pyarrow()
    if not shape:
        raise ValueError("a scalar has no rows to export")
    for depth in range(len(shape) - 1, 0, -1):
        kind = pa.list_(flat.type, shape[depth])
        flat = pa.Array.from_buffers(kind, math.prod(shape[:depth]), [None], children=[flat])
    return flat
