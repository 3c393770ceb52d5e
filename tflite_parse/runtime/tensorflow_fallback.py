"""Runs a node with TensorFlow's own kernel."""

from __future__ import annotations

import importlib
from typing import Any

import numpy as np

from tflite_parse._extras import import_extra
from tflite_parse._values import Array, encode_text
from tflite_parse.runtime.attributes import safe_tensorflow_ops


class TensorFlowKernels:
    """tf.raw_ops renames and groups an op's arguments, so this calls what it calls."""

    def __init__(self) -> None:
        self._tf = import_extra("tensorflow", "convert", "the TensorFlow fallback")
        self._context = importlib.import_module("tensorflow.python.eager.context")
        self._execute = importlib.import_module("tensorflow.python.eager.execute").execute
        registry = importlib.import_module("tensorflow.python.framework.op_def_registry")
        found = {op: registry.get(op) for op in safe_tensorflow_ops()}
        self.definitions = {op: d for op, d in found.items() if d and not d.is_stateful}

    def _attribute(self, kind: str, value: Any) -> Any:
        if kind.startswith("list("):
            return [self._attribute(kind[len("list(") : -1], item) for item in value]
        if kind == "type":
            if not isinstance(value, np.dtype):
                raise ValueError("one of its types is not one that LiteRT can carry")
            return self._tf.as_dtype(value).as_datatype_enum
        return encode_text(value) if kind == "string" else value

    def _output_count(self, op: str, attrs: dict[str, Any]) -> int:
        return sum(
            len(attrs.get(each.type_list_attr, ()))
            if each.type_list_attr
            else attrs.get(each.number_attr, 1)
            for each in self.definitions[op].output_arg
        )

    def run(self, op: str, inputs: list[Array], attrs: dict[str, Any]) -> list[Any]:
        tf, pairs = self._tf, []
        for attribute in self.definitions[op].attr:
            if attribute.name in attrs:
                pairs += [attribute.name, self._attribute(attribute.type, attrs[attribute.name])]
        count = self._output_count(op, attrs)
        try:
            with self._context.eager_mode(), tf.device("CPU"):
                tensors = [tf.constant(array, tf.as_dtype(array.dtype)) for array in inputs]
                outputs = self._execute(
                    op.encode(), count, tensors, tuple(pairs), self._context.context()
                )
                return [output.numpy() for output in outputs or ()]
        except tf.errors.OpError as error:
            raise ValueError(error.message) from None
