"""Applies the rules to a subgraph's nodes, in order."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from tflite_parse.graph.elements import ABSENT, Node, Tensor
from tflite_parse.graph.model_file import ModelFile
from tflite_parse.graph.rows import arithmetic, features, lists, loops, shapes, slices  # noqa: F401
from tflite_parse.graph.rows.facts import RULES, Fact, Kind, Step, UnprovableError
from tflite_parse.graph.rows.sizes import VARYING, Shape

_INDEX_TYPES = ("int32", "int64")
_MOST_ITEMS = 32  # of a shape, and of the integers whose values are followed
_MOST_FOLLOWED_CALLS = 200  # of subgraphs, so that no file can make the walk slow


def _declared_shape(tensor: Tensor) -> Shape | None:
    if not (tensor.shape or tensor.has_rank or tensor.data):
        return None
    return tuple(size if size >= 0 else None for size in tensor.shape)


def _given(tensor: Tensor) -> Fact:
    """A constant, a variable at the start of a call, or an input other than the records."""
    fact = Fact(Kind.FIXED, _declared_shape(tensor))
    if tensor.dtype == "string" or (values := tensor.to_array()) is None:
        return fact
    is_followed = tensor.dtype in _INDEX_TYPES and values.size <= _MOST_ITEMS
    items = tuple(values.ravel().tolist()) if is_followed else None
    return fact._replace(known_items=items, constant=values if values.ndim else None)


def _settle_items(fact: Fact, tensor: Tensor) -> Fact:
    """A few integers have their items listed even if unknown, and are fixed if all are known."""
    shape, items = fact.known_shape, fact.known_items
    numbers = [size for size in shape or () if isinstance(size, int)]
    if shape is None or len(numbers) < len(shape) or tensor.dtype not in _INDEX_TYPES:
        return fact._replace(known_items=None)
    if not 0 <= (count := math.prod(numbers)) <= _MOST_ITEMS:
        return fact._replace(known_items=None)
    if items is None or len(items) != count:
        return fact._replace(known_items=(None,) * count)
    is_known = all(isinstance(item, int) for item in items)
    return fact._replace(kind=Kind.FIXED) if is_known else fact


class Walk:
    """The shapes that were declared for one batch size cannot be trusted for another."""

    def __init__(
        self, file: ModelFile, subgraph: int, batch_size: int | None, trusts_declared: bool
    ) -> None:
        self._file, self._subgraph, self._batch_size = file, subgraph, batch_size
        self._trusts_declared = trusts_declared
        self._facts = {ABSENT: Fact(Kind.FIXED, ())}
        self._calls_left = _MOST_FOLLOWED_CALLS

    def run(self, inputs: Iterable[tuple[int, Fact]], outputs: Iterable[int]) -> list[Fact]:
        for index, fact in inputs:
            self._learn(index, fact)
        for node in self._file.subgraphs[self._subgraph].nodes:
            for index, fact in zip(node.outputs, self._follow(node), strict=True):
                self._learn(index, fact)
        return list(map(self._fact, outputs))

    def _learn(self, index: int, fact: Fact) -> None:
        tensor = self._file.tensor(self._subgraph, index)
        self._facts[index] = _settle_items(self._with_declared(fact, tensor), tensor)

    def _fact(self, index: int) -> Fact:
        if index not in self._facts:
            tensor = self._file.tensor(self._subgraph, index)
            self._facts[index] = _settle_items(_given(tensor), tensor)
        return self._facts[index]

    def _call(self, subgraph: int, inputs: Sequence[Fact]) -> list[Fact]:
        if not self._calls_left:
            raise UnprovableError
        self._calls_left -= 1
        graph = self._file.subgraphs[subgraph]
        walk = Walk(self._file, subgraph, self._batch_size, self._trusts_declared)
        walk._calls_left = 0  # a loop within a loop is not followed
        return walk.run(zip(graph.inputs, inputs, strict=True), graph.outputs)

    def _follow(self, node: Node) -> Sequence[Fact]:
        inputs, count = list(map(self._fact, node.inputs)), len(node.outputs)
        if node.op not in RULES:
            return self._unknown(node, inputs)
        step = Step(self._file, self._subgraph, node, inputs, self._batch_size, self._call)
        try:
            found = RULES[node.op](step)
        except (ValueError, IndexError):  # a fact is not known, or the node is malformed
            found = self._unknown(node, inputs)
        facts = [found] * count if isinstance(found, Fact) else found
        if len(facts) != count:
            return self._unknown(node, inputs)
        if not node.called_subgraphs and all(each.kind == Kind.FIXED for each in inputs):
            return [fact._replace(kind=Kind.FIXED) for fact in facts]
        return facts

    def _unknown(self, node: Node, inputs: Sequence[Fact]) -> list[Fact]:
        """All that is kept is that lists of values tend to lead to more of them."""
        takes_lists = any((each.known_shape or ())[:1] == (VARYING,) for each in inputs[:1])
        facts = []
        for index in node.outputs:
            declared = _declared_shape(self._file.tensor(self._subgraph, index)) or ()
            is_list = takes_lists and declared[:1] == (None,)
            facts.append(Fact(Kind.MIXED, (VARYING, *declared[1:]) if is_list else None))
        return facts

    def _with_declared(self, fact: Fact, tensor: Tensor) -> Fact:
        shape = fact.known_shape
        declared = _declared_shape(tensor) if self._trusts_declared else None
        if shape is None or len(shape) > _MOST_ITEMS:
            kind = Kind.FIXED if fact.kind == Kind.FIXED else Kind.MIXED
            return Fact(kind, declared if len(declared or ()) <= _MOST_ITEMS else None)
        if declared is None or len(declared) != len(shape):
            return fact
        pairs = zip(shape, declared, strict=True)
        return fact._replace(known_shape=tuple(new if old is None else old for old, new in pairs))
