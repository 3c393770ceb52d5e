"""The part of a model that running one subgraph can reach."""

from __future__ import annotations

from collections.abc import Iterator

from tflite_parse.graph.elements import Node
from tflite_parse.graph.model_file import ModelFile


def _callees(file: ModelFile, node: Node) -> list[int]:
    with file.reading():
        is_stablehlo = node.source is not None and node.source["builtin_options_2_type"]
    # We don't read which subgraphs those call, so it may be any.
    return list(range(len(file.subgraphs))) if is_stablehlo else node.called_subgraphs


def reached_nodes(
    file: ModelFile, subgraph: int, with_setup: bool = True
) -> Iterator[tuple[int, Node]]:
    """Each node once, with its subgraph. The setup is what CALL_ONCE runs before a first call."""
    waiting, seen = [subgraph], {subgraph}
    while waiting:
        index = waiting.pop()
        for node in file.subgraphs[index].nodes:
            yield index, node
            if len(seen) < len(file.subgraphs) and (with_setup or node.op != "CALL_ONCE"):
                new = set(_callees(file, node)) - seen
                waiting += sorted(new)
                seen |= new
