"""A table's column as flat values and the levels that group them, from arrays and lists."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tflite_parse._native.builtins import holds_strings
from tflite_parse._values import Array, unwrap
from tflite_parse.parsing.examples import as_feature_values
from tflite_parse.parsing.strings import StringArray

_STORED_TYPES = frozenset(map(np.dtype, ("int64", "float32", "object")))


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


def uniform_levels(shape: tuple[int, ...]) -> list[Level]:
    if not shape:
        raise ValueError("expected a value for each row, found a scalar")
    return [Level(math.prod(shape[:depth]), shape[depth]) for depth in range(1, len(shape))]


def _splits_of(lengths: Any) -> Array:
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(lengths, dtype=np.int64)])


def read_array(array: Array, is_valid: Array | None = None) -> Column:
    if array.ndim != 1:
        return read_array(array.ravel(), is_valid).under(*uniform_levels(array.shape))
    if array.dtype == object and (is_valid is not None or not holds_strings(array)):
        items = array if is_valid is None else np.where(is_valid, array, np.array(None))
        return read_objects(items.tolist())
    is_ready = array.dtype in _STORED_TYPES and array.flags.aligned and array.flags.c_contiguous
    values = array if is_ready else as_feature_values(array, is_column=True)
    return Column([Level(len(array), 1, is_valid)], values)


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
        items = read_array(np.concatenate(filled))
    else:
        items = read_objects(list(itertools.chain.from_iterable(filled)))
    splits = lengths[0] if len(set(lengths)) == 1 else _splits_of(lengths)
    return items.under(Level(len(cells), splits, is_valid))


def read_objects(cells: Sequence[Any]) -> Column:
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
