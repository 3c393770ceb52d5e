"""Parsed batches as Arrow tables, one row a record. Exporting needs the `arrow` extra."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

from tflite_parse.parsing.columns import import_pyarrow, list_column
from tflite_parse.parsing.strings import short_repr
from tflite_parse.parsing.tensors import to_column


class ArrowBatch(Mapping[str, Any]):
    """A parsed batch that pyarrow, pandas, Polars and DuckDB read as a table.

    It is no dict, because they take a dict column by column and fail on matrices. `padded` names
    the arrays whose second dimension differs between batches, and so must not be in the schema.
    """

    __slots__ = ("_has_batch", "_padded", "_results")

    def __init__(
        self, results: Mapping[str, Any], padded: Collection[str] = (), has_batch: bool = True
    ) -> None:
        self._results = results
        self._padded = padded
        self._has_batch = has_batch

    def __getitem__(self, name: str) -> Any:
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        items = ", ".join(f"{name!r}: {short_repr(result)}" for name, result in self.items())
        return f"ArrowBatch({{{items}}})"

    def _column(self, name: str) -> Any:
        column = to_column(self[name])
        if name not in self._padded:
            return column
        rows, steps = self[name].shape[:2]
        return list_column(np.arange(rows + 1, dtype=np.int64) * steps, column.values)

    def to_pyarrow(self) -> Any:
        """A pyarrow.RecordBatch."""
        if not self._has_batch:
            raise ValueError("a lone record's result has no rows to export; parse a list of one")
        return import_pyarrow().RecordBatch.from_arrays(list(map(self._column, self)), list(self))

    def __arrow_c_schema__(self) -> Any:
        return self.to_pyarrow().schema.__arrow_c_schema__()

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        return self.to_pyarrow().__arrow_c_array__(requested_schema)

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self.to_pyarrow().__arrow_c_stream__(requested_schema)
