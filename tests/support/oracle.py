"""Runs one of tf.raw_ops in TensorFlow, and the same node through our kernel."""

import numpy as np
import pytest

from support import models
from support.results import as_array


def _plain_attributes(tf, node_def):
    """As the converter writes them, which leaves out shapes and lists of types."""
    attributes = {}
    for name, value in node_def.attr.items():
        kind = value.WhichOneof("value")
        if kind in ("i", "b", "f"):
            attributes[name] = getattr(value, kind)
        elif kind == "s":
            attributes[name] = value.s.decode()
        elif kind == "type":
            attributes[name] = models.file_type(tf.as_dtype(value.type).name)
        elif kind == "list" and value.list.s:
            attributes[name] = [item.decode() for item in value.list.s]
    return attributes


def run_ours(tf, op, arguments, form, route, constants=False):
    """Arrays among the `arguments`, and lists of arrays, are the node's inputs."""
    values = {}

    def place(value):
        if isinstance(value, list):
            return list(map(place, value))
        if not isinstance(value, np.ndarray):
            return value
        # Shapes let TensorFlow declare a parsing op's outputs; elsewhere it would check them early.
        shape = value.shape if op.startswith("Parse") else None
        tensor = tf.compat.v1.placeholder(tf.as_dtype(value.dtype), shape)
        values[tensor.name] = value
        return tensor

    with tf.Graph().as_default() as graph:
        getattr(tf.raw_ops, op)(**{name: place(value) for name, value in arguments.items()})
    node = graph.get_operations()[-1]
    arrays = [values[tensor.name] for tensor in node.inputs]
    fed = arrays[:1] if constants else arrays
    inputs = [models.Open(array.dtype, array.shape) for array in fed] + arrays[len(fed) :]
    outputs = [
        models.Open(
            t.dtype.name, tuple(-1 if s is None else s for s in (t.shape if t.shape.rank else ()))
        )
        for t in node.outputs
    ]
    if form == "flex":
        name, options = f"Flex{op}", models.flex_options(op, node.node_def.SerializeToString())
    else:
        name, options = op, models.plain_options(_plain_attributes(tf, node.node_def))
    runner = models.interpreter(models.one_op_model(name, inputs, outputs, options), route)
    return models.invoke(runner, *fed)


def run_theirs(tf, op, arguments):
    def convert(value):
        if isinstance(value, list):
            return list(map(convert, value))
        return (
            tf.constant(value, tf.as_dtype(value.dtype)) if isinstance(value, np.ndarray) else value
        )

    result = getattr(tf.raw_ops, op)(**{name: convert(value) for name, value in arguments.items()})
    return list(map(as_array, tf.nest.flatten(result)))


def assert_matches(tf, op, arguments, setup, compare):
    """Both give the same outputs, or both refuse. `setup` is a form, a route and `constants`."""
    try:
        expected = run_theirs(tf, op, arguments)
    except tf.errors.OpError:
        with pytest.raises(RuntimeError, match=op):
            run_ours(tf, op, arguments, *setup)
        return
    for found, wanted in zip(run_ours(tf, op, arguments, *setup), expected, strict=True):
        compare(found, wanted)
