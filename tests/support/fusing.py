"""Comparing a model with its optimized form."""

import numpy as np

import tflite_parse as tp
from tflite_parse.graph.draft import Draft
from tflite_parse.graph.model_file import ModelFile
from tflite_parse.graph.writer import write_model


def both_ways(content, **options):
    return [tp.Model(each, optimize=False, **options) for each in (content, tp.optimize(content))]


def only_outputs(content, *names):
    """The model without the nodes that only its other outputs need."""
    draft = Draft.of(ModelFile(content))
    (signature,) = draft.signatures
    graph, outputs = draft.graphs[signature.subgraph], {n: signature.outputs[n] for n in names}
    needed, kept = set(outputs.values()), []
    for node in reversed(graph.nodes):
        if not node.outputs or needed.intersection(node.outputs):
            needed.update(node.inputs)
            kept.insert(0, node)
    graph.nodes, graph.outputs = kept, tuple(set(outputs.values()))
    draft.signatures = [signature._replace(outputs=outputs)]
    return write_model(draft)


def _outcome(model, records):
    try:
        return model(records)
    except (tp.ModelError, tp.ParseError) as error:
        return error


def assert_same_outcome(unfused, fused, records, label=""):
    expected, found = _outcome(unfused, records), _outcome(fused, records)
    if isinstance(expected, Exception) or isinstance(found, Exception):
        assert isinstance(expected, Exception), f"{label}: only fused: {found}"
        assert isinstance(found, Exception), f"{label}: only unfused: {expected}"
        return
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        assert (found[name].dtype, found[name].shape) == (values.dtype, values.shape), name
        if values.dtype.kind == "f":
            np.testing.assert_allclose(found[name], values, 1e-4, 1e-5, err_msg=name)
        else:
            np.testing.assert_array_equal(found[name], values, name)
