"""Writes streams as the fused op's options and inputs; schema/fused.md defines the form."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from flatbuffers import flexbuffers

from tflite_parse.graph.columns.lists import carrier
from tflite_parse.graph.columns.streams import Literal, Rows, Stream
from tflite_parse.graph.columns.tensors import Known
from tflite_parse.graph.elements import Tensor

VERSION = 1
MOST_STEPS = 65536
_INPUTS_LAST = ("cross", "join")  # as they take any number


def _used_rows(stream: Stream) -> list[Rows]:
    """Those that a step is told of, as it has no input that brings them."""
    named = [each for each in stream.arguments if isinstance(each, Rows)]
    return [stream.rows] if stream.op == "constant" else named


class Program:
    def __init__(self, roots: Iterable[Stream]) -> None:
        self.steps: list[list[Any]] = []
        self.constants: list[Tensor] = []  # the node's inputs after the records
        self._step_numbers: dict[Stream, int] = {}
        self._row_makers: dict[Rows, int] = {}
        self._input_numbers: dict[Known, int] = {}
        for root in roots:
            self._add_with_inputs(root)

    def _missing(self, stream: Stream) -> list[Stream]:
        inputs = [each for each in stream.inputs if each not in self._step_numbers]
        unmade = [r for r in _used_rows(stream) if not r.length and r not in self._row_makers]
        return inputs or list(map(carrier, unmade))

    def _add_with_inputs(self, root: Stream) -> None:
        pending = [root]
        while pending:
            if pending[-1] in self._step_numbers:
                pending.pop()
            elif missing := self._missing(pending[-1]):
                pending += reversed(missing)
            else:
                self._add(pending.pop())

    def _argument(self, value: Any) -> Any:
        if isinstance(value, Rows):
            return -value.length or self._row_makers[value]
        if isinstance(value, frozenset):
            return {name: list(each) if isinstance(each, tuple) else each for name, each in value}
        if isinstance(value, Known):
            if self._input_numbers.setdefault(value, len(self.constants) + 1) > len(self.constants):
                self.constants.append(value.tensor)
            return self._input_numbers[value]
        return value.values.tolist() if isinstance(value, Literal) else value

    def _add(self, stream: Stream) -> None:
        inputs, arguments = [self._step_numbers[each] for each in stream.inputs], stream.arguments
        if stream.op == "constant":
            arguments = stream.rows, arguments[0], stream.width // arguments[0].values.size
        written = list(map(self._argument, arguments))
        self._step_numbers[stream] = len(self.steps)
        self._row_makers.setdefault(stream.rows, len(self.steps))
        self.steps.append(
            [stream.op, *(written + inputs if stream.op in _INPUTS_LAST else inputs + written)]
        )

    def options(
        self, outputs: Sequence[Stream], reads_sequences: bool, needs_records: bool
    ) -> bytes:
        stored = {
            "version": VERSION,
            "reads_sequences": reads_sequences,
            "needs_records": needs_records,
            "steps": self.steps,
            "outputs": [self._step_numbers[stream] for stream in outputs],
        }
        return bytes(flexbuffers.Dumps(stored))
