"""Results that are more than one array."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from tflite_parse._values import Array, as_values


class _ArrowColumn:
    """Exports one row a record through the Arrow PyCapsule interface."""

    __slots__ = ()

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        from tflite_parse.parsing.arrow import to_column

        return to_column(self).__arrow_c_array__(requested_schema)


class StringArray(_ArrowColumn):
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

    def to_numpy(self) -> Array:
        """An object array of bytes."""
        data, offsets = self.data.tobytes(), self.offsets.tolist()
        strings = [data[start:end] for start, end in itertools.pairwise(offsets)]
        return as_values(strings, "string").reshape(self.shape)

    def tolist(self) -> Any:
        return self.to_numpy().tolist()


Values: TypeAlias = Array | StringArray


def _as_array(values: Values) -> Array:
    return values.to_numpy() if isinstance(values, StringArray) else values


def _filled(shape: Sequence[int], like: Array, default_value: Any) -> Array:
    is_text = like.dtype == object
    dense = np.empty(shape, like.dtype)
    if default_value is None:
        default_value = b"" if is_text else 0
    dense[...] = as_values(default_value, "string" if is_text else like.dtype.name)
    return dense


class SparseTensor(_ArrowColumn):
    """`values[i]` lies at `indices[i]` of an array of `dense_shape`.

    `is_packed` says that each row's values fill it from the start, as a VarLenFeature's do.
    """

    __slots__ = ("dense_shape", "indices", "is_packed", "values")

    def __init__(
        self, indices: Array, values: Values, dense_shape: Array, is_packed: bool = False
    ) -> None:
        self.indices = indices
        self.values = values
        self.dense_shape = dense_shape
        self.is_packed = is_packed

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        parts = (
            f"indices={self.indices!r}, values={self.values!r}, dense_shape={self.dense_shape!r}"
        )
        return f"SparseTensor({parts})"

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.dense_shape.tolist())

    def to_dense(self, default_value: Any = None) -> Array:
        """Fills the gaps with `default_value`, or else with zeros or empty strings."""
        values = _as_array(self.values)
        dense = _filled(self.shape, values, default_value)
        places = np.ravel_multi_index(tuple(self.indices.T), self.shape) if len(values) else []
        if (np.diff(places) <= 0).any() and len(np.unique(places)) < len(values):
            raise ValueError("an index is repeated, so a dense array would lose a value")
        dense.reshape(-1)[places] = values
        return dense


class RaggedTensor(_ArrowColumn):
    """`flat_values`, grouped into rows by each of `nested_row_splits`, outermost first."""

    __slots__ = ("flat_values", "nested_row_splits")

    def __init__(self, flat_values: Values, nested_row_splits: Sequence[Array]) -> None:
        self.flat_values = flat_values
        self.nested_row_splits = tuple(nested_row_splits)

    def __len__(self) -> int:
        return len(self.row_splits) - 1

    def __iter__(self) -> Iterator[Any]:
        return iter(self.to_list())

    def __repr__(self) -> str:
        parts = f"flat_values={self.flat_values!r}, nested_row_splits={self.nested_row_splits!r}"
        return f"RaggedTensor({parts})"

    @property
    def row_splits(self) -> Array:
        return self.nested_row_splits[0]

    @property
    def values(self) -> RaggedTensor | Values:
        """The items of all rows, end to end."""
        inner = self.nested_row_splits[1:]
        return RaggedTensor(self.flat_values, inner) if inner else self.flat_values

    @property
    def ragged_rank(self) -> int:
        return len(self.nested_row_splits)

    @property
    def shape(self) -> tuple[int | None, ...]:
        return (len(self), *[None] * self.ragged_rank, *self.flat_values.shape[1:])

    def row_lengths(self) -> Array:
        return np.diff(self.row_splits)

    def to_list(self) -> list[Any]:
        rows: list[Any] = self.flat_values.tolist()
        for splits in reversed(self.nested_row_splits):
            rows = [rows[start:end] for start, end in itertools.pairwise(splits.tolist())]
        return rows

    def to_tensor(
        self, default_value: Any = None, *, shape: Sequence[int | None] | None = None
    ) -> Array:
        """Pads every row to the longest, or pads and cuts to the dimensions that `shape` gives."""
        values = _as_array(self.flat_values)
        lengths = [np.diff(splits) for splits in self.nested_row_splits]
        whole = [len(self), *(int(n.max(initial=0)) for n in lengths), *values.shape[1:]]
        if shape is not None and len(shape) != len(whole):
            raise ValueError(f"expected a shape of rank {len(whole)}, found {list(shape)}")
        sizes = [w if s in (None, -1) else s for w, s in zip(whole, shape or whole, strict=True)]

        places = np.arange(len(self))
        kept = places < sizes[0]
        for size, splits, counts in zip(sizes[1:], self.nested_row_splits, lengths, strict=False):
            columns = np.arange(splits[-1]) - np.repeat(splits[:-1], counts)
            places = np.repeat(places, counts) * size + columns
            kept = np.repeat(kept, counts) & (columns < size)
        outer, inner = sizes[: self.ragged_rank + 1], sizes[self.ragged_rank + 1 :]
        dense = _filled([math.prod(outer), *inner], values, default_value)
        shared: list[Any] = [slice(min(a, b)) for a, b in zip(inner, values.shape[1:], strict=True)]
        dense[(places[kept], *shared)] = values[(kept, *shared)]
        return dense.reshape(sizes)
