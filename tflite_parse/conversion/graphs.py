"""Reading and pruning TensorFlow's GraphDefs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from tflite_parse.conversion._tensorflow import tf

GraphDef: TypeAlias = Any
NodeDef: TypeAlias = Any


def node_name(reference: str) -> str:
    """Of the node behind "name", "name:0" or "^name"."""
    return reference.removeprefix("^").partition(":")[0]


def node_lists(graph: GraphDef) -> list[Any]:
    """The graph's own nodes, then those of each of its functions."""
    return [graph.node, *(function.node_def for function in graph.library.function)]


def all_nodes(graph: GraphDef) -> Iterator[NodeDef]:
    for nodes in node_lists(graph):
        yield from nodes


def _function_names(node: NodeDef) -> Iterator[str]:
    yield node.op  # old graphs call a function by its name
    for _, attr in sorted(node.attr.items()):
        yield from (function.name for function in (attr.func, *attr.list.func))


def prune(graph: GraphDef, roots: Iterable[str]) -> GraphDef:
    """A copy with only what these tensors and nodes need, and with no node tied to a device."""
    nodes = {node.name: node for node in graph.node}
    needed: set[str] = set()
    pending = list(map(node_name, roots))
    while pending:
        if (name := pending.pop()) in nodes and name not in needed:
            needed.add(name)
            pending += map(node_name, nodes[name].input)
    pruned = tf.compat.v1.GraphDef(versions=graph.versions)
    pruned.node.extend(node for node in graph.node if node.name in needed)

    functions = {function.signature.name: function for function in graph.library.function}
    callers = list(pruned.node)
    while callers:
        node = callers.pop()
        node.device = ""
        node.attr.pop("_class", None)
        for name in _function_names(node):
            if name in functions:
                pruned.library.function.append(functions.pop(name))
                callers += pruned.library.function[-1].node_def
    return pruned


def replace_node(node: NodeDef, tensor: Any) -> None:
    """Makes a node do what the op behind a new tensor does."""
    name = node.name
    node.CopyFrom(tensor.op.node_def)
    node.name = name
