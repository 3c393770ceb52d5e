"""Reads a table's column, from any library, as flat values and the levels that group them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tflite_parse._native.examples import holds_strings
from tflite_parse._values import Array, unwrap
from tflite_parse.parsing.columns import import_pyarrow
from tflite_parse.parsing.examples import as_feature_values
from tflite_parse.parsing.strings import StringArray


class Level(NamedTuple):
    """Lists of the items of the level below. Those of the last level are one value each."""

    length: int  # in lists
    splits: Array | int  # row splits, or the size of every list
    is_valid: Array | None = None  # false for a list that is null


class Column(NamedTuple):
    levels: list[Level]  # the first has a list for each row
    values: Array | StringArray | None  # None if they show no type

    def under(self, *levels: Level) -> Column:
        return Column([*levels, *self.levels], self.values)


def _uniform_levels(shape: tuple[int, ...]) -> list[Level]:
    if not shape:
        raise ValueError("expected a value for each row, found a scalar")
    return [Level(math.prod(shape[:depth]), shape[depth]) for depth in range(1, len(shape))]


def _splits_of(lengths: Any) -> Array:
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(lengths, dtype=np.int64)])


def _read_array(array: Array, is_valid: Array | None = None) -> Column:
    levels, flat = _uniform_levels(array.shape), array.ravel()
    if array.dtype == object and (is_valid is not None or not holds_strings(flat)):
        items = flat if is_valid is None else np.where(is_valid, flat, np.array(None))
        return _read_objects(items.tolist()).under(*levels)
    is_ready = flat.dtype in (np.int64, np.float32, object) and flat.flags.aligned
    values = flat if is_ready else as_feature_values(flat, is_column=True)
    return Column([*levels, Level(flat.size, 1, is_valid)], values)


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list | tuple | range) or getattr(cell, "ndim", 0) > 0


def _read_lists(cells: Sequence[Any], is_valid: Array | None) -> Column:
    lists = [() if cell is None else cell if _is_list(cell) else (cell,) for cell in cells]
    lengths = list(map(len, lists))
    filled: list[Any] = list(itertools.compress(lists, lengths)) or [
        c for c in cells if c is not None
    ]
    are_arrays = set(map(type, filled)) == {np.ndarray}
    if are_arrays and len({(array.dtype, array.shape[1:]) for array in filled}) == 1:
        items = _read_array(np.concatenate(filled))
    else:
        items = _read_objects(list(itertools.chain.from_iterable(filled)))
    splits = lengths[0] if len(set(lengths)) == 1 else _splits_of(lengths)
    return items.under(Level(len(cells), splits, is_valid))


def _read_objects(cells: Sequence[Any]) -> Column:
    kinds = set(map(type, cells))
    if not kinds <= {int, float, bool, str, bytes, list, tuple, np.ndarray, type(None)}:
        cells = [cell if isinstance(cell, list | tuple) else unwrap(cell) for cell in cells]
    is_valid = np.array([cell is not None for cell in cells]) if type(None) in kinds else None
    if not kinds <= {int, float, bool, str, bytes} and any(map(_is_list, cells)):
        return _read_lists(cells, is_valid)
    if is_valid is not None:  # any value of the right type can stand in for a null
        filler = next((cell for cell in cells if cell is not None), 0)
        cells = [filler if cell is None else cell for cell in cells]
    return Column([Level(len(cells), 1, is_valid)], as_feature_values(cells, is_column=True))


def _read_arrow_strings(array: Any, is_valid: Array | None) -> Column:
    array = array.cast(import_pyarrow().large_binary())
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets or bytes(8), np.int64, len(array) + 1, 8 * array.offset)
    strings = StringArray((len(array),), bounds, np.frombuffer(data or b"", np.uint8))
    return Column([Level(len(array), 1, is_valid)], strings)


def read_arrow(array: Any) -> Column:
    pa, kind, length = import_pyarrow(), array.type, len(array)
    if isinstance(kind, pa.BaseExtensionType):
        return read_arrow(array.storage)
    if pa.types.is_dictionary(kind):
        return read_arrow(_look_up(array))
    is_valid = array.is_valid().to_numpy(zero_copy_only=False) if array.null_count else None
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        if is_valid is not None and not pa.types.is_floating(kind):  # or they would become floats
            array = array.fill_null(pa.scalar(0).cast(kind))
        return _read_array(array.to_numpy(zero_copy_only=False), is_valid)
    if pa.types.is_null(kind):
        return Column([Level(length, 1, is_valid)], None)
    # A slice of a list array still has all of the whole array's values.
    if pa.types.is_fixed_size_list(kind):
        items = array.values.slice(array.offset * kind.list_size, length * kind.list_size)
        return read_arrow(items).under(Level(length, kind.list_size, is_valid))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        splits = array.offsets.to_numpy().astype(np.int64) if length else np.zeros(1, np.int64)
        items = array.values.slice(splits[0], splits[-1] - splits[0])
        return read_arrow(items).under(Level(length, splits - splits[0], is_valid))
    if kind in _string_types(pa) or pa.types.is_fixed_size_binary(kind):
        return _read_arrow_strings(array, is_valid)
    raise TypeError(f"no feature holds {kind}; cast it to ints, floats or strings")


def _string_types(pa: Any) -> list[Any]:
    names = "string", "large_string", "string_view", "binary", "large_binary", "binary_view"
    return [getattr(pa, name)() for name in names]


def _look_up(array: Any) -> Any:
    pa, values = import_pyarrow(), array.dictionary
    if values.type in _string_types(pa):  # Arrow cannot pick from string views
        values = values.cast(pa.large_binary())
    return values.take(array.indices)


def _read_series(series: Any) -> Column:
    """To pandas, NaN is a null."""
    if not isinstance(series.dtype, np.dtype):
        return read_column(import_pyarrow().array(series))
    is_null = series.isna().to_numpy()
    return _read_array(series.to_numpy(), ~is_null if is_null.any() else None)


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
    nested = [np.asarray(splits) for splits in tensor.nested_row_splits]
    return read_column(tensor.flat_values).under(*(Level(len(s) - 1, s) for s in nested))


def read_column(column: Any) -> Column:
    if isinstance(column, np.ndarray):
        if not hasattr(column, "mask"):
            return _read_array(np.asarray(column))
        return _read_array(np.ma.filled(column, 0), ~np.ma.getmaskarray(column).ravel())
    if isinstance(column, StringArray):
        leaves = Level(math.prod(column.shape), 1)
        return Column([*_uniform_levels(column.shape), leaves], column)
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
        return _read_objects(column)
    return _read_array(np.asarray(unwrap(column)))
