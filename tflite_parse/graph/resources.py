"""Finds the variables and tables that a signature reads although nothing fills them."""

from __future__ import annotations

import collections
from collections.abc import Hashable, Iterator
from typing import NamedTuple, TypeAlias

from tflite_parse.graph.elements import Node, Signature
from tflite_parse.graph.model_file import ModelFile
from tflite_parse.graph.reach import reached_nodes
from tflite_parse.graph.vocabularies import READS, table_name

_READERS = {*READS, "READ_VARIABLE"}
_CAUSES = {
    "variable": "a Keras 3 model that tf.saved_model.save wrote loses its weights in conversion",
    "table": "a table that is read from a file loses its initializer in conversion",
}
_MOST_NAMED = 3

_Place: TypeAlias = tuple[int, int]  # a subgraph, and a tensor of it


class Resource(NamedTuple):
    kind: str
    name: Hashable  # as it is shown
    scope: Hashable = None  # in which the name is unique


def _resource_of(node: Node, subgraph: int) -> Resource | None:
    """The one whose handle the node makes."""
    if node.op == "VAR_HANDLE":
        options = node.builtin_options
        return Resource("variable", options.get("shared_name", ""), options.get("container", ""))
    if (name := table_name(node)) is not None:
        return Resource("table", name)
    is_the_nodes_own = node.op == "HashTableV2"
    return Resource("table", "", (subgraph, node.outputs)) if is_the_nodes_own else None


def _passed_on(file: ModelFile, subgraph: int, node: Node) -> Iterator[tuple[int, _Place]]:
    """The inputs of a loop or a branch, each with a place where it turns up."""
    operands = node.inputs[1:] if node.op == "IF" else node.inputs
    for callee in node.called_subgraphs:
        for operand, index in zip(operands, file.subgraphs[callee].inputs, strict=False):
            yield operand, (callee, index)
    if node.op == "WHILE":
        for operand, index in zip(operands, node.outputs, strict=False):
            yield operand, (subgraph, index)


def _with_sources(places: set[_Place], sources: dict[_Place, list[_Place]]) -> set[_Place]:
    found, waiting = set(places), list(places)
    while waiting:
        new = set(sources.get(waiting.pop(), ())) - found
        found |= new
        waiting += new
    return found


def unfilled_resources(file: ModelFile, signature: Signature) -> list[Resource]:
    """Any use of a handle other than reading is taken to fill it."""
    handles: dict[Resource, list[_Place]] = collections.defaultdict(list)
    sources: dict[_Place, list[_Place]] = collections.defaultdict(list)
    read: set[_Place] = set()
    written: set[_Place] = set()
    for subgraph, node in reached_nodes(file, signature.subgraph):
        if resource := _resource_of(node, subgraph):
            handles[resource] += [(subgraph, index) for index in node.outputs]
        elif node.called_subgraphs:
            for operand, place in _passed_on(file, subgraph, node):
                sources[place].append((subgraph, operand))
        elif node.op in _READERS:
            read |= {(subgraph, index) for index in node.inputs[:1]}
        else:
            written |= {(subgraph, index) for index in node.inputs}
    read, written = _with_sources(read, sources), _with_sources(written, sources)
    return [
        resource
        for resource, places in handles.items()
        if written.isdisjoint(places) and not read.isdisjoint(places)
    ]


def check_filled(file: ModelFile, signature: Signature) -> None:
    """Raises ModelError, with the usual cause, if the signature could only fail or give garbage."""
    unfilled = unfilled_resources(file, signature)
    problems = []
    for kind, cause in _CAUSES.items():
        if names := [resource.name for resource in unfilled if resource.kind == kind]:
            listed = ", ".join(map(repr, names[:_MOST_NAMED])) + ", ..." * (
                len(names) > _MOST_NAMED
            )
            problems.append(f"it reads {kind}s that nothing fills ({listed}): {cause}")
    if problems:
        raise file.error(f"{'; '.join(problems)}; `tflite-parse convert` keeps them")
