"""A model's outputs with one row for each record, which no other record affects."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from tflite_parse._native.frames import RecordBlock
from tflite_parse._native.litert import Outputs
from tflite_parse._values import Array
from tflite_parse.errors import ModelError, ParseError
from tflite_parse.records.outputs import RowPieces
from tflite_parse.runtime.model import Model
from tflite_parse.runtime.pieces import check_padding


def check_runs_by_record(model: Model) -> None:
    """Raises ModelError unless one record is all that the model needs to answer."""
    if names := list(model.program.other_inputs):
        raise model.file.error(f"besides records it takes {names}, which only Model can be given")
    check_padding(model.program)


def _as_rows(model: Model, outputs: Outputs, count: int) -> Outputs:
    batched = model.rows.batched
    for name, output in outputs.items():
        if name not in batched:
            outputs[name] = output[np.newaxis].repeat(count, axis=0)
        elif output.shape[:1] != (count,):
            raise model.file.error(
                f"its output {name!r} has no row for each record: its shape is {output.shape}"
            )
    return outputs


def _joined(results: list[Outputs]) -> tuple[int, RowPieces]:
    rows = {name: [outputs[name] for outputs in results] for name in results[0]}
    for name, pieces in rows.items():
        if len({piece.shape for piece in pieces}) == 1:
            rows[name] = [np.concatenate(pieces)]
    return len(results), rows


def _run_alone(model: Model, records: Iterable[bytes]) -> Iterator[tuple[int, RowPieces]]:
    """An error comes after the rows of the records before it."""
    results: list[Outputs] = []
    failure = None
    try:
        for record in records:
            results.append(_as_rows(model, model([record]), 1))
    except (ModelError, ParseError) as error:
        failure = error
    if results:
        yield _joined(results)
    if isinstance(failure, ParseError):
        failure.record = len(results)
    if failure:
        raise failure


def run_by_record(
    model: Model, records: Sequence[bytes] | RecordBlock
) -> Iterator[tuple[int, RowPieces]]:
    """Yields counts of records, and their rows. An output with no batch axis is one whole row.

    Records run together only if the graph proves that to make no difference.
    """
    if model.rows.are_independent and len(records) > 1:
        try:
            outputs = _as_rows(model, model(records), len(records))
        except (ModelError, ParseError):  # running them alone finds the first at fault
            pass
        else:
            yield len(records), {name: [output] for name, output in outputs.items()}
            return
    yield from _run_alone(model, records)


def _as_array(pieces: list[Array]) -> Array:
    if len(pieces) == 1:
        return pieces[0]
    return np.fromiter((row for piece in pieces for row in piece), object)


def rows_by_record(model: Model, records: Sequence[bytes]) -> Outputs:
    """An output whose shape differs between the records is an object array of their arrays."""
    check_runs_by_record(model)
    if not len(records):
        return {name: np.empty(0) for name in model.output_names}
    ((_, rows),) = run_by_record(model, records)
    return {name: _as_array(pieces) for name, pieces in rows.items()}
