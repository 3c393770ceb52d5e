"""A model's outputs with one row for each record, which no other record affects."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from tflite_parse._native.frames import RecordBlock
from tflite_parse._native.litert import Outputs
from tflite_parse._values import Array
from tflite_parse.errors import ModelError, ParseError
from tflite_parse.runtime.model import Model
from tflite_parse.runtime.pieces import check_padding


def check_runs_by_record(model: Model) -> None:
    """Raises ModelError unless one record is all that the model needs to answer."""
    if names := list(model.program.other_inputs):
        raise model.file.error(f"besides records it takes {names}, which only Model can be given")
    check_padding(model.program)


def _as_rows(model: Model, outputs: Outputs, count: int) -> Outputs:
    for name, output in outputs.items():
        if name not in model.rows.batched:
            outputs[name] = np.repeat(output[np.newaxis], count, axis=0)
        elif output.shape[:1] != (count,):
            raise model.file.error(
                f"its output {name!r} has no row for each record: its shape is {output.shape}"
            )
    return outputs


def _joined(group: list[Outputs]) -> tuple[int, Outputs]:
    return len(group), {name: np.concatenate([rows[name] for rows in group]) for name in group[0]}


def _run_alone(model: Model, records: Iterable[bytes]) -> Iterator[tuple[int, Outputs]]:
    """Neighbours whose rows have the same shapes are yielded together, as that writes faster."""
    group: list[Outputs] = []
    for number, record in enumerate(records):
        try:
            rows = _as_rows(model, model([record]), 1)
        except (ModelError, ParseError) as error:
            if isinstance(error, ParseError):
                error.record = number
            if group:
                yield _joined(group)
            raise
        if group and any(rows[name].shape != first.shape for name, first in group[0].items()):
            yield _joined(group)
            group = []
        group.append(rows)
    if group:
        yield _joined(group)


def run_by_record(
    model: Model, records: Sequence[bytes] | RecordBlock
) -> Iterator[tuple[int, Outputs]]:
    """Yields counts of records, and their rows. An output with no batch axis is one whole row.

    Records run together only if the graph proves that to make no difference.
    """
    if model.rows.are_independent and len(records) > 1:
        try:
            rows = _as_rows(model, model(records), len(records))
        except ModelError:  # it names no record, so the loop below finds the first at fault
            pass
        else:
            yield len(records), rows
            return
    yield from _run_alone(model, records)


def _concatenate(pieces: list[Array]) -> Array:
    if len({piece.shape[1:] for piece in pieces}) == 1:
        return np.concatenate(pieces)
    rows = [row for piece in pieces for row in piece]
    return np.fromiter(rows, object, len(rows))


def rows_by_record(model: Model, records: Sequence[bytes]) -> Outputs:
    """An output whose shape differs between the records is an object array of their arrays."""
    check_runs_by_record(model)
    if not len(records):
        return {name: np.empty(0) for name in model.output_names}
    pieces = [rows for _, rows in run_by_record(model, records)]
    return {name: _concatenate([rows[name] for rows in pieces]) for name in model.output_names}
