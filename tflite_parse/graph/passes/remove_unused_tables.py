"""Tables that nothing reads any more are not filled, which saves their time and memory at load."""

from __future__ import annotations

from tflite_parse.graph.draft import Draft
from tflite_parse.graph.vocabularies import IMPORTS, constant_tables, handles


def remove_unused_tables(draft: Draft) -> None:
    unused = set(constant_tables(draft))
    names = [handles(graph) for graph in draft.graphs]
    for graph, named in zip(draft.graphs, names, strict=True):
        read = [i for node in graph.nodes if node.op not in IMPORTS for i in node.inputs]
        unused -= {named.get(index) for index in (*read, *graph.outputs)}
    for graph, named in zip(draft.graphs, names, strict=True):
        dead = {index for index, name in named.items() if name in unused}
        graph.nodes = [node for node in graph.nodes if dead.isdisjoint(node.inputs + node.outputs)]
    for graph in draft.graphs:
        graph.nodes = [
            node
            for node in graph.nodes
            if node.op != "CALL_ONCE" or any(draft.graphs[i].nodes for i in node.called_subgraphs)
        ]
