"""Which outputs have a row for each record, and whether other records can affect that row.

It is worked out from the graph, node by node. A rule for each op says what follows for its outputs
from what is known of its inputs. An op with no rule may do anything.
"""

from __future__ import annotations

from typing import NamedTuple

from tflite_parse.graph.elements import ABSENT, Signature
from tflite_parse.graph.model_file import ModelFile
from tflite_parse.graph.reach import reached_nodes
from tflite_parse.graph.rows.facts import RULES, Fact, Kind
from tflite_parse.graph.rows.sizes import BATCH
from tflite_parse.graph.rows.walk import Walk


class Rows(NamedTuple):
    # The outputs whose first axis is the batch. If the graph does not show what that axis is, it is
    # expected to be the batch, and whoever relies on that must check its size.
    batched: frozenset[str]
    constant: frozenset[str]  # the outputs that are the same whatever the records
    # Whether it is proved that each other output is batched, and that each of its rows is what that
    # record would give alone.
    are_independent: bool


def _output_facts(
    file: ModelFile, signature: Signature, record_input: int, batch_size: int | None
) -> dict[str, Fact]:
    declared = file.tensor(signature.subgraph, record_input).shape
    trailing = (1,) * (len(declared) - 1)
    if batch_size == 1:  # then no axis can be told from the batch by its size
        records = Fact(Kind.MIXED, (1, *trailing))
    else:
        records = Fact(Kind.ROWS, (BATCH, *trailing))
    is_as_declared = bool(batch_size) or not declared or declared[0] < 0
    walk = Walk(file, signature.subgraph, batch_size, is_as_declared)
    facts = walk.run([(record_input, records)], signature.outputs.values())
    return dict(zip(signature.outputs, facts, strict=True))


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
    facts = _output_facts(file, signature, record_input, batch_size)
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
