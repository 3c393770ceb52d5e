"""A fast tf.Example parser, and the ParseExample op for stock LiteRT."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from tflite_parse import _native
from tflite_parse._native import cpu_variant
from tflite_parse.errors import MissingOpsError, ModelError, ParseError, RecordFileError, SpecError
from tflite_parse.parsing.arrow import ArrowBatch
from tflite_parse.parsing.features import (
    FixedLenFeature,
    FixedLenSequenceFeature,
    RaggedFeature,
    SparseFeature,
    VarLenFeature,
)
from tflite_parse.parsing.functions import (
    parse_example,
    parse_sequence_example,
    parse_single_example,
    parse_single_sequence_example,
)
from tflite_parse.parsing.parser import Parser, SequenceParser
from tflite_parse.parsing.tensors import RaggedTensor, SparseTensor, StringArray

if TYPE_CHECKING:
    from tflite_parse.conversion.pipeline import convert
    from tflite_parse.graph.model_builder import build_model
    from tflite_parse.graph.optimizer import optimize
    from tflite_parse.parsing.example_lists import parse_example_list
    from tflite_parse.parsing.examples import (
        decode_example,
        decode_sequence_example,
        encode_example,
        encode_sequence_example,
    )
    from tflite_parse.parsing.inference import infer_features, infer_sequence_features
    from tflite_parse.parsing.tables import encode_examples
    from tflite_parse.parsing.tensor_protos import parse_tensor
    from tflite_parse.records.random_access import RecordSource
    from tflite_parse.records.reader import read_batches, read_records
    from tflite_parse.records.tables import read_table
    from tflite_parse.records.writer import write_records
    from tflite_parse.runtime.model import Model
    from tflite_parse.runtime.resolver import OpResolver, load_delegate, register

__version__: str = _native.ffi.string(_native.lib.tp_version()).decode()

# Imported on first use, so that a program which only parses starts quickly.
_LAZY_MODULES = {
    "parsing.examples": (
        "decode_example decode_sequence_example encode_example encode_sequence_example"
    ),
    "records.random_access": "RecordSource",
    "records.tables": "read_table",
    "records.reader": "read_batches read_records",
    "records.writer": "write_records",
    "parsing.inference": "infer_features infer_sequence_features",
    "runtime.model": "Model",
    "graph.model_builder": "build_model",
    "conversion.pipeline": "convert",
    "graph.optimizer": "optimize",
    "parsing.example_lists": "parse_example_list",
    "parsing.tensor_protos": "parse_tensor",
    "parsing.tables": "encode_examples",
    "runtime.resolver": "OpResolver load_delegate register",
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
    "RecordSource",
    "SequenceParser",
    "SparseFeature",
    "SparseTensor",
    "SpecError",
    "StringArray",
    "VarLenFeature",
    "build_model",
    "convert",
    "cpu_variant",
    "decode_example",
    "decode_sequence_example",
    "encode_example",
    "encode_examples",
    "encode_sequence_example",
    "infer_features",
    "infer_sequence_features",
    "load_delegate",
    "optimize",
    "parse_example",
    "parse_example_list",
    "parse_sequence_example",
    "parse_single_example",
    "parse_single_sequence_example",
    "parse_tensor",
    "read_batches",
    "read_records",
    "read_table",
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
