"""Records as the columns of an Arrow schema."""

from __future__ import annotations

from typing import Any

import numpy as np

from tflite_parse._native.frames import RecordBlock
from tflite_parse._values import Array, decode_text
from tflite_parse.errors import ParseError, SpecError
from tflite_parse.parsing.columns import import_pyarrow
from tflite_parse.parsing.features import RaggedFeature
from tflite_parse.parsing.parser import Parser, SequenceParser
from tflite_parse.parsing.plans import Layout
from tflite_parse.parsing.specs import Features, read_specs
from tflite_parse.parsing.survey import find_present
from tflite_parse.parsing.tensors import to_column


def list_depth(kind: Any) -> tuple[int, Any]:
    """How many lists of any length a type nests, and the type inside them."""
    types, depth = import_pyarrow().types, 0
    while types.is_list(kind) or types.is_large_list(kind):
        depth, kind = depth + 1, kind.value_type
    return depth, kind


def _with_nulls(
    records: RecordBlock, columns: list[Any], keys: dict[int, str], in_lists: bool = False
) -> None:
    """Makes an empty row of the list columns at these places null if its key is missing."""
    unsure = [at for at in keys if (np.diff(columns[at].offsets) == 0).any()]
    if not unsure:
        return
    found = find_present(records, [keys[at] for at in unsure], in_lists)
    for at, is_present in zip(unsure, found, strict=True):
        column, mask = columns[at], import_pyarrow().array(~is_present)
        columns[at] = type(column).from_arrays(column.offsets, column.values, mask=mask)


class SpecColumns:
    """The columns that a Parser exports, but for a missing list, which is null."""

    def __init__(self, features: Features) -> None:
        self._parser = Parser(features, strings="arrow")
        self._list_keys = {
            at: decode_text(spec.key)
            for at, spec in enumerate(read_specs(features))
            if spec.layout in (Layout.SPARSE, Layout.RAGGED)
        }
        self.schema = self._parser([]).to_pyarrow().schema

    def __call__(self, records: RecordBlock) -> Any:
        columns = self._parser(records).to_pyarrow().columns
        _with_nulls(records, columns, self._list_keys)
        return import_pyarrow().RecordBatch.from_arrays(columns, schema=self.schema)


def _dtype(field: Any) -> str:
    pa = import_pyarrow()
    dtypes = {pa.int64(): "int64", pa.float32(): "float32", pa.null(): "string"}
    dtypes |= dict.fromkeys(
        (pa.string(), pa.binary(), pa.large_string(), pa.large_binary()), "string"
    )
    depth, kind = list_depth(field.type)
    if kind not in dtypes or depth > 2:
        problem = (
            f"a column holds int64, float32, string or binary, or lists of those, not {field.type}"
        )
        raise SpecError(f"feature {field.name!r}: {problem}")
    return dtypes[kind]


def _scalars(column: Any, key: str) -> Any:
    splits: Array = column.offsets.to_numpy()
    lengths = np.diff(splits)
    if lengths.max() > 1:
        row = int(np.argmax(lengths > 1))
        raise ParseError(f"a scalar column cannot hold {lengths[row]} values", row, key)
    if len(column.values) == len(column):
        return column.values
    return column.values.take(import_pyarrow().array(splits[:-1], mask=lengths == 0))


def _cast(column: Any, field: Any) -> Any:
    pa = import_pyarrow()
    if field.type == pa.null() and column.null_count == len(column):
        return pa.nulls(len(column))
    try:
        return column.cast(field.type)
    except pa.ArrowException as error:
        raise ParseError(f"the values are not {field.type}: {error}", key=field.name) from None


class SchemaColumns:
    """A column is a scalar or a list for a feature, and a list of lists for a feature list."""

    def __init__(self, schema: Any) -> None:
        self.schema = schema
        self._fields = list(schema)
        self._keys: list[dict[int, str]] = [{}, {}, {}]  # by depth, and then by place
        specs: list[dict[str, RaggedFeature]] = [{}, {}]
        for at, field in enumerate(self._fields):
            depth, _ = list_depth(field.type)
            self._keys[depth][at] = field.name
            specs[depth == 2][field.name] = RaggedFeature(_dtype(field), row_splits_dtype="int64")
        if not self._fields:
            raise SpecError("there are no features to make columns of")
        self._parser = SequenceParser(specs[0], specs[1], strings="arrow")

    def __call__(self, records: RecordBlock) -> Any:
        features, lists, _ = self._parser(records)
        scalar_keys, list_keys, step_keys = self._keys
        columns = [
            to_column((lists if at in step_keys else features)[field.name])
            for at, field in enumerate(self._fields)
        ]
        _with_nulls(records, columns, list_keys)
        _with_nulls(records, columns, step_keys, in_lists=True)
        for at, key in scalar_keys.items():
            columns[at] = _scalars(columns[at], key)
        columns = list(map(_cast, columns, self._fields))
        return import_pyarrow().RecordBatch.from_arrays(columns, schema=self.schema)
