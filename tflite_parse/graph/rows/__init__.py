"""Which outputs have a row for each record, and whether other records can affect that row.

It is worked out from the graph, node by node. A rule for each op says what follows for its outputs
from what is known of its inputs. An op with no rule may do anything.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from tflite_parse.graph.elements import ABSENT, Node, Signature, Tensor
from tflite_parse.graph.model_file import ModelFile
from tflite_parse.graph.reach import reached_nodes
from tflite_parse.graph.rows import arithmetic, features, shapes, slices  # noqa: F401 (their rules)
from tflite_parse.graph.rows.facts import RULES, Fact, Kind, Step
from tflite_parse.graph.rows.sizes import BATCH, VARYING, Shape

_INDEX_TYPES = ("int32", "int64")
_MOST_ITEMS = 32  # of a shape, and of the integers whose values are followed


class Rows(NamedTuple):
    # The outputs whose first axis is the batch. If the graph does not show what that axis is, it is
    # expected to be the batch, and whoever relies on that must check its size.
    batched: frozenset[str]
    constant: frozenset[str]  # the outputs that are the same whatever the records
    # Whether it is proved that each other output is batched, and that each of its rows is what that
    # record would give alone.
    are_independent: bool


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


class _Walk:
    def __init__(self, file: ModelFile, subgraph: int, batch_size: int | None) -> None:
        self._file, self._subgraph, self._batch_size = file, subgraph, batch_size
        self._facts = {ABSENT: Fact(Kind.FIXED, ())}
        self._trusts_declared = True

    def fact(self, index: int) -> Fact:
        if index not in self._facts:
            tensor = self._file.tensor(self._subgraph, index)
            self._facts[index] = _settle_items(_given(tensor), tensor)
        return self._facts[index]

    def run(self, record_input: int) -> None:
        declared = self._file.tensor(self._subgraph, record_input).shape
        # The shapes that were declared for one batch size are not those of another.
        self._trusts_declared = bool(self._batch_size) or not declared or declared[0] < 0
        trailing = (1,) * (len(declared) - 1)
        if self._batch_size == 1:  # then no axis can be told from the batch by its size
            self._facts[record_input] = Fact(Kind.MIXED, (1, *trailing))
        else:
            self._facts[record_input] = Fact(Kind.ROWS, (BATCH, *trailing))
        for node in self._file.subgraphs[self._subgraph].nodes:
            for index, fact in zip(node.outputs, self._follow(node), strict=True):
                tensor = self._file.tensor(self._subgraph, index)
                self._facts[index] = _settle_items(self._with_declared(fact, tensor), tensor)

    def _follow(self, node: Node) -> Sequence[Fact]:
        inputs, count = list(map(self.fact, node.inputs)), len(node.outputs)
        if node.op not in RULES:
            return self._unknown(node, inputs)
        try:
            found = RULES[node.op](Step(self._file, self._subgraph, node, inputs, self._batch_size))
        except (ValueError, IndexError):  # a fact is not known, or the node is malformed
            found = self._unknown(node, inputs)
        facts = [found] * count if isinstance(found, Fact) else found
        if len(facts) != count:
            return self._unknown(node, inputs)
        if all(each.kind == Kind.FIXED for each in inputs):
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


def _may_keep_state(file: ModelFile, subgraph: int) -> bool:
    """Whether a call hands a variable or a table to an op that is not known to only read it."""
    return any(
        file.tensor(place, index).dtype == "resource"
        for place, node in reached_nodes(file, subgraph, with_setup=False)
        if node.op not in RULES and not node.called_subgraphs
        for index in node.inputs
        if index != ABSENT
    )


def find_rows(
    file: ModelFile, signature: Signature, record_input: int, batch_size: int | None = None
) -> Rows:
    """For any number of records, or for a graph that is only ever run on `batch_size` of them."""
    walk = _Walk(file, signature.subgraph, batch_size)
    walk.run(record_input)
    facts = {name: walk.fact(index) for name, index in signature.outputs.items()}
    fixed = frozenset(name for name, fact in facts.items() if fact.kind == Kind.FIXED)
    leads = {
        name: (None,) if fact.known_shape is None else fact.shape[:1]
        for name, fact in facts.items()
        if name not in fixed
    }
    batched = frozenset(
        name for name, lead in leads.items() if lead in ((BATCH,), (None,), (batch_size,))
    )
    if _may_keep_state(file, signature.subgraph):
        return Rows(batched, frozenset(), are_independent=False)
    is_proved = all(facts[n].kind == Kind.ROWS and lead == (BATCH,) for n, lead in leads.items())
    return Rows(batched, fixed, is_proved)
