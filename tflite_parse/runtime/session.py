"""One interpreter, set up to run one signature on batches of records."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tflite_parse._native.kernels import as_tensor
from tflite_parse._native.litert import run_subgraph
from tflite_parse._values import Array
from tflite_parse.runtime.litert import FAILURES, Interpreter
from tflite_parse.runtime.program import Program
from tflite_parse.runtime.resolver import OpResolver


def read_inputs(program: Program, given: Mapping[str, Any]) -> dict[int, Array]:
    """The inputs other than records, by tensor."""
    wanted, tensor, subgraph = program.other_inputs, program.file.tensor, program.signature.subgraph
    if wanted.keys() != given.keys():
        raise TypeError(f"besides records the model takes {list(wanted)}, not {list(given)}")
    return {i: as_tensor(given[name], tensor(subgraph, i).dtype) for name, i in wanted.items()}


class Session:
    """Not thread-safe, and not reentrant. An exception at any point leaves it usable."""

    def __init__(self, program: Program, resolver: OpResolver, num_threads: int | None) -> None:
        self._program = program
        self.delegate = resolver.load_delegate()
        self._interpreter = Interpreter(program.file, self.delegate, num_threads)
        for subgraph, index, data in program.borrowed:
            self._interpreter.bind_constant(subgraph, index, data)
        self._call = self._interpreter.subgraph_call(program.signature, program.record_input)
        self._has_variables = program.has_variable_tensors
        self._allocated: dict[int, tuple[int, ...]] = {}  # the inputs' shapes
        self._ready_for: tuple[int, ...] | None = None  # records that need no `_prepare`

    def run(
        self, records: Any, shape: tuple[int, ...], given: Mapping[str, Any]
    ) -> dict[str, Array]:
        if shape != self._ready_for or given:
            self._prepare(shape, given)
        try:
            return run_subgraph(self._call, records)
        except FAILURES as error:
            self._ready_for, self._allocated = None, {}
            self._interpreter.explain(error)
            raise

    def _prepare(self, shape: tuple[int, ...], given: Mapping[str, Any]) -> None:
        program, subgraph = self._program, self._program.signature.subgraph
        shapes = {program.record_input: shape}
        others = read_inputs(program, given) if given or program.other_inputs else {}
        for index, value in others.items():
            shapes[index] = value.shape
        if shapes != self._allocated:
            self._ready_for, self._allocated = None, {}  # in case this is cut short
            self._interpreter.allocate(subgraph, shapes)
            self._allocated = shapes
        for index, value in others.items():
            self._interpreter.set_input(subgraph, index, value)
        if self._has_variables:
            self.delegate.reset_variables()
        elif not others:
            self._ready_for = shape
