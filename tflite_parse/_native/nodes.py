"""Asks a parsing op what its features are, without running a model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

from tflite_parse._native import TYPE_NUMBERS, ffi, lib, to_exception
from tflite_parse._native.plans import count_outputs, feature_fields
from tflite_parse._values import encode_text

MODEL_SCHEMA: str = ffi.string(lib.tp_model_schema).decode()  # schema/model.fbs


class Tensor(Protocol):
    @property
    def dtype(self) -> str: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def data(self) -> memoryview | None: ...


def is_parsing_op(name: str) -> bool:
    return bool(lib.tp_is_parsing_op(lib.tp_find_op(encode_text(name))))


def _view_input(tensor: Tensor, view: Any, owners: list[Any], error: Any) -> None:
    """A tensor that is not constant is read as an empty one."""
    shape = (0,) if tensor.data is None else tensor.shape
    dims, data = ffi.new("int[]", [len(shape), *shape]), ffi.from_buffer(tensor.data or b"")
    storage = ffi.gc(ffi.new("tp_Buffer *"), lib.tp_Buffer_release)
    owners += [dims, data, storage]
    lite = ffi.new("LiteTensor *", {"dims": ffi.cast("LiteInts *", dims), "data": data})
    lite.type, lite.bytes = TYPE_NUMBERS.get(tensor.dtype, 0), len(data)
    if not lib.tp_view_tensor(lite, True, storage, view, error):
        raise to_exception(error)


def read_node_features(
    name: str, options: bytes, inputs: Sequence[Tensor], outputs: Sequence[Tensor]
) -> list[tuple[dict[str, Any], tuple[int, ...]]]:
    """Each feature's fields, and its places among the outputs."""
    node, found = ffi.new("tp_Node *"), ffi.new("tp_NodeFeatures *")
    error, scratch = ffi.addressof(node, "error"), ffi.addressof(node, "scratch")
    views = ffi.new("tp_Tensor[]", len(inputs))
    owners: list[Any] = [ffi.new("int[]", tensor.shape) for tensor in outputs]
    declarations = ffi.new(
        "tp_Declaration[]",
        [
            (TYPE_NUMBERS.get(t.dtype, 0), len(t.shape), d)
            for t, d in zip(outputs, owners, strict=True)
        ],
    )
    for index, tensor in enumerate(inputs):
        _view_input(tensor, views + index, owners, error)
    node.op = lib.tp_find_op(encode_text(name))
    node.inputs, node.input_count = views, len(inputs)
    node.outputs, node.output_count = declarations, len(outputs)
    node.first_input_rank = len(inputs[0].shape) if inputs else 0
    try:
        span = ffi.from_buffer("uint8_t[]", options), len(options)
        if not (
            lib.tp_read_options(span, scratch, ffi.addressof(node, "options"), error)
            and lib.tp_Node_read_features(node, found)
        ):
            raise to_exception(error)
        features, first = [], 0
        for index in range(found.count):
            end = first + count_outputs(found.features + index)
            places = tuple(p for i in range(first, end) if (p := found.outputs[i]) < len(outputs))
            features.append((feature_fields(found.features[index]), places))
            first = end
        return features
    finally:
        lib.tp_Arena_clear(scratch)
