"""The forms that parsed strings come in."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from tflite_parse._values import Array
from tflite_parse.parsing.columns import shaped_column, string_column

_SHOWN_BYTES = 24
_SHOWN_VALUES = 24


def _show_string(string: Any) -> str:
    if not isinstance(string, bytes) or len(string) <= _SHOWN_BYTES:
        return repr(string)
    return f"{string[:_SHOWN_BYTES]!r}... ({len(string)} bytes)"


def short_repr(values: Any) -> str:
    """A few values from each end of an array, and only the start of long strings."""
    if not isinstance(values, np.ndarray):
        return repr(values)
    shown = np.array2string(
        values, separator=", ", threshold=_SHOWN_VALUES, formatter={"object": _show_string}
    )
    return f"array({shown}, shape={values.shape}, dtype={values.dtype})"


class BlobArray(np.ndarray[Any, Any]):
    """An object array of long strings, such as images. It only prints more briefly."""

    __repr__ = __str__ = short_repr

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is computed from it is a plain array."""
        return array[()] if array.ndim == 0 else array


class StringArray:
    """Strings with no object for each: the i-th in C order is `data[offsets[i]:offsets[i + 1]]`."""

    __slots__ = ("data", "offsets", "shape")

    def __init__(self, shape: tuple[int, ...], offsets: Array, data: Array) -> None:
        self.shape = shape
        self.offsets = offsets
        self.data = data

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a scalar has no length")
        return self.shape[0]

    def __repr__(self) -> str:
        return f"StringArray(shape={self.shape}, {self.data.size} bytes)"

    def _strings(self, starts: Array, ends: Array) -> Array:
        data = self.data.data
        bounds = zip(starts.tolist(), ends.tolist(), strict=True)
        return np.fromiter((data[start:end].tobytes() for start, end in bounds), object, len(ends))

    def take(self, rows: Array, axis: Literal[0] = 0) -> Array:
        """Some rows, as an object array of bytes."""
        width = math.prod(self.shape[1:])
        places = (rows[:, np.newaxis] * width + np.arange(width)).ravel()
        strings = self._strings(self.offsets[places], self.offsets[places + 1])
        return strings.reshape(len(rows), *self.shape[1:])

    def to_numpy(self) -> Array:
        """An object array of bytes."""
        return self._strings(self.offsets[:-1], self.offsets[1:]).reshape(self.shape)

    def tolist(self) -> Any:
        return self.to_numpy().tolist()

    def to_pyarrow(self) -> Any:
        return shaped_column(string_column(self.offsets, self.data), self.shape)

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        return self.to_pyarrow().__arrow_c_array__(requested_schema)
