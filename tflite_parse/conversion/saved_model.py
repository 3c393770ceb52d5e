"""A SavedModel that TensorFlow has loaded, as TensorFlow Serving loads it: in a session.

Unlike tf.saved_model.load, a session needs none of the Python objects that saved the model, and
runs only the nodes that it is asked for, so those can be vetted first.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tflite_parse._values import Array, as_values
from tflite_parse.conversion import confinement
from tflite_parse.conversion._tensorflow import brief, tf
from tflite_parse.conversion.features import Feature, find_features
from tflite_parse.conversion.flow import Flow, Node
from tflite_parse.conversion.folder import Folder
from tflite_parse.conversion.graphs import GraphDef, NodeDef, node_name
from tflite_parse.conversion.signatures import choose, signature_graph
from tflite_parse.errors import ModelError, ParseError
from tflite_parse.harness.golden import GoldenBatch, fill_batch
from tflite_parse.parsing.plans import Spec

_DENSE_TABLE_OP = "MutableDenseHashTableV2"
_TABLE_OPS = frozenset(
    {
        "HashTable",
        "HashTableV2",
        "MutableHashTable",
        "MutableHashTableV2",
        "MutableHashTableOfTensorsV2",
        _DENSE_TABLE_OP,
    }
)
REFERENCE_VARIABLE_OPS = ("Variable", "VariableV2")
_VARIABLE_OPS = ("VarHandleOp", *REFERENCE_VARIABLE_OPS)


def _as_array(value: Any) -> Array:
    return np.asarray(value, object if isinstance(value, bytes) else None)


def _keras_twins(graph: GraphDef) -> dict[str, str]:
    """By variable, the copy that Keras 3 saves in its place under tf.saved_model.save."""
    reads = {node.name: node.input[0] for node in graph.node if node.op == "ReadVariableOp"}
    assignments = (node.input for node in graph.node if node.op == "AssignVariableOp")
    return {reads[value]: copy for copy, value, *_ in assignments if value in reads}


class SavedModel:
    """The signatures with these keys, which `signatures.choose` has vetted."""

    def __init__(self, folder: Folder, keys: Sequence[str]) -> None:
        self.folder = folder
        self._tables: dict[tuple[str, str], tuple[Array, Array] | None] = {}
        with self._loading(), folder.checkpoint() as checkpoint:
            self._load(keys, checkpoint)
            self.signatures = {key: Signature(self, key) for key in keys}

    @contextlib.contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except ModelError:
            raise
        except (tf.errors.OpError, LookupError, TypeError, ValueError) as error:
            raise self.folder.error(f"TensorFlow cannot load it: {brief(error)}") from error

    def _load(self, keys: Sequence[str], checkpoint: str | None) -> None:
        folder, saver = self.folder, self.folder.meta_graph.saver_def
        init_nodes = folder.init_nodes()
        restore_nodes = [saver.restore_op_name] if checkpoint else []
        graph = signature_graph(folder, keys, also=restore_nodes + init_nodes)
        if problem := confinement.find_problem(graph):
            raise folder.error(problem)
        names = {node.name for node in graph.node}
        assets = {
            tensor: folder.asset_path(file)
            for tensor, file in folder.assets().items()
            if node_name(tensor) in names
        }
        confinement.confine_reading(graph, [*assets.values(), *filter(None, [checkpoint])])
        self._graph = tf.Graph()
        with self._graph.as_default():
            tf.import_graph_def(graph, name="")
        self._session = tf.compat.v1.Session(graph=self._graph)
        if checkpoint:
            self._session.run(restore_nodes, {saver.filename_tensor_name: checkpoint})
            self._restore_twins(names)
        self._session.run(init_nodes, assets)
        variables = [node for node in graph.node if node.op in _VARIABLE_OPS]
        if not checkpoint and len(self.variables(variables)) < len(variables):
            raise folder.error("it has variables, but no variables/variables.index. Copy it whole")

    def _restore_twins(self, names: set[str]) -> None:
        """Gives each variable that was left empty the value that was restored to its twin."""
        twins = _keras_twins(self.folder.meta_graph.graph_def)
        pairs = [tuple(map(self.tensor, pair)) for pair in twins.items() if names.issuperset(pair)]
        ops = tf.raw_ops
        with self._graph.as_default():
            states = [[ops.VarIsInitializedOp(resource=each) for each in pair] for pair in pairs]
            assignments = []
            for (variable, twin), state in zip(pairs, self._session.run(states), strict=True):
                if state == [False, True]:
                    value = ops.ReadVariableOp(resource=twin, dtype=twin.op.get_attr("dtype"))
                    assignments.append(ops.AssignVariableOp(resource=variable, value=value))
        self._session.run(assignments)

    def tensor(self, name: str) -> Any:
        return self._graph.get_tensor_by_name(name if ":" in name else f"{name}:0")

    def run(self, outputs: Any, inputs: Any = None) -> Any:
        return self._session.run(outputs, inputs)

    def variables(self, nodes: Sequence[NodeDef]) -> dict[str, Array]:
        """The values of the graph's own variables, but for those that nothing assigns."""
        ops, reads, checks = tf.raw_ops, {}, {}
        with self._loading(), self._graph.as_default():
            for node in nodes:
                variable = self.tensor(node.name)
                if node.op == "VarHandleOp":
                    checks[node.name] = ops.VarIsInitializedOp(resource=variable)
                    dtype = node.attr["dtype"].type
                    reads[node.name] = ops.ReadVariableOp(resource=variable, dtype=dtype)
                else:
                    checks[node.name] = ops.IsVariableInitialized(ref=variable)
                    reads[node.name] = variable
            assigned = self.run(checks)
            values = self.run({name: read for name, read in reads.items() if assigned[name]})
        return {name: _as_array(value) for name, value in values.items()}

    def table(self, node: Node) -> tuple[Array, Array] | None:
        """A table's keys and values, in order of key; None if it is no table, or is unreadable."""
        if node.op not in _TABLE_OPS or (node.scope and node.op == _DENSE_TABLE_OP):
            return None
        identity = node.scope, node.proto.name
        if identity not in self._tables:
            with self._loading(), self._graph.as_default():
                self._tables[identity] = self._export(node)
        return self._tables[identity]

    def _export(self, node: Node) -> tuple[Array, Array] | None:
        types = {name: node.attr(name).type for name in ("key_dtype", "value_dtype")}
        if node.scope:  # a function reaches its table by name
            name = node.attr("shared_name").s or node.proto.name
            make = getattr(tf.raw_ops, node.op)
            handle = make(container=node.attr("container").s, shared_name=name, **types)
        else:
            handle = self.tensor(node.proto.name)
        is_resource = handle.dtype == tf.resource
        export = tf.raw_ops.LookupTableExportV2 if is_resource else tf.raw_ops.LookupTableExport
        try:
            keys, values = self.run(
                export(table_handle=handle, Tkeys=types["key_dtype"], Tvalues=types["value_dtype"])
            )
        except tf.errors.AbortedError:
            return None
        if node.op == _DENSE_TABLE_OP:  # which exports all its slots, each as a row
            marks = self.run(list(handle.op.inputs))  # the keys of empty and of deleted slots
            if np.ndim(marks) > 1:
                return None
            is_used = ~np.isin(keys[:, 0], np.array(marks, keys.dtype))
            shape = tf.TensorShape(node.attr("value_shape").shape)
            keys, values = keys[is_used, 0], values.reshape(-1, *shape)[is_used]
        order = np.argsort(keys)
        return keys[order], values[order]


