"""A fast tf.Example parser, and the ParseExample op for stock LiteRT."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from tflite_parse._native import cpu_variant
from tflite_parse.arrow import ArrowBatch
from tflite_parse.errors import MissingOpsError, ModelError, ParseError, RecordFileError, SpecError
from tflite_parse.features import (
    FixedLenFeature,
    FixedLenSequenceFeature,
    RaggedFeature,
    SparseFeature,
    VarLenFeature,
)
from tflite_parse.functions import (
    parse_example,
    parse_sequence_example,
    parse_single_example,
    parse_single_sequence_example,
)
from tflite_parse.parser import Parser, SequenceParser
from tflite_parse.tensors import RaggedTensor, SparseTensor, StringArray

if TYPE_CHECKING:
    from tflite_parse.examples import (
        decode_example,
        decode_sequence_example,
        encode_example,
        encode_sequence_example,
    )
    from tflite_parse.files.reader import read_batches, read_records
    from tflite_parse.files.writer import write_records
    from tflite_parse.inference import infer_features, infer_sequence_features
    from tflite_parse.model import Model
    from tflite_parse.model_builder import build_model
    from tflite_parse.resolver import OpResolver, load_delegate, register

# Imported on first use, so that a program which only parses starts quickly.
_LAZY_MODULES = {
    "examples": "decode_example decode_sequence_example encode_example encode_sequence_example",
    "files.reader": "read_batches read_records",
    "files.writer": "write_records",
    "inference": "infer_features infer_sequence_features",
    "model": "Model",
    "model_builder": "build_model",
    "resolver": "OpResolver load_delegate register",
}

__all__ = [
    "ArrowBatch",
    "FixedLenFeature",
    "FixedLenSequenceFeature",
    "MissingOpsError",
    "Model",
    "ModelError",
    "OpResolver",
    "ParseError",
    "Parser",
    "RaggedFeature",
    "RaggedTensor",
    "RecordFileError",
    "SequenceParser",
    "SparseFeature",
    "SparseTensor",
    "SpecError",
    "StringArray",
    "VarLenFeature",
    "build_model",
    "cpu_variant",
    "decode_example",
    "decode_sequence_example",
    "encode_example",
    "encode_sequence_example",
    "infer_features",
    "infer_sequence_features",
    "load_delegate",
    "parse_example",
    "parse_sequence_example",
    "parse_single_example",
    "parse_single_sequence_example",
    "read_batches",
    "read_records",
    "register",
    "write_records",
]


def _import_lazily(name: str) -> Any:
    for module, names in _LAZY_MODULES.items():
        if name in names.split():
            globals()[name] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


if not TYPE_CHECKING:  # a checker that saw this would accept any name
    __getattr__ = _import_lazily


def __dir__() -> list[str]:
    return __all__
