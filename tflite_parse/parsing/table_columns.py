"""Reads a table's column, whichever library it is from."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tflite_parse._values import unwrap
from tflite_parse.parsing.columns import import_pyarrow
from tflite_parse.parsing.strings import StringArray
from tflite_parse.parsing.table_arrow import read_arrow
from tflite_parse.parsing.table_levels import (
    Column,
    Level,
    read_array,
    read_objects,
    uniform_levels,
)


def _read_series(series: Any) -> Column:
    """To pandas, NaN is a null."""
    if not isinstance(series.dtype, np.dtype):
        return read_column(import_pyarrow().array(series))
    is_null = series.isna().to_numpy()
    return read_array(series.to_numpy(), ~is_null if is_null.any() else None)


def _read_sparse(tensor: Any) -> Column:
    indices, shape = np.asarray(tensor.indices), np.asarray(tensor.dense_shape)
    if len(shape) == 2 and getattr(tensor, "has_batch", True):
        rows, places = indices.T
        splits = np.searchsorted(rows, np.arange(shape[0] + 1))
        is_packed = getattr(tensor, "is_packed", False) or (
            (rows[1:] >= rows[:-1]).all()
            and np.array_equal(places, np.arange(len(rows)) - splits[rows])
        )
        if is_packed:
            return read_column(tensor.values).under(Level(int(shape[0]), splits))
    raise ValueError("this sparse tensor is no list for each row, so its indices would be lost")


def _read_ragged(tensor: Any) -> Column:
    nested = [np.asarray(splits, np.int64) for splits in tensor.nested_row_splits]
    return read_column(tensor.flat_values).under(*(Level(len(s) - 1, s) for s in nested))


def read_column(column: Any) -> Column:
    if isinstance(column, np.ndarray):
        if not hasattr(column, "mask"):
            return read_array(np.asarray(column))
        return read_array(np.ma.filled(column, 0), ~np.ma.getmaskarray(column).ravel())
    if isinstance(column, StringArray):
        leaves = Level(math.prod(column.shape), 1)
        return Column([*uniform_levels(column.shape), leaves], column)
    if hasattr(column, "dense_shape"):
        return _read_sparse(column)
    if hasattr(column, "nested_row_splits"):
        return _read_ragged(column)
    if hasattr(column, "iloc"):
        return _read_series(column)
    if hasattr(column, "__arrow_c_array__"):
        return read_arrow(import_pyarrow().array(column))
    if hasattr(column, "__arrow_c_stream__"):
        return read_arrow(import_pyarrow().chunked_array(column).combine_chunks())
    if isinstance(column, list | tuple | range):
        return read_objects(column)
    return read_array(np.asarray(unwrap(column)))
