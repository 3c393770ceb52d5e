"""Whole tables as records."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np

from tflite_parse._native.builtins import encode_table
from tflite_parse._values import Array, encode_text
from tflite_parse.parsing.columns import import_pyarrow
from tflite_parse.parsing.examples import named
from tflite_parse.parsing.strings import StringArray
from tflite_parse.parsing.table_arrow import read_arrow
from tflite_parse.parsing.table_columns import read_column
from tflite_parse.parsing.table_levels import Column, Level


def _row_splits(level: Level) -> Array:
    if isinstance(level.splits, int):
        return np.arange(level.length + 1, dtype=np.int64) * level.splits
    return np.ascontiguousarray(level.splits, np.int64)


def _flatten(lists: Level, inner: Iterable[Level]) -> Array | tuple[int, int]:
    """The splits of the values by list, or the count and the size of lists that are all alike."""
    for level in inner:
        if not isinstance(level.splits, int):
            raise ValueError(
                "a feature cannot hold lists of uneven lists; "
                "name it in feature_lists to store each inner list as a step"
            )
        if level.is_valid is not None:
            nulls = np.flatnonzero(~level.is_valid)
            has_null = np.diff(np.searchsorted(nulls, _row_splits(lists))) > 0
            if (has_null if lists.is_valid is None else has_null & lists.is_valid).any():
                raise ValueError("a list holds a null, and a feature has no way to say so")
        if level.splits != 1:
            lists = lists._replace(splits=lists.splits * level.splits)
    return (lists.length, lists.splits) if isinstance(lists.splits, int) else _row_splits(lists)


def _native_column(name: str, column: Column, has_steps: bool) -> tuple[Any, ...]:
    rows, values = column.levels[0], column.values
    if has_steps and len(column.levels) == 1:
        if rows.length and (rows.is_valid is None or rows.is_valid.any()):
            raise ValueError("expected a list of steps in each row, found a value")
        has_steps = False  # no row has it
    lists, *inner = column.levels[has_steps:]
    return (
        encode_text(name),
        (values.offsets, values.data) if isinstance(values, StringArray) else values,
        _flatten(lists, inner),
        lists.is_valid if has_steps else None,
        _row_splits(rows) if has_steps else None,
        rows.is_valid,
    )


def _encode(
    columns: Iterable[tuple[str, Any]],
    read: Callable[[Any], Column],
    feature_lists: Collection[str],
) -> list[bytes]:
    native: dict[str, tuple[Any, ...]] = {}
    count = 0
    for name, given in columns:
        try:
            column = read(given)
            if name in native:
                raise ValueError("two columns have this name")
            if native and column.levels[0].length != count:
                raise ValueError(f"expected {count} rows, found {column.levels[0].length}")
            count = column.levels[0].length
            native[name] = _native_column(name, column, name in feature_lists)
        except (TypeError, ValueError) as error:
            raise named(name, error) from None
    if unknown := [name for name in feature_lists if name not in native]:
        raise ValueError(f"feature_lists names {unknown[0]!r}, which is no column")
    if not native:
        raise ValueError("the table has no columns")
    return encode_table(list(native.values()), count, bool(feature_lists))


def encode_examples(table: Any, *, feature_lists: Collection[str] = ()) -> list[bytes]:
    """Serializes each row of an Arrow table, a DataFrame or a mapping of columns as a tf.Example.

    Values are stored as by encode_example, and a null leaves its feature out. The columns named in
    `feature_lists` hold a list of steps in each row, and make the records SequenceExamples.
    """
    names = [feature_lists] if isinstance(feature_lists, str) else list(feature_lists)
    if isinstance(table, Mapping) or (hasattr(table, "iloc") and table.ndim == 2):
        return _encode(table.items(), read_column, names)
    if hasattr(table, "iloc") or not hasattr(table, "__arrow_c_stream__"):
        raise TypeError(f"expected a table or a mapping of columns, found {type(table).__name__}")
    pa = import_pyarrow()
    if isinstance(table, pa.Table | pa.RecordBatch):  # a stream costs microseconds for each column
        batches = table.to_batches() if isinstance(table, pa.Table) else [table]
    else:
        batches = pa.RecordBatchReader.from_stream(table)
    records = []
    for batch in batches:
        records += _encode(zip(batch.schema.names, batch.columns, strict=True), read_arrow, names)
    return records
