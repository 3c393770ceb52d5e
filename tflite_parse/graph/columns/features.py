"""A parsing node's features as streams."""

from __future__ import annotations

import math

import numpy as np

from tflite_parse.graph.columns import sizes
from tflite_parse.graph.columns.lists import length
from tflite_parse.graph.columns.proof import require
from tflite_parse.graph.columns.rules.sparse import sparse_of
from tflite_parse.graph.columns.streams import ONE_EACH, Literal, Stream, constant, step
from tflite_parse.graph.columns.tensors import Form, Padded, Splits, Values
from tflite_parse.parsing.plans import Layout, Spec


def feature_stream(spec: Spec) -> Stream:
    named, width = (spec.key, spec.dtype.encode()), math.prod(spec.shape)
    if spec.layout == Layout.DENSE:
        default = Literal(np.empty(0) if spec.default is None else spec.default)
        return step(
            "dense", (), (*named, width, default), dtype=spec.dtype, rows=ONE_EACH, width=width
        )
    if spec.in_list:
        require(spec.layout == Layout.PADDED)
        op, arguments = "steps", (*named, width, int(spec.allow_missing))
    else:
        require(width == 1)
        op, arguments = "list", named  # type: ignore[assignment]
    return step(op, (), arguments, dtype=spec.dtype, width=width, has_own_rows=True)


def feature_forms(spec: Spec, stream: Stream) -> list[Form]:
    """Of the feature's outputs."""
    if spec.layout == Layout.DENSE:
        return [Values.of(stream, *spec.shape)]
    if spec.layout == Layout.SPARSE:
        return sparse_of(stream)
    if spec.layout == Layout.RAGGED:
        return [Values.of(stream), Splits(stream.rows)]
    zero = b"" if spec.dtype == "string" else np.zeros((), spec.dtype)
    padding = constant(zero if spec.default is None else spec.default, ONE_EACH, stream.width)
    padded = Padded(stream, padding, sizes.symbol("longest", stream.rows), spec.shape)
    return [padded, Values.of(length(stream.rows))] if spec.in_list else [padded]
