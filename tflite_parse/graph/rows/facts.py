"""What is known of a tensor, and how a rule states it for a node's outputs."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from tflite_parse._values import Array
from tflite_parse.graph.elements import Node
from tflite_parse.graph.model_file import ModelFile
from tflite_parse.graph.rows.sizes import VARYING, Batch, Shape, batch_axes


class UnprovableError(ValueError):
    """A rule needs a fact that is not known."""


class Kind(enum.IntEnum):
    FIXED = enum.auto()  # the same for any records, and any number of them
    # One axis is a multiple of the batch, and each record alone decides its own stretch of it.
    # The other sizes are the same for any records.
    ROWS = enum.auto()
    MIXED = enum.auto()  # anything else, or not proved


class Fact(NamedTuple):
    kind: Kind
    known_shape: Shape | None = None  # None if not even the rank is known
    known_items: Shape | None = None  # the contents of a few integers, such as a shape
    constant: Array | None = None

    @property
    def shape(self) -> Shape:
        if self.known_shape is None:
            raise UnprovableError
        return self.known_shape

    @property
    def items(self) -> Shape:
        if self.known_items is None:
            raise UnprovableError
        return self.known_items

    @property
    def numbers(self) -> list[int]:
        numbers = [item for item in self.items if isinstance(item, int)]
        if len(numbers) < len(self.items):
            raise UnprovableError
        return numbers

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_uniform(self) -> bool:
        """Whether it is a constant that is the same all along its first axis."""
        return self.constant is not None and bool((self.constant == self.constant[:1]).all())


def derive(shape: Iterable[Any], *sources: Fact, mixes: bool = False) -> Fact:
    """The result of an op on the contents of `sources`.

    Unless it `mixes` them, the op treats each place along a batch axis apart, and alike.
    """
    sizes = tuple(shape)
    batches = [size for size in sizes if isinstance(size, Batch)]
    kind = max((source.kind for source in sources), default=Kind.FIXED)
    if mixes or VARYING in sizes or len(batches) > 1 or any(size.extra for size in batches):
        return Fact(Kind.MIXED, sizes)
    if batches:
        return Fact(max(kind, Kind.ROWS), sizes)
    return Fact(Kind.FIXED if kind == Kind.FIXED else Kind.MIXED, sizes)


def derive_along(shape: Iterable[Any], source: Fact, axes: Iterable[int]) -> Fact:
    """The result of an op that combines or moves the values of `source` along these axes."""
    return derive(shape, source, mixes=not set(batch_axes(source.shape)).isdisjoint(axes))


class Step(NamedTuple):
    """A node, with what is known of its inputs."""

    file: ModelFile
    subgraph: int
    node: Node
    inputs: list[Fact]
    batch_size: int | None  # if the graph is only ever run on this many records
    call: Callable[[int, Sequence[Fact]], list[Fact]]  # from a subgraph's inputs, its outputs

    def option(self, name: str) -> Any:
        return self.node.builtin_options.get(name, 0)


def to_axis(number: int, rank: int) -> int:
    """Counts a negative axis from the end. Raises IndexError if there is no such axis."""
    return range(rank)[number]


Rule: TypeAlias = Callable[[Step], Fact | Sequence[Fact]]
RULES: dict[str, Rule] = {}


def rule(ops: str) -> Callable[[Rule], Rule]:
    """Registers a rule for the ops named in `ops`. One Fact stands for each of its outputs."""

    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(ops.split(), function))
        return function

    return register
