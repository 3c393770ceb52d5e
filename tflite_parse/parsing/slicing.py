"""Indexing ragged values, which here are flat values and their row splits, outermost first."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from tflite_parse._values import Array

Ragged: TypeAlias = tuple[Any, Sequence[Array]]


def _gather(values: Any, splits: Sequence[Array], starts: Array, sizes: Array, step: int) -> Ragged:
    """New rows, each of `sizes` items of the old ones, from `starts` on."""
    outer = np.concatenate([[0], np.cumsum(sizes)])
    items = np.repeat(starts - outer[:-1] * step, sizes) + np.arange(outer[-1]) * step
    values, inner = _take(values, splits[1:], items)
    return values, [outer.astype(splits[0].dtype), *inner]


def _take(values: Any, splits: Sequence[Array], rows: Array) -> Ragged:
    if not splits:
        return values.take(rows, axis=0), []
    starts = splits[0][rows]
    return _gather(values, splits, starts, splits[0][rows + 1] - starts, 1)


def _index_within_rows(values: Any, splits: Sequence[Array], keys: Sequence[Any]) -> Ragged:
    if not keys:
        return values, splits
    if not splits:
        return values[:, *keys], []
    if not isinstance(keys[0], slice):
        raise ValueError("rows differ in length, so they can be sliced but not indexed together")
    lengths, which = np.unique(np.diff(splits[0]), return_inverse=True)
    picks = [range(length)[keys[0]] for length in lengths.tolist()]
    starts, sizes = np.array([(p.start, len(p)) for p in picks], np.int64).reshape(-1, 2)[which].T
    values, splits = _gather(values, splits, splits[0][:-1] + starts, sizes, keys[0].step or 1)
    values, inner = _index_within_rows(values, splits[1:], keys[1:])
    return values, [splits[0], *inner]


def index(values: Any, splits: Sequence[Array], keys: Sequence[Any]) -> Ragged:
    """Applies an int or a slice to each dimension, from the first."""
    if not keys:
        return values, splits
    if not splits:
        return values[*keys], []
    rows = range(len(splits[0]) - 1)
    if isinstance(keys[0], slice):
        picked = np.array(rows[keys[0]], np.int64)
        return _index_within_rows(*_take(values, splits, picked), keys[1:])
    if not -len(rows) <= operator.index(keys[0]) < len(rows):
        raise IndexError(f"there is no row {keys[0]} among {len(rows)}")
    row = rows[keys[0]]
    return index(*_take(values, splits[1:], np.arange(*splits[0][row : row + 2])), keys[1:])


def spell_out(key: Any, rank: int) -> list[Any]:
    """A subscript as a list with no ellipsis."""
    keys = list(key) if isinstance(key, tuple) else [key]
    for at in [at for at, item in enumerate(keys) if item is Ellipsis][:1]:
        keys[at : at + 1] = [slice(None)] * (rank - len(keys) + 1)
    return keys
