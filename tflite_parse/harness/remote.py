"""Running a model on another device, through tflite-parse-runner."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np

from tflite_parse._native import TYPE_NAMES, lib
from tflite_parse._native.frames import copy_records
from tflite_parse._native.litert import C_OP_NAMES, NodeTimes
from tflite_parse._values import Array, decode_text
from tflite_parse.errors import MissingOpsError, ParseError, printable
from tflite_parse.graph.elements import Tensor
from tflite_parse.graph.model_file import ModelFile, ModelSource
from tflite_parse.graph.optimizer import optimize
from tflite_parse.graph.resources import check_filled
from tflite_parse.harness.channel import Channel, Reply, RunnerError, blob, words
from tflite_parse.harness.timing import Timing
from tflite_parse.parsing.batches import Records
from tflite_parse.runtime.model import Model
from tflite_parse.runtime.program import Program

_LOAD, _RUN, _TIME = 1, 2, 3
_DONE = 0


class Device(NamedTuple):
    command: str
    timeout: float = 60


def _encode_input(records: Any, shape: tuple[int, ...]) -> bytes:
    packed = Tensor.constant("", np.array(copy_records(records), object)).data
    assert packed is not None
    return words(len(shape), *shape) + blob(packed)


def _decode_output(reply: Reply) -> Array:
    dtype = TYPE_NAMES.get(reply.word(), "")
    shape, data = tuple(reply.word() for _ in range(reply.word())), reply.blob()
    if dtype == "string" and 0 in shape:  # of which LiteRT may write nothing
        return np.empty(shape, object)
    if (values := Tensor("", dtype, shape, data).to_array()) is None:
        raise RunnerError(f"the runner sent an output that is no {dtype} array of shape {shape}")
    return values.copy()


def _decode_node_times(reply: Reply) -> list[NodeTimes]:
    nodes = []
    while reply.rest:
        op, counts = decode_text(bytes(reply.blob())), (reply.word(), reply.word(), reply.word())
        nodes.append(NodeTimes(printable(op), *counts, reply.double(), reply.double()))
    return nodes[::-1]


class _RemoteSession:
    """Stands in for a Session. `file` must be fit for CompiledModel."""

    def __init__(self, file: ModelFile, key: str | None, threads: int, device: Device) -> None:
        self._file, signature = file, file.signature(key)
        outputs = file.subgraphs[signature.subgraph].outputs
        self._places = {name: outputs.index(index) for name, index in signature.outputs.items()}
        self.sent: list[bytes] | None = None  # if a list, each input is added to it
        self.channel = Channel(*device)
        numbers = words(file.signatures.index(signature), signature.subgraph, threads)
        if self.channel.exchange(_LOAD, numbers + blob(file.content)).kind != _DONE:
            raise file.error(f"the device cannot load it{self.channel.last_words()}")

    def _ask(self, kind: int, body: bytes, extra_seconds: float = 0) -> Reply:
        reply = self.channel.exchange(kind, body, extra_seconds)
        if reply.kind != _DONE:
            self._fail(reply)
        return reply

    def _fail(self, reply: Reply) -> NoReturn:
        status, record, has_key = reply.word(), reply.word(), reply.word()
        key, message = (decode_text(bytes(reply.blob())) for _ in range(2))
        if status == lib.TP_BAD_RECORD:
            raise ParseError(
                printable(message), record if record >= 0 else None, key if has_key else None
            )
        message = printable(" ".join(message.split()))
        if status == lib.TP_NO_MEMORY:
            raise MemoryError(f"on the device: {message}")
        raise self._file.error(message or f"the device failed to run it{self.channel.last_words()}")

    def run(
        self, records: Any, shape: tuple[int, ...], given: Mapping[str, Any]
    ) -> dict[str, Array]:
        if 0 in shape:
            raise ValueError("CompiledModel takes no empty batch")
        request = _encode_input(records, shape)
        if self.sent is not None:
            self.sent.append(request)
        reply, outputs = self._ask(_RUN, request), []
        while reply.rest:
            outputs.append(_decode_output(reply))
        return {name: outputs[place] for name, place in self._places.items()}

    def time_calls(self, calls: list[list[bytes]], seconds: float, times_nodes: bool) -> Timing:
        encoded = b"".join(words(len(inputs)) + b"".join(inputs) for inputs in calls)
        reply = self._ask(_TIME, words(round(1e6 * seconds), times_nodes) + encoded, seconds)
        latencies, peak_memory = np.frombuffer(reply.blob(), "<f8"), reply.word()
        return Timing(latencies, _decode_node_times(reply), peak_memory)


class RemoteModel(Model):
    """A Model whose graph runs on a device. Batches are cut up and joined here, as for any."""

    _session: Any

    def __init__(self, model: ModelSource | ModelFile, device: Device, **options: Any) -> None:
        self._device = device
        super().__init__(model, optimize=False, **options)  # its session optimizes for the device

    def time_calls(self, batches: Sequence[Records], seconds: float, times_nodes: bool) -> Timing:
        """The device cycles through the batches by itself, on its own clock."""
        calls: list[list[bytes]] = []
        try:
            for batch in batches:
                calls.append([])
                self._session.sent = calls[-1]
                self(batch)
        finally:
            self._session.sent = None
        timing: Timing = self._session.time_calls(calls, seconds, times_nodes)
        return timing

    def _check(self, program: Program) -> None:
        """Any custom op that this host does not know either may be one of the device's LiteRT."""
        file, names = program.file, {node.custom_name or "" for node in program.nodes} - C_OP_NAMES
        if missing := sorted(n for n in names if n.startswith("Flex") or n in self._resolver):
            problem = f"it needs ops that devices lack: {printable(', '.join(missing))}"
            raise MissingOpsError(f"{file.label}: {problem}", missing)
        if program.other_inputs:
            raise file.error(f"a runner gives only records, and not {list(program.other_inputs)}")
        if program.has_variable_tensors:
            raise file.error(
                "CompiledModel takes no variable tensors, as of a fused LSTM; a recurrent layer "
                "has none if its model is exported with an open batch size"
            )
        check_filled(file, program.signature)

    def _new_session(self) -> Any:
        optimized = ModelFile(optimize(self.file), self.file.label)
        return _RemoteSession(optimized, self.signature, self._num_threads or 1, self._device)
