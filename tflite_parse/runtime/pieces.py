"""Running any number of records on a model that was converted for one record, or one batch size."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from tflite_parse._values import Array
from tflite_parse.errors import ModelError, ParseError
from tflite_parse.runtime.program import Program
from tflite_parse.runtime.session import Session


def refusal(program: Program, problem: str) -> ModelError:
    size = "one record" if program.takes_one else f"batches of exactly {program.fixed_size}"
    return program.file.error(f"it was converted for {size}, and {problem}")


def check_padding(program: Program) -> None:
    """Raises unless a short batch can be filled up with other records, to no effect."""
    if (program.fixed_size or 1) > 1 and not program.rows.are_independent:
        raise refusal(program, "the graph does not show that a record's outputs are its own")


def _check_inputs(program: Program, inputs: Mapping[str, Any]) -> None:
    """Every piece gets the same, so none may hold a value for each record."""
    for name, index in program.other_inputs.items():
        declared = program.file.tensor(program.signature.subgraph, index).shape
        if name in inputs and -1 not in declared and np.shape(inputs[name]) != declared:
            raise refusal(program, f"its input {name!r} must have the shape {declared}")


def _join(program: Program, name: str, arrays: list[Array], count: int) -> Array:
    if name in program.rows.constant:
        return arrays[0]
    if program.takes_one:
        arrays = [array[np.newaxis] for array in arrays]
    if name not in program.rows.batched or arrays[0].shape[:1] != (program.fixed_size or 1,):
        raise refusal(program, f"its output {name!r} has no row for each record")
    if len({array.shape for array in arrays}) > 1:
        raise refusal(program, f"the shape of {name!r} differs between these records")
    return np.concatenate(arrays)[:count]


def run_in_pieces(
    program: Program, session: Session, records: list[bytes], inputs: Mapping[str, Any]
) -> dict[str, Array]:
    if not records:
        raise refusal(program, "the batch is empty")
    check_padding(program)
    if not program.takes_one:
        _check_inputs(program, inputs)
    size = program.fixed_size or 1
    shape = () if program.takes_one else (size, *program.trailing_ones)
    pieces = []
    for start in range(0, len(records), size):
        piece = records[start : start + size]
        try:
            pieces.append(session.run(piece + piece[-1:] * (size - len(piece)), shape, inputs))
        except ParseError as error:
            error.record = start + min(error.record or 0, len(piece) - 1)
            raise
    return {
        name: _join(program, name, [piece[name] for piece in pieces], len(records))
        for name in program.signature.outputs
    }
