"""Ops that turn values into ids by a vocabulary, or by buckets."""

from __future__ import annotations

import functools

import numpy as np

from tflite_parse._values import Array
from tflite_parse.graph.columns import arithmetic, embeddings
from tflite_parse.graph.columns.proof import require
from tflite_parse.graph.columns.rules.elementwise import map_values
from tflite_parse.graph.columns.site import Site, rule
from tflite_parse.graph.columns.streams import (
    ONE_EACH,
    Literal,
    Stream,
    constant,
    item_of,
    scalar_of,
    step,
)
from tflite_parse.graph.columns.tensors import (
    Dims,
    Known,
    Padded,
    Stacked,
    Values,
    Vocabulary,
    dims,
)


def _look_up(table: Vocabulary, default: Stream, keys: Stream) -> Stream:
    require(table.keys.tensor.dtype == keys.dtype and table.values.tensor.dtype == default.dtype)
    if (key := scalar_of(keys)) is not None:  # a list's padding
        found = table.values.array[table.keys.array == np.array(key, table.keys.array.dtype)]
        return constant(found[:1] if found.size else item_of(default), keys.rows, keys.width)
    ends = [*default.bounds]
    if default.dtype == "int64" and table.values.array.size:
        ends += [int(table.values.array.min()), int(table.values.array.max())]
    arguments = (*table, default.arguments[0])
    return step("lookup", (keys,), arguments, dtype=default.dtype, bounds=(min(ends), max(ends)))


@rule("HASHTABLE_FIND", "LookupTableFindV2")
def find(at: Site, table: Vocabulary, keys: Values | Padded, default: Known) -> Values | Padded:
    return map_values(at, functools.partial(_look_up, table, default.as_stream()), keys)


@rule("GATHER")
def renumber(at: Site, table: Known, ids: Values) -> Values:
    """A vector of ints or strings is a vocabulary whose keys are its places."""
    (size,) = table.shape
    require(at.option("axis") == 0 and at.option("batch_dims") == 0)
    require(table.tensor.dtype in ("int32", "int64", "string") and not table.tensor.quantization)
    values = Known.of(table.array.astype(np.int64)) if table.tensor.dtype == "int32" else table
    checked = at.checked(embeddings.check(ids.stream, 0, size - 1), ids.stream)
    vocabulary = Vocabulary(Known.of(np.arange(size)), values)
    return ids._replace(stream=_look_up(vocabulary, constant(values.array[:1], ONE_EACH), checked))


@rule("HASHTABLE_SIZE", "LookupTableSizeV2")
def size(at: Site, table: Vocabulary) -> Dims:
    return dims(len(set(table.keys.array.tolist())))


def _buckets(boundaries: Array, values: Stream) -> Stream:
    require(boundaries.size and (np.diff(boundaries) >= 0).all() and not np.isnan(boundaries).any())
    floats, literal = arithmetic.cast(values, "float32"), Literal(boundaries)
    return step("buckets", (floats,), (literal,), dtype="int64", bounds=(0, boundaries.size))


@rule("BUCKETIZE")
def bucketize(at: Site, values: Values | Padded) -> Values | Padded:
    boundaries = np.array(at.option("boundaries", ()), np.float32)
    return map_values(at, functools.partial(_buckets, boundaries), values)


@rule("UpperBound")
def upper_bound(at: Site, boundaries: Known, values: Stacked) -> Stacked:
    """tensorflow-transform searches one row of boundaries for all of a batch's values."""
    require(len(boundaries.shape) == 2 and boundaries.shape[0] == 1)
    (stream,) = values.streams
    require(boundaries.tensor.dtype == stream.dtype == "float32")
    return Stacked((_buckets(boundaries.array[0], stream),))
