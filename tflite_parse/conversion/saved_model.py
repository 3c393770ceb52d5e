"""A SavedModel as a source of golden outputs. Nothing else in the package imports TensorFlow."""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import Any

import numpy as np

from tflite_parse._native.frames import RecordBlock
from tflite_parse._values import Array
from tflite_parse.errors import ModelError, printable
from tflite_parse.graph.model_file import DEFAULT_SIGNATURE


class SavedModel:
    """Called as a Model is."""

    def __init__(self, path: Path, signature: str | None) -> None:
        self._label = printable(path)
        if not any((path / name).exists() for name in ("saved_model.pb", "saved_model.pbtxt")):
            raise self._error("the folder holds no SavedModel")
        try:
            self._tf: Any = importlib.import_module("tensorflow")
        except ImportError:
            raise self._error("recording from a SavedModel needs TensorFlow on this host") from None
        try:
            self._loaded = self._tf.saved_model.load(str(path))
        except Exception as error:  # TensorFlow raises many kinds
            raise self._error(error) from None
        keys = list(self._loaded.signatures)
        self.signature = signature or (keys[0] if len(keys) == 1 else DEFAULT_SIGNATURE)
        if self.signature not in keys:
            raise self._error(f"there is no signature {self.signature!r}; it has {keys}")
        self._function = self._loaded.signatures[self.signature]
        inputs = self._function.structured_input_signature[1]
        if [spec.dtype for spec in inputs.values()] != [self._tf.string]:
            raise self._error(f"the signature must take only records, not {list(inputs)}")
        ((self._input, self._spec),) = inputs.items()

    def _error(self, problem: object) -> ModelError:
        return ModelError(f"{self._label}: {printable(' '.join(str(problem).split()))}")

    def _run(self, records: Any) -> dict[str, Array]:
        try:
            outputs = self._function(**{self._input: self._tf.constant(records)})
        except (self._tf.errors.OpError, TypeError) as error:
            raise self._error(error) from None
        if not all(isinstance(output, self._tf.Tensor) for output in outputs.values()):
            raise self._error("the signature must return plain tensors, as a .tflite does")
        return {name: np.asarray(o.numpy(), o.dtype.as_numpy_dtype) for name, o in outputs.items()}

    def __call__(self, records: RecordBlock) -> dict[str, Array]:
        rank = self._spec.shape.rank
        if rank != 0:
            return self._run(
                np.array(records.to_list(), object).reshape(-1, *[1] * ((rank or 1) - 1))
            )
        results = [self._run(record) for record in records]
        return {name: np.stack([result[name] for result in results]) for name in results[0]}
