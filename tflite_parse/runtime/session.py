"""One interpreter, set up to run one signature on batches of records."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

from tflite_parse._native.kernels import as_tensor
from tflite_parse._native.litert import forget_failure, read_tensors, take_failure, write_input
from tflite_parse._values import Array
from tflite_parse.errors import ParseError, printable
from tflite_parse.graph.model_file import ModelFile, Signature
from tflite_parse.runtime.resolver import OpResolver

_RUNTIMES = ("ai_edge_litert.interpreter", "tflite_runtime.interpreter")
_UNDELEGATED_PREFIX = "VALIDATION:"  # LiteRT keeps delegates from subgraphs named so


@functools.cache
def _runtime() -> Any:
    for name in _RUNTIMES:
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not name.startswith(error.name or "?"):
                raise
    raise ImportError("running a model needs ai-edge-litert, or else tflite-runtime")


class Session:
    """Not thread-safe."""

    def __init__(
        self,
        file: ModelFile,
        signature: Signature,
        record_input: int,
        resolver: OpResolver,
        num_threads: int | None,
    ) -> None:
        self._file, self._signature, self._record_input = file, signature, record_input
        self._output_names, self._outputs = (
            list(signature.outputs),
            tuple(signature.outputs.values()),
        )
        self._shapes: dict[int, tuple[int, ...]] = {}  # that the tensors are allocated for
        self.delegate = resolver.load_delegate()
        forget_failure()
        try:
            self._interpreter = _runtime().Interpreter(
                model_content=file.content,
                experimental_delegates=[self.delegate],
                num_threads=num_threads,
            )
        except (RuntimeError, ValueError) as error:
            self._fail(error)
        # The public signature runner prepares the whole graph again on every call.
        self._wrapper = self._interpreter._interpreter
        self._context = self._find_context()
        self.delegate.capture_reports()

    def _find_context(self) -> int:
        subgraphs, index = self._file.subgraphs, self._signature.subgraph
        skipped = [graph.name.startswith(_UNDELEGATED_PREFIX) for graph in subgraphs]
        context = self.delegate.context(index - sum(skipped[:index]), len(subgraphs[index].tensors))
        if context is None or skipped[index]:
            raise self._file.error("the runtime did not apply the delegate to the signature")
        return context

    def _fail(self, error: Exception) -> NoReturn:
        """Raises a kernel's own exception in place of LiteRT's report of it."""
        self._shapes = {}
        cause, reports = take_failure()
        if cause is None:
            cause = self._file.error(printable(" ".join((reports or str(error)).split())))
        try:
            raise cause from cause.__cause__
        finally:
            del cause  # or the exception and this frame would keep each other alive

    def _allocate(self, shapes: dict[int, tuple[int, ...]]) -> None:
        subgraph = self._signature.subgraph
        try:
            for index, shape in shapes.items():
                self._wrapper.ResizeInputTensor(index, np.array(shape, np.int32), False, subgraph)
            self._wrapper.AllocateTensors(subgraph)
        except (RuntimeError, ValueError) as error:
            self._fail(error)
        self._shapes = shapes

    def _read_inputs(self, given: Mapping[str, Any]) -> dict[int, Array]:
        wanted = {n: i for n, i in self._signature.inputs.items() if i != self._record_input}
        if wanted.keys() != given.keys():
            raise TypeError(f"besides records the model takes {list(wanted)}, not {list(given)}")
        tensor, subgraph = self._file.tensor, self._signature.subgraph
        return {i: as_tensor(given[n], tensor(subgraph, i).dtype) for n, i in wanted.items()}

    def run(
        self, records: Any, shape: tuple[int, ...], given: Mapping[str, Any]
    ) -> dict[str, Array]:
        shapes, others = {self._record_input: shape}, {}
        if given or len(self._signature.inputs) > 1:
            others = self._read_inputs(given)
            shapes |= {index: value.shape for index, value in others.items()}
        forget_failure()
        if shapes != self._shapes:
            self._allocate(shapes)
        try:
            write_input(self._context, self._record_input, records)
            for index, value in others.items():
                if value.dtype == object:  # SetTensor stores a scalar's address, not its bytes
                    write_input(self._context, index, value.ravel().tolist())
                else:
                    self._wrapper.SetTensor(index, value, self._signature.subgraph)
            self._wrapper.Invoke(self._signature.subgraph)
            return dict(zip(self._output_names, read_tensors(self._context, self._outputs)))  # noqa: B905 (a keyword makes zip slower)
        except ParseError:
            raise
        except (RuntimeError, ValueError) as error:
            self._fail(error)
