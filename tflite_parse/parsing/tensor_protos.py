"""Tensors that tf.io.serialize_tensor wrote."""

from __future__ import annotations

from typing import Any

from tflite_parse._native import TYPE_NUMBERS
from tflite_parse._native.formats import read_tensor_proto
from tflite_parse.parsing.batches import Record, as_batch
from tflite_parse.parsing.specs import dtype_name


def parse_tensor(serialized: Record, out_type: Any, name: str | None = None) -> Any:
    """One serialized TensorProto as an array, or as bytes if it is a scalar string.

    `out_type` is the type that it was written with. `name` is accepted as in tf.io, and unused.
    """
    dtype = dtype_name(out_type)
    if dtype not in TYPE_NUMBERS:
        raise TypeError(f"out_type must be one of {', '.join(TYPE_NUMBERS)}, not {dtype}")
    batch, single = as_batch(serialized)
    if not single:
        raise TypeError(f"expected one serialized tensor, found {type(serialized).__name__}")
    array = read_tensor_proto(batch[0], dtype)
    return array.item() if dtype == "string" and array.ndim == 0 else array
