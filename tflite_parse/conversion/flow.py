"""Where each tensor of a GraphDef comes from and goes to, through calls, branches and loops."""

from __future__ import annotations

import collections
import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from tflite_parse._values import Array
from tflite_parse.conversion._tensorflow import op_registry, tf
from tflite_parse.conversion.graphs import GraphDef, NodeDef

# How many inputs come before the ones that the op hands to its functions.
_CALLS = {
    **dict.fromkeys(("PartitionedCall", "StatefulPartitionedCall", "While", "StatelessWhile"), 0),
    **dict.fromkeys(("If", "StatelessIf", "Case", "StatelessCase"), 1),
}
_KEEPS_VALUES = frozenset({"Cast", "Enter", "ExpandDims", "Reshape", "Squeeze", "Switch"})
_MOST_CONSTANT_VALUES = 2**16


class Port(NamedTuple):
    """An output of a node, or an argument of a function."""

    scope: str  # the function's name, or "" for the graph itself
    name: str
    number: int = 0


@dataclasses.dataclass(eq=False)
class Node:
    scope: str
    proto: NodeDef
    inputs: list[Port]
    outputs: dict[str, list[Port]]  # by the name that the op gives them

    @property
    def op(self) -> str:
        return str(self.proto.op)

    @property
    def all_outputs(self) -> list[Port]:
        return list(itertools.chain(*self.outputs.values()))

    def attr(self, name: str) -> Any:
        """An AttrValue. Graphs leave out those that have the op's default."""
        declared = next(attr for attr in op_registry.get(self.op).attr if attr.name == name)
        return self.proto.attr.get(name, declared.default_value)

    def named_inputs(self) -> dict[str, list[Port]]:
        return _name_ports(self, op_registry.get(self.op).input_arg, iter(self.inputs))


def _name_ports(node: Node, arguments: Any, ports: Iterator[Port]) -> dict[str, list[Port]]:
    def count(argument: Any) -> int:
        if argument.type_list_attr:
            return len(node.attr(argument.type_list_attr).list.type)
        return int(node.attr(argument.number_attr).i) if argument.number_attr else 1

    return {argument.name: list(itertools.islice(ports, count(argument))) for argument in arguments}


def call_instead(graph: GraphDef, node: Node, function: Callable[..., Any]) -> None:
    """Makes a node with one output call a function of its inputs, which joins the graph."""
    arguments = op_registry.get(node.op).input_arg
    specs = [tf.TensorSpec(None, each.type or node.attr(each.type_attr).type) for each in arguments]
    traced = tf.function(function, autograph=False).get_concrete_function(*specs)
    definition = graph.library.function.add()
    definition.CopyFrom(traced.function_def)
    definition.signature.name = f"tflite_parse_{len(graph.library.function)}"
    (output,), (name,) = definition.signature.output_arg, node.outputs
    definition.ret[name] = definition.ret.pop(output.name)
    output.name, node.proto.op = name, definition.signature.name
    node.proto.ClearField("attr")


class Flow:
    """For a graph that TensorFlow has accepted. Calls and identities are seen through."""

    def __init__(self, graph: GraphDef) -> None:
        self._functions = {each.signature.name: each for each in graph.library.function}
        self._nodes: dict[tuple[str, str], Node] = {}
        self._readers: dict[Port, list[tuple[Node, int]]] = collections.defaultdict(list)
        self._copies: dict[Port, list[Port]] = collections.defaultdict(list)
        self._originals: dict[Port, Port] = {}
        scopes = {"": graph.node} | {name: f.node_def for name, f in self._functions.items()}
        for scope, protos in scopes.items():
            for proto in protos:
                self._add(scope, proto)
        for node in self.nodes:
            self._connect(node)

    @property
    def nodes(self) -> Iterable[Node]:
        return self._nodes.values()

    def _add(self, scope: str, proto: NodeDef) -> None:
        node = self._nodes[scope, proto.name] = Node(scope, proto, [], {})
        definition = op_registry.get(proto.op) or self._functions[proto.op].signature
        ports = (Port(scope, proto.name, number) for number in itertools.count())
        node.outputs = _name_ports(node, definition.output_arg, ports)

    def port(self, reference: str, scope: str = "") -> Port:
        """A graph writes "node:0". A function writes "argument" or "node:output:0"."""
        name, *rest = reference.split(":")
        if scope and len(rest) == 2:
            return self._nodes[scope, name].outputs[rest[0]][int(rest[1])]
        return Port(scope, name, int(rest[-1]) if rest else 0)

    def _connect(self, node: Node) -> None:
        node.inputs = [self.port(i, node.scope) for i in node.proto.input if not i.startswith("^")]
        if node.op in ("Identity", "IdentityN"):
            self._copy(node.inputs, node.all_outputs)
        elif node.op in self._functions:
            self._call(node.op, node.inputs, node.all_outputs)
        elif node.op in _CALLS:
            for key, attr in sorted(node.proto.attr.items()):
                outputs = [] if key == "cond" else node.all_outputs
                for function in (attr.func, *attr.list.func):
                    self._call(function.name, node.inputs[_CALLS[node.op] :], outputs)
        else:
            for position, port in enumerate(node.inputs):
                self._readers[port].append((node, position))

    def _call(self, name: str, inputs: list[Port], outputs: list[Port]) -> None:
        if function := self._functions.get(name):
            signature = function.signature
            self._copy(inputs, [Port(name, each.name) for each in signature.input_arg])
            results = [self.port(function.ret[each.name], name) for each in signature.output_arg]
            self._copy(results, outputs)

    def _copy(self, originals: list[Port], copies: list[Port]) -> None:
        for original, copy in zip(originals, copies, strict=False):
            self._copies[original].append(copy)
            self._originals.setdefault(copy, original)

    def source(self, port: Port) -> Node | None:
        """The node that makes a tensor's values, whatever is done to their shape or type."""
        seen = set()
        while port not in seen:
            seen.add(port)
            node = self._nodes.get((port.scope, port.name))
            if port in self._originals:
                port = self._originals[port]
            elif node and node.op in _KEEPS_VALUES:
                port = node.inputs[0]
            else:
                return node
        return None

    def constant(self, port: Port) -> Array | None:
        """A constant's values, flat, unless it is large."""
        node = self.source(port)
        if node is None or node.op != "Const":
            return None
        tensor = node.attr("value").tensor
        if tf.TensorShape(tensor.tensor_shape).num_elements() > _MOST_CONSTANT_VALUES:
            return None
        values: Array = tf.make_ndarray(tensor).ravel()
        return values

    def downstream(self, start: Port, ends: frozenset[str]) -> Iterator[tuple[Node, int]]:
        """Each node that a tensor reaches, nearest first, with the input that it comes in by.

        The search does not go past the ops in `ends`.
        """
        pending, seen = collections.deque([start]), {start}
        while pending:
            port = pending.popleft()
            following = list(self._copies.get(port, ()))
            for node, position in self._readers.get(port, ()):
                yield node, position
                following += [] if node.op in ends else node.all_outputs
            pending += (each for each in following if each not in seen)
            seen.update(following)
