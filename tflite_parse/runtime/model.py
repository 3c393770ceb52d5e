"""Running a .tflite model on records."""

from __future__ import annotations

import copy
import ctypes
import operator
import os
import threading
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np

from tflite_parse._native.frames import copy_records
from tflite_parse._native.litert import Delegate
from tflite_parse._values import Array
from tflite_parse.errors import MissingOpsError, ParseError, printable
from tflite_parse.graph.model_file import ModelFile, ModelSource, Signature
from tflite_parse.parsing.batches import Records, as_batch
from tflite_parse.runtime.resolver import OpResolver
from tflite_parse.runtime.session import Session
from tflite_parse.runtime.text_ops import import_re2, static_regex_replace

# Custom ops that every LiteRT build resolves by itself.
RUNTIME_OPS = frozenset(
    {"AudioSpectrogram", "Mfcc", "NumericVerify", "TFLite_Detection_PostProcess"}
)

_models: weakref.WeakSet[Model] = weakref.WeakSet()


def _check_ops(file: ModelFile, resolver: OpResolver) -> None:
    names = file.custom_ops()
    missing = [name for name in names if name not in resolver and name not in RUNTIME_OPS]
    problems = []
    if missing:
        listed = printable(", ".join(missing))
        problems.append(f"it needs ops that are missing: {listed}; OpResolver.add_custom adds one")
    if regex_ops := [name for name in names if resolver.python_op(name) is static_regex_replace]:
        try:
            import_re2()
        except ImportError as error:
            missing += regex_ops
            problems.append(str(error))
    if missing:
        raise MissingOpsError(f"{file.label}: {'; '.join(problems)}", missing)


def _find_record_input(file: ModelFile, signature: Signature) -> int:
    inputs = signature.inputs.values()
    strings = [i for i in inputs if file.tensor(signature.subgraph, i).dtype == "string"]
    if len(strings) > 1:
        nodes = file.subgraphs[signature.subgraph].nodes
        parsed = {node.inputs[:1] for node in nodes if node.is_parsing}
        strings = [i for i in strings if (i,) in parsed] or strings
    if not strings:
        raise file.error(f"none of its inputs, {list(signature.inputs)}, takes strings")
    return strings[0]


def _fixed_batch_size(file: ModelFile, signature: Signature, shape: tuple[int, ...]) -> int | None:
    """The batch size that the converter built into the model's ops, if it has rows to match."""
    if not shape or shape[0] < 1 or len(signature.inputs) > 1:
        return None
    if all(node.is_parsing for node in file.subgraphs[signature.subgraph].nodes):
        return None
    outputs = [file.tensor(signature.subgraph, index).shape for index in signature.outputs.values()]
    return shape[0] if all(s[:1] == shape[:1] and -1 not in s for s in outputs) else None


class Model:
    """A .tflite model whose input is serialized records, run on the installed LiteRT.

    `model` is a path or the file's bytes. `signature` is needed if it has several and none is
    "serving_default". `resolver` supplies further ops. A Model can be pickled, and shared by
    threads, whose calls take turns.
    """

    def __init__(
        self,
        model: ModelSource | ModelFile,
        signature: str | None = None,
        num_threads: int | None = None,
        resolver: OpResolver | None = None,
    ) -> None:
        if num_threads is not None and (num_threads := operator.index(num_threads)) < 1:
            raise ValueError(f"num_threads must be at least 1, not {num_threads}")
        self.file = model if isinstance(model, ModelFile) else ModelFile(model)
        self._signature = self.file.signature(signature)
        self._num_threads = num_threads
        self._resolver = OpResolver() if resolver is None else copy.copy(resolver)
        _check_ops(self.file, self._resolver)
        self._input = _find_record_input(self.file, self._signature)
        shape = self.file.tensor(self._signature.subgraph, self._input).shape
        self._trailing_ones = (1,) * (len(shape) - 1)
        self._takes_one = self.file.is_scalar(self._signature.subgraph, self._input)
        self._fixed_size = _fixed_batch_size(self.file, self._signature, shape)
        self._lock = threading.RLock()
        self._session: Session | None = None
        self._start()
        _models.add(self)

    @property
    def signature(self) -> str | None:
        return self._signature.key

    @property
    def output_names(self) -> list[str]:
        return list(self._signature.outputs)

    @property
    def delegate(self) -> Delegate:
        """The delegate that runs our kernels, and can time them."""
        return self._start().delegate

    def __call__(self, records: Records, /, **other_inputs: Any) -> dict[str, Array]:
        """Returns each output by name. Any other input of the signature is a keyword argument."""
        batch, single = (records, False) if type(records) is list else as_batch(records)
        with self._lock:
            session = self._session or self._start()
            if self._takes_one and single:
                return session.run(batch, (), other_inputs)
            if self._takes_one or (self._fixed_size and len(batch) != self._fixed_size):
                return self._run_in_pieces(session, copy_records(batch), other_inputs)
            return session.run(batch, (len(batch), *self._trailing_ones), other_inputs)

    def _start(self) -> Session:
        if self._session is None:
            arguments = self._signature, self._input, self._resolver, self._num_threads
            self._session = Session(self.file, *arguments)
        return self._session

    def _run_in_pieces(
        self, session: Session, records: list[bytes], inputs: Mapping[str, Any]
    ) -> dict[str, Array]:
        """For a model of one fixed batch size, or of one record with no batch dimension."""
        if not records:
            raise ValueError(f"{self.file.label} was converted for a fixed, non-empty input")
        size = self._fixed_size or 1
        shape = () if self._takes_one else (size, *self._trailing_ones)
        pieces = []
        for start in range(0, len(records), size):
            piece = records[start : start + size]
            try:
                pieces.append(session.run(piece + piece[-1:] * (size - len(piece)), shape, inputs))
            except ParseError as error:
                error.record = start + (error.record or 0)
                raise
        outputs = {}
        for name in self._signature.outputs:
            arrays = [
                piece[name][np.newaxis] if self._takes_one else piece[name] for piece in pieces
            ]
            if len({array.shape for array in arrays}) > 1:
                problem = f"the shape of {name!r} differs between records; pass them one at a time"
                raise self.file.error(problem)
            outputs[name] = np.concatenate(arrays)[: len(records)]
        return outputs

    def __getstate__(self) -> Any:
        return self.file.content, self.file.label, self.signature, self._num_threads, self._resolver

    def __setstate__(self, state: Any) -> None:
        content, label, *arguments = state
        Model.__init__(self, ModelFile(content, label), *arguments)


def _forget_sessions() -> None:
    """A forked child has none of the runtime's threads, so it would hang using or freeing them."""
    for model in _models:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(model._session))
        model._session, model._lock = None, threading.RLock()


os.register_at_fork(after_in_child=_forget_sessions)
