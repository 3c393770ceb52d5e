"""Finds the tables that are filled from constants before any call, and never change."""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Hashable

from tflite_parse._native.options import read_options
from tflite_parse.errors import SpecError
from tflite_parse.graph.draft import Draft, Graph
from tflite_parse.graph.elements import Node, Tensor

IMPORTS = ("HASHTABLE_IMPORT", "InitializeTableV2", "LookupTableImportV2")
READS = ("HASHTABLE_FIND", "HASHTABLE_SIZE", "LookupTableFindV2", "LookupTableSizeV2")


def table_name(node: Node) -> Hashable | None:
    """What all handles of one table share."""
    if node.op == "HASHTABLE":
        return node.builtin_options.get("table_id", 0)  # type: ignore[no-any-return]
    with contextlib.suppress(SpecError):
        options = read_options(node.options) if node.op == "HashTableV2" else {}
        if options.get("shared_name"):
            return str(options.get("container", "")), str(options["shared_name"])
    return None


def handles(graph: Graph) -> dict[int, Hashable]:
    """The table that each handle stands for, by its tensor."""
    names = ((node.outputs, table_name(node)) for node in graph.nodes)
    return {outputs[0]: name for outputs, name in names if name is not None and len(outputs) == 1}


def _is_vector(tensor: Tensor) -> bool:
    return bool(
        tensor.data and tensor.is_plain and not tensor.is_variable and len(tensor.shape) == 1
    )


def _is_one_filling(first: list[Tensor], others: list[list[Tensor]]) -> bool:
    """tensorflow-transform fills each table twice, with the same keys and values."""
    if len(first) != 2 or not all(map(_is_vector, first)) or first[0].shape != first[1].shape:
        return False
    contents = [[(tensor.dtype, tensor.data) for tensor in each] for each in (first, *others)]
    return all(each == contents[0] for each in contents[1:])


def constant_tables(draft: Draft) -> dict[Hashable, tuple[Tensor, Tensor]]:
    """Each one's keys and values."""
    callers = collections.defaultdict(set)
    for node in (node for graph in draft.graphs for node in graph.nodes):
        for index in node.called_subgraphs:
            callers[index].add(node.op)
    writes: dict[Hashable, list[list[Tensor]]] = collections.defaultdict(list)
    for index, graph in enumerate(draft.graphs):
        names = handles(graph)
        for node in graph.nodes:
            if node.op in IMPORTS and (not node.inputs or node.inputs[0] not in names):
                return {}  # it could be writing to any of them
            if node.op in IMPORTS and callers[index] == {"CALL_ONCE"}:
                writes[names[node.inputs[0]]].append([graph.tensors[i] for i in node.inputs[1:]])
            elif node.op not in READS:
                for handle in names.keys() & set(node.inputs):
                    writes[names[handle]].append([])
    return {
        name: (first[0], first[1])
        for name, (first, *others) in writes.items()
        if _is_one_filling(first, others)
    }