class Signature:
    """Called as a Model is."""

    def __init__(self, model: SavedModel, key: str) -> None:
        self.model, self.key = model, key
        definition = model.folder.signatures[key]
        (self._input,) = (model.tensor(info.name) for info in definition.inputs.values())
        self._outputs = {n: model.tensor(i.name) for n, i in sorted(definition.outputs.items())}
        shape = self._input.shape
        self._rank: int = 1 if shape.rank is None else shape.rank
        self.fixed_batch_size: int | None = shape[0] if self._rank else 1

    @functools.cached_property
    def flow(self) -> Flow:
        return Flow(signature_graph(self.model.folder, [self.key]))

    @functools.cached_property
    def features(self) -> list[Feature]:
        return find_features(self.flow)

    @property
    def specs(self) -> list[Spec] | None:
        """What it parses, or None where the graph cannot tell."""
        return [feature.spec for feature in self.features] or None

    def input_shape(self, count: int) -> tuple[int, ...]:
        return (count, *[1] * (self._rank - 1)) if self._rank else ()

    def __call__(self, records: list[bytes]) -> dict[str, Array]:
        shape = self.input_shape(len(records))
        try:
            given = {self._input: as_values(records, "string").reshape(shape)}
            outputs = self.model.run(self._outputs, given)
        except (tf.errors.OpError, ValueError) as error:
            raise self.model.folder.error(f"TensorFlow fails: {brief(error)}") from None
        arrays = {name: _as_array(output) for name, output in outputs.items()}
        if self._rank == 0:  # as Model gives each record a row
            return {name: array[np.newaxis] for name, array in arrays.items()}
        return arrays

    def golden_batches(self, records: list[bytes], start: int = 0) -> list[GoldenBatch]:
        """One batch, unless the records cannot share one, as images of two sizes cannot.

        Raises ParseError for a record that TensorFlow refuses, numbering them from `start`.
        """
        filled = fill_batch(records, self.fixed_batch_size)
        try:
            return [GoldenBatch(filled, self(filled))]
        except ModelError as error:
            if len(records) == 1:
                raise ParseError(str(error), record=start) from None
        return [self.golden_batches([each], n)[0] for n, each in enumerate(records, start)]


def load_signature(path: Path, key: str | None) -> Signature:
    """The one with this key, or else the one that `convert` takes for the main one."""
    folder = Folder(path)
    key = choose(folder, [key] if key else []).keys[0]
    return SavedModel(folder, [key]).signatures[key]
