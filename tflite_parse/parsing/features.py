"""Feature specs. Their names and arguments are those of tf.io."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

# "int64", "float32" or "string", or the NumPy or TensorFlow equivalent.
DType: TypeAlias = Any


class FixedLenFeature(NamedTuple):
    """A dense feature. Without a default, every record must have it."""

    shape: Sequence[int]
    dtype: DType
    default_value: Any = None


class VarLenFeature(NamedTuple):
    """A list of any length, as a SparseTensor."""

    dtype: DType


class FixedLenSequenceFeature(NamedTuple):
    """Any number of steps of one shape, padded to the longest record."""

    shape: Sequence[int]
    dtype: DType
    allow_missing: bool = False
    default_value: Any = None


class SparseFeature(NamedTuple):
    """A SparseTensor whose indices and values are stored under keys of their own."""

    index_key: str | Sequence[str]
    value_key: str
    dtype: DType
    size: int | Sequence[int]
    already_sorted: bool = False


class RowSplits(NamedTuple):
    key: str


class RowLengths(NamedTuple):
    key: str


class RowStarts(NamedTuple):
    key: str


class RowLimits(NamedTuple):
    key: str


class ValueRowIds(NamedTuple):
    key: str


class UniformRowLength(NamedTuple):
    length: int


Partition: TypeAlias = (
    RowSplits | RowLengths | RowStarts | RowLimits | ValueRowIds | UniformRowLength
)


class _RaggedFields(NamedTuple):
    dtype: DType
    value_key: str | None = None
    partitions: Sequence[Partition] = ()
    row_splits_dtype: DType = "int32"
    validate: bool = False


class RaggedFeature(_RaggedFields):
    """A RaggedTensor. Partitions go outermost first, and are checked whatever `validate` says."""

    __slots__ = ()

    RowSplits = RowSplits
    RowLengths = RowLengths
    RowStarts = RowStarts
    RowLimits = RowLimits
    ValueRowIds = ValueRowIds
    UniformRowLength = UniformRowLength


Feature: TypeAlias = (
    FixedLenFeature | VarLenFeature | FixedLenSequenceFeature | SparseFeature | RaggedFeature
)
