"""Ops that work on each value by itself, with broadcasting."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tflite_parse._values import Array
from tflite_parse.graph.columns import arithmetic, embeddings, layout, sizes
from tflite_parse.graph.columns.proof import require
from tflite_parse.graph.columns.site import Site, rule
from tflite_parse.graph.columns.sizes import BATCH
from tflite_parse.graph.columns.streams import (
    ONE_EACH,
    Rows,
    Stream,
    constant,
)
from tflite_parse.graph.columns.tensors import (
    Dims,
    Known,
    Padded,
    Values,
    integers,
)

Operand = Values | Padded | Known | Dims

_BINARY = {
    "ADD": "add",
    "SUB": "subtract",
    "MUL": "multiply",
    "DIV": "divide",
    "FLOOR_DIV": "floor_div",
    "FloorDiv": "floor_div",
    "FLOOR_MOD": "floor_mod",
    "MINIMUM": "minimum",
    "MAXIMUM": "maximum",
    "LOGICAL_AND": "minimum",
    "LOGICAL_OR": "maximum",
    "LESS": "less",
    "LESS_EQUAL": "less_equal",
    "EQUAL": "equal",
    "NOT_EQUAL": "not_equal",
}
_MIRRORED = {"GREATER": "less", "GREATER_EQUAL": "less_equal"}
_UNARY: dict[str, Callable[[Stream], Stream]] = {
    **{
        op.upper(): functools.partial(arithmetic.unary, op)
        for op in ["abs", "exp", "floor", "log", "sqrt"]
    },
    "LOGICAL_NOT": lambda stream: arithmetic.with_scalar("equal", stream, 0),
    "NEG": lambda stream: arithmetic.with_scalar("multiply", stream, -1),
    "RELU": lambda stream: arithmetic.with_scalar("maximum", stream, 0),
    "SQUARE": lambda stream: arithmetic.binary("multiply", stream, stream),
    "CAST": lambda stream: stream,
    "DEQUANTIZE": lambda stream: stream,  # of gathered rows, which are floats already
    "Identity": lambda stream: stream,
}
_ACTIVATIONS = {0: "CAST", 1: "RELU"}  # by the number of one that is fused into an op


def _constant_array(operand: Known | Dims) -> Array:
    return (
        operand.array
        if isinstance(operand, Known)
        else np.array(integers(operand)).reshape(operand.array.shape)
    )


def _inner_shape(operand: Operand, rank: int, leading: int) -> tuple[int, ...]:
    """Its dimensions after the first `leading` of a result of that rank."""
    if isinstance(operand, Values | Padded):
        require(len(operand.shape) == rank)
    shape = (1,) * (rank - len(operand.shape)) + tuple(operand.shape)
    require(isinstance(operand, Values | Padded) or set(shape[:leading]) == {1})
    return tuple(map(sizes.static, shape[leading:]))


def _broadcast(
    operands: Sequence[Operand], leading: int, rows: Rows, items: Callable[[Any], Stream]
) -> tuple[list[Stream], tuple[int, ...]]:
    """The operands as streams of one width. `items` gives those of one that is no constant."""
    rank = max(len(operand.shape) for operand in operands)
    shapes = [_inner_shape(operand, rank, leading) for operand in operands]
    inner, streams = np.broadcast_shapes(*shapes), []
    for operand, shape in zip(operands, shapes, strict=True):
        is_constant = isinstance(operand, Known | Dims)
        stream = constant(_constant_array(operand), rows) if is_constant else items(operand)  # type: ignore[arg-type]
        streams.append(layout.expand(stream, shape, inner))
    return streams, inner


def _map_padded(
    function: Callable[..., Stream], operands: Sequence[Operand], like: Padded
) -> Padded:
    def items(operand: Values | Padded) -> Stream:
        if isinstance(operand, Padded):
            require(operand.shape[:2] == like.shape[:2] and operand.stream.rows is like.stream.rows)
            return operand.stream
        require(operand.shape[:2] == (BATCH, 1))
        return layout.spread(operand.stream, like.stream.rows)

    def padding(operand: Values | Padded) -> Stream:
        return operand.padding if isinstance(operand, Padded) else operand.stream

    require(not like.is_flat)
    streams, inner = _broadcast(operands, 2, like.stream.rows, items)
    paddings, _ = _broadcast(operands, 2, ONE_EACH, padding)
    return Padded(function(*streams), function(*paddings), like.length, inner)


def map_values(at: Site, function: Callable[..., Stream], *operands: Operand) -> Values | Padded:
    """Applies a function of streams to each value, and gives the result the output's type."""

    def typed(*streams: Stream) -> Stream:
        return arithmetic.cast(function(*streams), at.dtype)

    if padded := [operand for operand in operands if isinstance(operand, Padded)]:
        return _map_padded(typed, operands, padded[0])
    like, *_ = [operand for operand in operands if isinstance(operand, Values)]

    def items(operand: Values) -> Stream:
        if operand.first == like.first:
            return operand.stream
        require(not like.in_order.rows.length and not operand.in_order.rows.length)
        return at.aligned(operand.stream, like.stream.rows)

    streams, inner = _broadcast(operands, 1, like.stream.rows, items)
    return Values(typed(*streams), like.first, inner)


@rule(*_BINARY, *_MIRRORED)
def binary(at: Site, a: Operand, b: Operand) -> Values | Padded:
    activation = _UNARY[_ACTIVATIONS[at.option("fused_activation_function")]]

    def function(x: Stream, y: Stream) -> Stream:
        if at.op in _MIRRORED:
            return arithmetic.binary(_MIRRORED[at.op], y, x)
        mean = embeddings.as_ragged_mean(x, y) if at.op == "DIV" else None
        return activation(
            arithmetic.cast(mean or arithmetic.binary(_BINARY[at.op], x, y), at.dtype)
        )

    return map_values(at, function, a, b)


@rule(*_UNARY)
def unary(at: Site, tensor: Values | Padded) -> Values | Padded:
    return map_values(at, _UNARY[at.op], tensor)


@rule("ADD_N")
def add_all(at: Site, *terms: Values) -> Values | Padded:
    require(len({term.shape for term in terms}) == 1)
    add = functools.partial(arithmetic.binary, "add")
    return map_values(at, lambda *streams: functools.reduce(add, streams), *terms)


def _select(condition: Stream, chosen: Stream, other: Stream) -> Stream:
    bag = embeddings.without_filling(condition, chosen, other)
    return bag or arithmetic.select(condition, chosen, other)


@rule("SELECT_V2", "SelectV2")
def select(at: Site, condition: Operand, chosen: Operand, other: Operand) -> Values | Padded:
    return map_values(at, _select, condition, chosen, other)


@rule("SELECT")
def select_rows(at: Site, condition: Values, chosen: Values, other: Values) -> Values | Padded:
    """Its condition is of the same shape, or has one flag a row."""
    require(chosen.shape == other.shape)
    require(condition.shape == chosen.shape or condition.shape[1:] in ((), (1,)))
    require(condition.first == chosen.first)
    if condition.shape != chosen.shape:
        condition = condition._replace(inner=(1,) * len(chosen.inner))
    return map_values(at, _select, condition, chosen, other)
