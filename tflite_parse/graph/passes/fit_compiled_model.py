"""Makes a model fit for LiteRT's CompiledModel API.

That API has each numeric output written straight to the application's buffer, which is left
unwritten if the kernel allocates the tensor itself, or if the tensor also has another role. A CAST
to the same type does neither, so one is put after each output that might.
"""

from __future__ import annotations

import collections
import math

from tflite_parse.graph.draft import Draft, Graph
from tflite_parse.graph.elements import BUILTIN_CODES, FUSED_OP, Node, Signature

# These size their outputs when they are prepared, whatever their inputs are.
_SAFE_OPS = frozenset({"CAST", "FULLY_CONNECTED", "LOGISTIC", "SOFTMAX", "TANH", FUSED_OP})
# LiteRT copies strings by itself, and CAST takes none of the others.
_UNCOPIED_TYPES = frozenset({"string", "uint64", "complex128", "resource", "variant"})


def _names_in_graph_order(graph: Graph, signature: Signature) -> list[str]:
    places = collections.defaultdict(list)
    for place, index in enumerate(graph.outputs):
        places[index].append(place)
    order = {n: places[i].pop(0) if places[i] else math.inf for n, i in signature.outputs.items()}
    return sorted(order, key=order.__getitem__)


def _copy(graph: Graph, index: int) -> int:
    copy = graph.add(graph.tensors[index]._replace(data=None, is_variable=False))
    graph.nodes.append(Node(BUILTIN_CODES["CAST"], None, (index,), (copy,)))
    return copy


def _copy_signature_outputs(graph: Graph, signature: Signature) -> Signature:
    safe = {index for node in graph.nodes if node.op in _SAFE_OPS for index in node.outputs}
    outputs, names = dict(signature.outputs), _names_in_graph_order(graph, signature)
    for name in names:
        index = outputs[name]
        if index not in safe and graph.tensors[index].dtype not in _UNCOPIED_TYPES:
            outputs[name] = _copy(graph, index)
        safe.discard(index)  # for a second name
    graph.outputs = tuple(outputs[name] for name in names)
    return signature._replace(outputs=outputs)


def _drop_list_notes(graph: Graph) -> bool:
    """CompiledModel refuses a file that describes a list's elements, which no kernel reads."""
    lists = [i for i, tensor in enumerate(graph.tensors) if tensor.dtype == "variant"]
    for index in lists:
        graph.tensors[index] = graph.tensors[index]._replace(source=None)
    return bool(lists)


def fit_compiled_model(draft: Draft) -> bool:
    """Returns whether the model may have changed."""
    has_lists = [_drop_list_notes(graph) for graph in draft.graphs]
    before = [graph.outputs for graph in draft.graphs]
    users = collections.Counter(signature.subgraph for signature in draft.signatures)
    draft.signatures = [
        _copy_signature_outputs(draft.graphs[s.subgraph], s) if users[s.subgraph] == 1 else s
        for s in draft.signatures
    ]
    return any(has_lists) or before != [graph.outputs for graph in draft.graphs]
