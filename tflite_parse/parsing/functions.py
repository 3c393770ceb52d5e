"""tf.io's parsing functions, over a cache of compiled parsers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, overload

import numpy as np

from tflite_parse._native.builtins import fingerprint_specs
from tflite_parse.parsing.arrow import ArrowBatch
from tflite_parse.parsing.batches import Record, Records, as_batch
from tflite_parse.parsing.parser import Batch, ExampleNames, Parser, SequenceParser, Strings
from tflite_parse.parsing.specs import Features

_MOST_CACHED_PARSERS = 64
# A fingerprint names classes by address, so each parser is kept with those of its specs.
_parsers: dict[bytes, tuple[Any, list[object]]] = {}


def _simplify(value: Any) -> object:
    """A part of a spec as lists, strings and numbers. What has no such form is not cached."""
    if hasattr(value, "as_datatype_enum"):  # a tf.DType
        return value.as_datatype_enum
    if isinstance(value, np.dtype):
        return value.str
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "as_list"):  # a tf.TensorShape
        return value.as_list()
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        return (
            array.dtype.str,
            array.shape,
            array.tolist() if array.dtype.hasobject else array.tobytes(),
        )
    raise TypeError


def _parser_for(kind: type[Any], specs: tuple[Features | None, ...], strings: Strings) -> Any:
    try:
        fingerprint = fingerprint_specs((specs, strings), _simplify, None)
    except (TypeError, ValueError, RecursionError):
        return kind(*specs, strings=strings)
    cached = _parsers.get(fingerprint)
    if cached is None:
        classes: list[object] = []
        fingerprint = fingerprint_specs((specs, strings), _simplify, classes)
        cached = kind(*specs, strings=strings), classes
        if len(_parsers) >= _MOST_CACHED_PARSERS:
            _parsers.clear()  # unlike dropping the oldest, this needs no lock
        _parsers[fingerprint] = cached
    return cached[0]


def _one_record(serialized: Any) -> Any:
    batch, single = as_batch(serialized)
    if not single:
        raise TypeError(f"expected one record, found {type(serialized).__name__}")
    return batch[0]


@overload
def parse_example(
    serialized: Records,
    features: Features,
    example_names: ExampleNames = None,
    name: str | None = None,
    *,
    strings: Literal["bytes"] = "bytes",
) -> Batch: ...
@overload
def parse_example(
    serialized: Records,
    features: Features,
    example_names: ExampleNames = None,
    name: str | None = None,
    *,
    strings: Literal["arrow"],
) -> ArrowBatch: ...
def parse_example(
    serialized: Records,
    features: Features,
    example_names: ExampleNames = None,
    name: str | None = None,
    *,
    strings: Strings = "bytes",
) -> Any:
    """Parses a batch of tf.Examples. `name` is accepted as in tf.io, and unused."""
    return _parser_for(Parser, (features,), strings)(serialized, example_names)


@overload
def parse_single_example(
    serialized: Record,
    features: Features,
    example_names: ExampleNames = None,
    name: str | None = None,
    *,
    strings: Literal["bytes"] = "bytes",
) -> Batch: ...
@overload
def parse_single_example(
    serialized: Record,
    features: Features,
    example_names: ExampleNames = None,
    name: str | None = None,
    *,
    strings: Literal["arrow"],
) -> ArrowBatch: ...
def parse_single_example(
    serialized: Record,
    features: Features,
    example_names: ExampleNames = None,
    name: str | None = None,
    *,
    strings: Strings = "bytes",
) -> Any:
    """Parses one tf.Example into results with no batch dimension."""
    record = serialized if type(serialized) is bytes else _one_record(serialized)
    return _parser_for(Parser, (features,), strings)(record, example_names)


@overload
def parse_sequence_example(
    serialized: Records,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_names: ExampleNames = None,
    name: str | None = None,
    *,
    strings: Literal["bytes"] = "bytes",
) -> tuple[Batch, Batch, Batch]: ...
@overload
def parse_sequence_example(
    serialized: Records,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_names: ExampleNames = None,
    name: str | None = None,
    *,
    strings: Literal["arrow"],
) -> tuple[ArrowBatch, ArrowBatch, ArrowBatch]: ...
def parse_sequence_example(
    serialized: Records,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_names: ExampleNames = None,
    name: str | None = None,
    *,
    strings: Strings = "bytes",
) -> Any:
    """Parses a batch of tf.SequenceExamples into context, feature lists and lengths."""
    parser = _parser_for(SequenceParser, (context_features, sequence_features), strings)
    return parser(serialized, example_names)


@overload
def parse_single_sequence_example(
    serialized: Record,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_name: str | bytes | None = None,
    name: str | None = None,
    *,
    strings: Literal["bytes"] = "bytes",
) -> tuple[Batch, Batch]: ...
@overload
def parse_single_sequence_example(
    serialized: Record,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_name: str | bytes | None = None,
    name: str | None = None,
    *,
    strings: Literal["arrow"],
) -> tuple[ArrowBatch, ArrowBatch]: ...
def parse_single_sequence_example(
    serialized: Record,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_name: str | bytes | None = None,
    name: str | None = None,
    *,
    strings: Strings = "bytes",
) -> Any:
    """Parses one tf.SequenceExample into context and feature lists."""
    specs = context_features, sequence_features
    return _parser_for(SequenceParser, specs, strings)(_one_record(serialized), example_name)[:2]
