"""Turns each of a model's tables into a static one that is filled from constants."""

from __future__ import annotations

from typing import Any

import numpy as np

from tflite_parse._values import Array
from tflite_parse.conversion._tensorflow import tf
from tflite_parse.conversion.flow import Flow, Node, call_instead
from tflite_parse.conversion.graphs import GraphDef, replace_node
from tflite_parse.conversion.saved_model import SavedModel

_ABSENT = -1


def _identity(table: Node) -> object:
    if shared_name := table.attr("shared_name").s:
        return table.attr("container").s, shared_name
    return table.scope, table.proto.name


def _is_plain(values: Array) -> bool:
    """A static table holds only scalars, and at least one. For any other, it holds positions."""
    return values.ndim == 1 and values.size > 0


def _positions(keys: Array) -> tuple[Any, Any]:
    if keys.size:
        return keys, np.arange(keys.size)
    return [b"" if keys.dtype == object else 0], [_ABSENT]


def _fill(table: Node, keys: Array, values: Array, name: str) -> tuple[Any, Any]:
    """A new table, and the op that fills it."""
    types = {each: table.attr(each).type for each in ("key_dtype", "value_dtype")}
    if not _is_plain(values):
        (keys, values), types["value_dtype"] = _positions(keys), tf.int64
    handle = tf.raw_ops.HashTableV2(shared_name=name, **types)
    keys, values = map(tf.constant, (keys, values), types.values())
    return handle, tf.raw_ops.LookupTableImportV2(table_handle=handle, keys=keys, values=values)


def _read_by_position(graph: GraphDef, reader: Node, values: Array) -> None:
    def find(table: Any, keys: Any, default: Any) -> Any:
        absent = tf.constant(_ABSENT, tf.int64)
        found = tf.raw_ops.LookupTableFindV2(table_handle=table, keys=keys, default_value=absent)
        default_row = tf.reshape(default, [1, *values.shape[1:]])
        return tf.gather(tf.concat([default_row, values], axis=0), found + 1)

    if reader.op == "LookupTableFindV2":
        call_instead(graph, reader, find)
    else:
        call_instead(graph, reader, lambda _: tf.constant(len(values), tf.int64))


def embed_tables(model: SavedModel, graph: GraphDef) -> list[Any]:
    """Returns the ops that fill the tables, which it adds to TensorFlow's default graph."""
    flow = Flow(graph)
    tables = {node: entries for node in flow.nodes if (entries := model.table(node))}
    for node in flow.nodes:
        if node.op in ("LookupTableFindV2", "LookupTableSizeV2"):
            table = flow.source(node.inputs[0])
            if table in tables and not _is_plain(values := tables[table][1]):
                _read_by_position(graph, node, values)
    filled: dict[object, tuple[Any, Any]] = {}
    for table, entries in tables.items():
        if (identity := _identity(table)) not in filled:
            filled[identity] = _fill(table, *entries, name=f"table_{len(filled)}")
        replace_node(table.proto, filled[identity][0])
    return [fill for _, fill in filled.values()]
