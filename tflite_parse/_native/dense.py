"""Sparse and ragged values as dense arrays and lists. Arrays must be contiguous, indices int64."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tflite_parse._native import builtins
from tflite_parse._values import Array

# (dense, indices, values) -> whether the indices rise, so that none is repeated
scatter: Callable[[Array, Array, Array], bool] = builtins.scatter
# (dense, row splits from the outermost, values); what does not fit is left out
pad_rows: Callable[[Array, list[Array], Array], None] = builtins.pad_rows
# (values, row splits) -> a list for each row
split_rows: Callable[[Array, Array], list[Any]] = builtins.split_rows
