"""Rules for a loop over time steps, as in a recurrent layer, and for the lists that it fills."""

from __future__ import annotations

from tflite_parse.graph.rows.facts import Fact, Kind, Step, UnprovableError, derive, rule
from tflite_parse.graph.rows.sizes import BATCH

_MOST_ROUNDS = 6
_EMPTY_LIST = Fact(Kind.FIXED, ())


def _as_rows(step: Step, start: Fact) -> Fact:
    """For one batch size, the converter writes a state of zeros as a constant."""
    values = start.constant
    if values is None or step.batch_size == 1 or values.shape[-2:-1] != (step.batch_size,):
        return start
    is_one_value = (values == values.flat[0]).all()
    return derive((*start.shape[:-2], BATCH, start.shape[-1])) if is_one_value else start


def _either(before: Fact, after: Fact) -> Fact:
    """What holds whichever of the two a tensor is."""
    if before.kind != after.kind or before.known_shape != after.known_shape:
        return Fact(Kind.FIXED if before.kind == after.kind == Kind.FIXED else Kind.MIXED)
    items = before.known_items if before.known_items == after.known_items else None
    return Fact(before.kind, before.known_shape, items)


@rule("WHILE")
def _loop(step: Step) -> list[Fact]:
    """Finds facts that the body keeps true. The records must not decide how often it runs."""
    types = [step.file.tensor(step.subgraph, index).dtype for index in step.node.inputs]
    facts = [_as_rows(step, start)._replace(constant=None) for start in step.inputs]
    for _ in range(_MOST_ROUNDS):
        after = step.call(step.option("body_subgraph_index"), facts)
        merged = [
            _either(new if dtype == "variant" and old == _EMPTY_LIST else old, new)
            for dtype, old, new in zip(types, facts, after, strict=True)
        ]
        if merged == facts:
            (goes_on,) = step.call(step.option("cond_subgraph_index"), facts)
            if goes_on.kind == Kind.FIXED:
                return facts
            break
        facts = merged
    raise UnprovableError


@rule("TensorListReserve")
def _new_list(step: Step) -> Fact:
    return derive((), *step.inputs)


@rule("TensorListSetItem")
def _set_item(step: Step) -> Fact:
    """A list is taken as its items, stacked."""
    items, place, item = step.inputs
    shape = (None, *item.shape)
    mixes = place.kind != Kind.FIXED or items.shape not in ((), shape)
    return derive(shape, items, item, mixes=mixes)


@rule("TensorListStack")
def _stack(step: Step) -> Fact:
    if step.inputs[0].kind != Kind.ROWS:
        raise UnprovableError
    return step.inputs[0]
