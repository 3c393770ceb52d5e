"""Shapes that the graph works out, but that depend on the batch size alone, become constants.

Before: RESHAPE(x, PACK(SHAPE(x)[0], 8)).  After: RESHAPE(x, [-1, 8]).
"""

from __future__ import annotations

import numpy as np

from tflite_parse.graph.columns.analysis import Analysis
from tflite_parse.graph.columns.sizes import BATCH, Size
from tflite_parse.graph.columns.tensors import Dims, Values, vector
from tflite_parse.graph.elements import OPEN, Node, Tensor


def _folded(analysis: Analysis, index: int) -> int:
    form, graph = analysis.forms.get(index), analysis.graph
    if not isinstance(form, Dims) or any(isinstance(size, Size) for size in vector(form)):
        return index
    tensor = graph.tensors[index]
    return graph.add(Tensor.constant(tensor.name, form.array.astype(tensor.dtype)))


def _folded_inputs(analysis: Analysis, node: Node) -> tuple[int, ...]:
    result = analysis.forms.get(node.outputs[0]) if node.op == "RESHAPE" and node.outputs else None
    if isinstance(result, Values) and result.stream.rows.length:
        shape = Tensor.constant("shape", np.array([-1, *result.inner], np.int32))
        return node.inputs[0], analysis.graph.add(shape)
    return tuple(_folded(analysis, index) for index in node.inputs)


def fold_shapes(analysis: Analysis) -> None:
    graph = analysis.graph
    graph.nodes = [node._replace(inputs=_folded_inputs(analysis, node)) for node in graph.nodes]
    # Converters lose the rank after a table, and XNNPACK takes no tensor without one.
    for index, form in analysis.forms.items():
        if isinstance(form, Values) and form.first == BATCH:
            shape = (OPEN, *form.inner)
            graph.tensors[index] = graph.tensors[index]._replace(shape=shape, has_rank=True)
