"""Reads a column that is a pyarrow array."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tflite_parse._values import Array
from tflite_parse.parsing.columns import import_pyarrow
from tflite_parse.parsing.strings import StringArray
from tflite_parse.parsing.table_levels import (
    Column,
    Level,
    read_array,
)


def _validity(array: Any) -> Array | None:
    return array.is_valid().to_numpy(zero_copy_only=False) if array.null_count else None


def _read_floats(array: Any) -> Column:
    return read_array(array.to_numpy(not array.null_count), _validity(array))


def _read_ints(array: Any) -> Column:
    is_valid = _validity(array)
    if is_valid is not None:  # or they would become floats
        array = array.fill_null(import_pyarrow().scalar(0).cast(array.type))
    return read_array(array.to_numpy(zero_copy_only=False), is_valid)


def _read_strings(array: Any) -> Column:
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets or bytes(8), np.int64, len(array) + 1, 8 * array.offset)
    strings = StringArray((len(array),), bounds, np.frombuffer(data or b"", np.uint8))
    return Column([Level(len(array), 1, _validity(array))], strings)


# A slice of a list array still has all of the whole array's values.
def _read_lists(array: Any) -> Column:
    splits = array.offsets.to_numpy().astype(np.int64) if len(array) else np.zeros(1, np.int64)
    start, end = splits.item(0), splits.item(-1)
    level = Level(len(array), splits - start if start else splits, _validity(array))
    return read_arrow(array.values.slice(start, end - start)).under(level)


def _read_vectors(array: Any) -> Column:
    size = array.type.list_size
    items = array.values.slice(array.offset * size, len(array) * size)
    return read_arrow(items).under(Level(len(array), size, _validity(array)))


def _read_dictionary(array: Any) -> Column:
    values = array.dictionary
    if _reader(values.type) is _read_other_strings:  # Arrow cannot pick from views
        values = values.cast("large_binary")
    return read_arrow(values.take(array.indices))


def _read_other_strings(array: Any) -> Column:
    return _read_strings(array.cast("large_binary"))


_READERS: dict[Callable[[Any], Column], str] = {
    _read_floats: "floating",
    _read_ints: "integer boolean",
    _read_strings: "large_binary large_string",
    _read_other_strings: "binary string binary_view string_view fixed_size_binary",
    _read_lists: "list large_list",
    _read_vectors: "fixed_size_list",
    _read_dictionary: "dictionary",
    lambda array: Column([Level(len(array), 1, _validity(array))], None): "null",
}
_readers_by_id: dict[int, Callable[[Any], Column]] = {}


def _reader(kind: Any) -> Callable[[Any], Column]:
    if kind.id not in _readers_by_id:
        types = import_pyarrow().types
        for read, names in _READERS.items():
            if any(getattr(types, f"is_{name}")(kind) for name in names.split()):
                return _readers_by_id.setdefault(kind.id, read)
        raise TypeError(f"no feature holds {kind}; cast it to ints, floats or strings")
    return _readers_by_id[kind.id]


def read_arrow(array: Any) -> Column:
    array = getattr(array, "storage", array)  # of an extension type
    return _reader(array.type)(array)
