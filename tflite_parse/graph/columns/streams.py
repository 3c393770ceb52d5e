"""Streams: what the fused op's steps compute. schema/fused.md defines the steps."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import threading
import weakref
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from tflite_parse._values import Array
from tflite_parse.graph.columns.proof import require

INT64_RANGE = (-(2**63), 2**63 - 1)
INT32_RANGE = (-(2**31), 2**31 - 1)
# Those of the fused op.
_MOST_WIDTH = 2**28
_MOST_EVEN_LENGTH = 2**24 - 1

_numbers = itertools.count()
_streams: weakref.WeakValueDictionary[Hashable, Stream] = weakref.WeakValueDictionary()
_lock = threading.Lock()


@dataclasses.dataclass(eq=False)
class Rows:
    """How many items each record has. Streams line up only if they share one Rows object."""

    length: int = 0  # if it is the same for every record
    is_never_empty: bool = False
    is_local: bool = True  # as for a Stream
    mask: Stream | None = None  # whose true items these are
    unfilled: Rows | None = None  # whose empty lists gained an item
    origin: Stream | None = None  # or else the step that makes them

    @functools.cached_property
    def filled(self) -> Rows:
        return self if self.is_never_empty else Rows(0, True, self.is_local, unfilled=self)


@functools.cache
def even_rows(length: int) -> Rows:
    require(0 < length <= _MOST_EVEN_LENGTH)
    return Rows(length, is_never_empty=True)


ONE_EACH = even_rows(1)


@dataclasses.dataclass(eq=False, repr=False)
class Stream:
    """A list of items for each record, each item being `width` values. Equal ones are shared."""

    op: str
    inputs: tuple[Stream, ...]
    arguments: tuple[Any, ...]
    dtype: str  # "float32", "string", or "int64", which also holds smaller ints and bools
    rows: Rows
    width: int
    bounds: tuple[int, int]  # of ints, inclusive
    is_local: bool  # the fused op can compute it, from each record by itself
    has_new_text: bool
    number: int  # higher than its inputs'

    @functools.cached_property
    def kept(self) -> Rows:
        """The rows that this stream leaves as a mask."""
        return Rows(is_local=self.is_local, mask=self)

    def lies_within(self, low: int, high: int) -> bool:
        return low <= self.bounds[0] and self.bounds[1] <= high


def step(
    op: str,
    inputs: Sequence[Stream] = (),
    arguments: tuple[Any, ...] = (),
    *,
    dtype: str | None = None,
    rows: Rows | None = None,
    width: int | None = None,
    bounds: tuple[int, int] | None = None,
    has_own_rows: bool = False,
    is_local: bool = True,
    makes_text: bool = False,
) -> Stream:
    """The type, rows and width are the first input's, unless they are given."""
    key = op, *inputs, arguments, rows, width
    with _lock:
        if known := _streams.get(key):
            return known
        is_local = is_local and all(each.is_local for each in inputs)
        rows = Rows(is_local=is_local) if has_own_rows else rows or inputs[0].rows
        dtype, width = dtype or inputs[0].dtype, inputs[0].width if width is None else width
        require(0 < width <= _MOST_WIDTH)
        has_new_text = dtype == "string" and (makes_text or any(i.has_new_text for i in inputs))
        made = _streams[key] = Stream(
            *(op, tuple(inputs), arguments, dtype, rows, width, bounds or INT64_RANGE),
            *(is_local and rows.is_local, has_new_text, next(_numbers)),
        )
        if has_own_rows:
            rows.origin = made
        return made


class Literal:
    """A vector as a step's argument, which is equal to another with the same bits."""

    def __init__(self, values: Array) -> None:
        kind = values.dtype.kind
        self.dtype = "string" if kind == "O" else "float32" if kind == "f" else "int64"
        self.values = values.astype(object if kind == "O" else self.dtype).ravel()
        self._key = self.dtype, tuple(self.values) if kind == "O" else self.values.tobytes()

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Literal) and self._key == other._key

    @property
    def bounds(self) -> tuple[int, int] | None:
        is_int = self.dtype == "int64" and self.values.size
        return (int(self.values.min()), int(self.values.max())) if is_int else None


def constant(values: Any, rows: Rows, width: int | None = None) -> Stream:
    """Each item is `values`, repeated to `width`."""
    literal = Literal(np.asarray(values, object if isinstance(values, bytes) else None))
    width = width or literal.values.size
    first = Literal(literal.values[:1])
    if literal.values.size > 1 and Literal(first.values.repeat(literal.values.size)) == literal:
        literal = first
    require(width % literal.values.size == 0)
    return step(
        "constant",
        (),
        (literal,),
        dtype=literal.dtype,
        rows=rows,
        width=width,
        bounds=literal.bounds,
    )


def pattern_of(stream: Stream) -> Array | None:
    """The values that a constant repeats."""
    return stream.arguments[0].values if stream.op == "constant" else None


def item_of(stream: Stream) -> Array:
    """All of a constant's item."""
    require(stream.op == "constant")
    pattern = stream.arguments[0].values
    return np.tile(pattern, stream.width // pattern.size)


def scalar_of(stream: Stream) -> Any:
    """The one value that a constant has everywhere, or else None."""
    pattern = pattern_of(stream)
    return pattern[0] if pattern is not None and pattern.size == 1 else None


def is_zero(stream: Stream) -> bool:
    return stream.op == "constant" and stream.dtype != "string" and not item_of(stream).any()


def outside(op: str, rows: Rows, width: int = 1, *inputs: Stream) -> Stream:
    """Numbers that depend on the whole batch, which the rules follow but the op cannot compute.

    "record" is each item's record in the batch, "index" its place among all items, "padded index"
    its place once the lists are padded to the longest, and "distinct index" what UNIQUE gives it.
    """
    bounds = 0, INT32_RANGE[1]
    return step(op, inputs, dtype="int64", rows=rows, width=width, bounds=bounds, is_local=False)


def opaque(dtype: str, rows: Rows, width: int) -> Stream:
    """The result of a node of which only the shape is known."""
    return step("opaque", (), (object(),), dtype=dtype, rows=rows, width=width, is_local=False)
