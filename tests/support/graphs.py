"""Graphs of builtin ops, written as expressions."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

import tflite_parse as tp
from support import ROOT
from support.models import ModelWriter, Open, plain_options, strings

FAULTS = ROOT / "tests/runtime/faults"


def ints(*values):
    return np.array(values, np.int32)


def options(kind, **fields):
    made = getattr(schema, f"{kind}OptionsT")()
    assert fields.keys() <= vars(made).keys()
    vars(made).update(fields)
    return made


def records_of(*values, key="x"):
    return [tp.encode_example({key: value} if np.size(value) else {}) for value in values]


class Graph(ModelWriter):
    def op(self, name, *inputs, dtype="float32", shape=None, options=None, count=1):
        """Adds a builtin, whose output has an unknown rank unless `shape` is given."""
        code = getattr(schema.BuiltinOperator, name, name)
        outputs = self.node(code, inputs, [Open(dtype, shape or ())] * count)
        for output in outputs:
            self.graph.tensors[output].hasRank = shape is not None
        if options:
            self.set_options(options)
        return outputs[0] if count == 1 else outputs

    def set_options(self, options):
        node, kind = self.graph.operators[-1], type(options).__name__.removesuffix("T")
        node.builtinOptions = options
        node.builtinOptionsType = getattr(schema.BuiltinOptions, kind)

    def parse(self, shape=(), dtype="float32", batch=-1):
        """Adds the records and their feature "x", which is padded if `shape` starts with -1."""
        none = strings([])
        default = np.zeros(() if shape[:1] == (-1,) else 0, dtype)
        inputs = [Open("string", (batch,)), none, none, strings([b"x"]), none, default]
        stored = plain_options({"num_sparse": 0})
        return self.node("ParseExampleV2", inputs, [Open(dtype, (batch, *shape))], stored)[0]

    def with_outputs(self, **outputs):
        self.graph.outputs = list(outputs.values())
        names = ["records", *(f"input_{i}" for i in range(1, len(self.graph.inputs)))]
        self.signature("serving_default", names, list(outputs))
        return self.finish()
