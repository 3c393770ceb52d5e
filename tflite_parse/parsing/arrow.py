"""Parsed batches as Arrow tables, one row a record. Exporting needs the `arrow` extra."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tflite_parse._extras import import_extra
from tflite_parse._values import Array
from tflite_parse.parsing.tensors import RaggedTensor, SparseTensor, StringArray, Values


def _pyarrow() -> Any:
    return import_extra("pyarrow", "arrow", "exporting to Arrow")


def _lists(splits: Array, items: Any) -> Any:
    pa = _pyarrow()
    return (pa.ListArray if splits.dtype == np.int32 else pa.LargeListArray).from_arrays(
        splits, items
    )


def _dense(values: Values) -> Any:
    pa, shape = _pyarrow(), values.shape
    if not shape:
        raise ValueError("a result with no batch dimension has no rows to export")
    if isinstance(values, StringArray):
        buffers = [None, pa.py_buffer(values.offsets), pa.py_buffer(values.data)]
        column = pa.Array.from_buffers(pa.large_binary(), math.prod(shape), buffers)
    else:
        column = pa.array(values.ravel(), pa.large_binary() if values.dtype == object else None)
    for depth in range(len(shape) - 1, 0, -1):
        kind = pa.list_(column.type, shape[depth])
        column = pa.Array.from_buffers(kind, math.prod(shape[:depth]), [None], children=[column])
    return column


def _sparse(tensor: SparseTensor) -> Any:
    counts = np.bincount(tensor.indices[:, 0], minlength=tensor.shape[0])
    splits = np.concatenate([[0], np.cumsum(counts)])
    values = _lists(splits, _dense(tensor.values))
    if tensor.is_packed and len(tensor.shape) == 2:  # its indices only count along each row
        return values
    fields = {f"index_{i}": _lists(splits, _dense(c)) for i, c in enumerate(tensor.indices.T[1:])}
    return _pyarrow().StructArray.from_arrays([*fields.values(), values], [*fields, "values"])


def to_column(result: Any) -> Any:
    """A pyarrow array that shares the result's numbers, splits and packed strings."""
    if isinstance(result, SparseTensor):
        return _sparse(result)
    if not isinstance(result, RaggedTensor):
        return _dense(result)
    column = _dense(result.flat_values)
    for splits in reversed(result.nested_row_splits):
        column = _lists(splits, column)
    return column


class ArrowBatch(Mapping[str, Any]):
    """A parsed batch that pyarrow, pandas, Polars and DuckDB read as a table.

    It is no dict, because they take a dict column by column and fail on matrices.
    """

    __slots__ = ("_results",)

    def __init__(self, results: Mapping[str, Any]) -> None:
        self._results = results

    def __getitem__(self, name: str) -> Any:
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        return f"ArrowBatch({self._results!r})"

    def to_pyarrow(self) -> Any:
        """A pyarrow.RecordBatch."""
        return _pyarrow().RecordBatch.from_arrays(list(map(to_column, self.values())), list(self))

    def __arrow_c_schema__(self) -> Any:
        return self.to_pyarrow().schema.__arrow_c_schema__()

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        return self.to_pyarrow().__arrow_c_array__(requested_schema)

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self.to_pyarrow().__arrow_c_stream__(requested_schema)
