"""Writes a copy of a SavedModel in the one form that the converter reads right.

The converter drops the initializer of a file-backed table, cannot fill a mutable one, and leaves
variables empty if the checkpoint names them otherwise than the graph. The copy takes every table
and variable from the loaded model, and has nothing else but the chosen signatures.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tflite_parse._values import Array
from tflite_parse.conversion._tensorflow import saved_model_pb2, tf
from tflite_parse.conversion.confinement import confine_reading
from tflite_parse.conversion.descriptors import embed_descriptors
from tflite_parse.conversion.flow import Flow, Node, call_instead
from tflite_parse.conversion.folder import INIT_SIGNATURE
from tflite_parse.conversion.graphs import GraphDef, all_nodes, replace_node
from tflite_parse.conversion.saved_model import REFERENCE_VARIABLE_OPS, SavedModel
from tflite_parse.conversion.signatures import signature_graph
from tflite_parse.conversion.tables import embed_tables

_OURS = "tflite_parse"  # the scope of the nodes that are added
# What takes the place of the ops of TensorFlow 1 that need a reference to a variable or table.
_WITHOUT_REFERENCES = {
    "LookupTableFind": "LookupTableFindV2",
    "LookupTableSize": "LookupTableSizeV2",
    **{f"Ref{op}": op for op in ("Enter", "Exit", "Identity", "Merge", "NextIteration", "Switch")},
}


def _drop_references(model: SavedModel, graph: GraphDef) -> None:
    nodes = [node for node in graph.node if node.op in REFERENCE_VARIABLE_OPS]
    values = model.variables(nodes)
    for node in nodes:
        if node.name in values:
            with tf.Graph().as_default():
                replace_node(node, tf.constant(values[node.name], node.attr["dtype"].type))
    for node in all_nodes(graph):
        node.op = _WITHOUT_REFERENCES.get(node.op, node.op)


def _save_variables(model: SavedModel, graph: GraphDef, prefix: Path) -> Any:
    """Writes a checkpoint, as a graph is limited to 2 GiB. Returns its SaverDef, if it has one."""
    nodes = {node.name: node for node in graph.node if node.op == "VarHandleOp"}
    values: dict[str, Array] = model.variables(list(nodes.values()))
    if not values:
        return None
    names, slices = list(values), [""] * len(values)
    dtypes = [tf.as_dtype(nodes[name].attr["dtype"].type) for name in names]
    prefix.parent.mkdir()
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        inputs = [tf.compat.v1.placeholder(dtype) for dtype in dtypes]
        save = tf.raw_ops.SaveV2(
            prefix=str(prefix), tensor_names=names, shape_and_slices=slices, tensors=inputs
        )
        session.run(save, dict(zip(inputs, values.values(), strict=True)))

    path = tf.compat.v1.placeholder(tf.string, ())
    restored = tf.raw_ops.RestoreV2(
        prefix=path, tensor_names=names, shape_and_slices=slices, dtypes=dtypes
    )
    assignments = []
    for name, value in zip(names, restored, strict=True):
        # The converter takes a variable's shared name for the name of its node.
        handle = tf.raw_ops.VarHandleOp(
            dtype=value.dtype, shape=values[name].shape, shared_name=name
        )
        assignments.append(tf.raw_ops.AssignVariableOp(resource=handle, value=value))
        replace_node(nodes[name], handle)
    return {
        "filename_tensor_name": path.name,
        "save_tensor_name": path.name,  # required, but never run
        "restore_op_name": tf.group(assignments).name,
        "version": "V2",
    }


def _end_in_identities(meta_graph: Any) -> None:
    """The converter loses an output that is the very end of a TensorFlow 1 loop or branch."""
    signatures = (signature for _, signature in sorted(meta_graph.signature_def.items()))
    outputs = [output for each in signatures for _, output in sorted(each.outputs.items())]
    for index, output in enumerate(outputs):
        node = meta_graph.graph_def.node.add(name=f"{_OURS}/output_{index}", op="Identity")
        node.input.append(output.name)
        node.attr["T"].type = tf.as_dtype(output.dtype).base_dtype.as_datatype_enum
        output.name = f"{node.name}:0"


def _with_hidden_operand(op: str, position: int) -> Callable[[Any, Any], Any]:
    def compute(x: Any, y: Any) -> Any:
        operands = [x, y]
        zero = tf.cast(tf.size(operands[1 - position]) < 0, x.dtype)  # known only as it runs
        operands[position] += zero
        return getattr(tf.raw_ops, op)(x=operands[0], y=operands[1])

    return compute


def _hide_constants(model: SavedModel, keys: Sequence[str], graph: GraphDef) -> None:
    """Keeps the converter from two of its shortcuts, at some cost in speed.

    It turns `x * 0` into an empty tensor if the batch size is open. And it moves the `c` of `x - c`
    into the bias of the next layer, where a large one swamps the rest.
    """
    flow = Flow(graph)
    varying: dict[Node, set[int]] = {}  # the operands that depend on the records
    for key in keys:
        (records,) = model.folder.signatures[key].inputs.values()
        for node, position in flow.downstream(flow.port(records.name), frozenset()):
            varying.setdefault(node, set()).add(position)
    for node, positions in varying.items():
        if node.op in ("Mul", "Sub") and len(positions) == 1:
            call_instead(graph, node, _with_hidden_operand(node.op, 1 - positions.pop()))


def write_cured(model: SavedModel, keys: Sequence[str], target: Path, is_cautious: bool) -> None:
    """`target` is an empty folder."""
    graph = signature_graph(model.folder, keys)
    confine_reading(graph, [])  # the converter runs ops too, to fold constants
    embed_descriptors(graph)
    if is_cautious:
        _hide_constants(model, keys, graph)
    with tf.Graph().as_default() as additions, additions.name_scope(_OURS):
        imports = embed_tables(model, graph)
        _drop_references(model, graph)
        saver = _save_variables(model, graph, target / "variables" / "variables")
        init = tf.group(imports)
    graph.node.extend(additions.as_graph_def().node)

    saved = saved_model_pb2.SavedModel(saved_model_schema_version=1)
    cured = saved.meta_graphs.add(graph_def=graph, saver_def=saver)
    cured.meta_info_def.tags.append("serve")
    for key in keys:
        cured.signature_def[key].CopyFrom(model.folder.signatures[key])
    _end_in_identities(cured)
    if imports:
        cured.signature_def[INIT_SIGNATURE].outputs[INIT_SIGNATURE].name = init.name
    (target / "saved_model.pb").write_bytes(saved.SerializeToString())
