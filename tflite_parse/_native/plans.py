"""Specs to and from the C core's tp_Feature, and the call that parses with them."""

from __future__ import annotations

import enum
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tflite_parse._native import (
    TYPE_NAMES,
    TYPE_NUMBERS,
    address_of,
    builtins,
    ffi,
    lib,
    read_span,
    to_exception,
)
from tflite_parse._values import Array, as_values, decode_text


class Layout(enum.IntEnum):
    DENSE = lib.TP_DENSE
    PADDED = lib.TP_PADDED
    SPARSE = lib.TP_SPARSE
    RAGGED = lib.TP_RAGGED
    INDEXED = lib.TP_INDEXED


PARTITION_KINDS: dict[str, int] = {
    "RowSplits": lib.TP_ROW_SPLITS,
    "RowLengths": lib.TP_ROW_LENGTHS,
    "RowStarts": lib.TP_ROW_STARTS,
    "RowLimits": lib.TP_ROW_LIMITS,
    "ValueRowIds": lib.TP_VALUE_ROW_IDS,
    "UniformRowLength": lib.TP_UNIFORM_ROW_LENGTH,
}

_PARTS = {
    lib.TP_ROLE_FIXED: "dense",
    lib.TP_ROLE_PADDED: "padded",
    lib.TP_ROLE_VALUES: "values",
    lib.TP_ROLE_SORTED_VALUES: "values",
    lib.TP_ROLE_LENGTHS: "lengths",
    lib.TP_ROLE_SPARSE_INDICES: "indices",
    lib.TP_ROLE_SORTED_INDICES: "indices",
    lib.TP_ROLE_DENSE_SHAPE: "dense_shape",
    lib.TP_ROLE_RECORD_SPLITS: "row_splits",
    lib.TP_ROLE_STEP_SPLITS: "step_splits",
    lib.TP_ROLE_PARTITION_SPLITS: "partition_splits",
}


class Spec(NamedTuple):
    """A tp_Feature, and the name that its result goes by."""

    name: str
    key: bytes
    dtype: str
    layout: Layout
    in_list: bool = False
    shape: tuple[int, ...] = ()
    default: Array | None = None  # flat
    allow_missing: bool = False
    splits_dtype: str = "int32"
    partitions: tuple[tuple[str, bytes | int], ...] = ()  # a kind, and its key or length
    index_keys: tuple[bytes, ...] = ()
    already_sorted: bool = False


class _FeatureWriter:
    """Keeps alive all that the structs which it fills point to."""

    def __init__(self) -> None:
        self._owners: list[Any] = []

    def _keep(self, owner: Any) -> Any:
        self._owners.append(owner)
        return owner

    def _span(self, data: bytes) -> tuple[Any, int]:
        return self._keep(ffi.from_buffer("uint8_t[]", data)), len(data)

    def _spans(self, strings: Any) -> Any:
        return self._keep(ffi.new("tp_Span[]", [self._span(string) for string in strings]))

    def _partition(self, kind: str, argument: bytes | int) -> dict[str, Any]:
        if isinstance(argument, bytes):
            return {"kind": PARTITION_KINDS[kind], "key": self._span(argument)}
        return {"kind": PARTITION_KINDS[kind], "length": argument}

    def fill(self, feature: Any, spec: Spec) -> None:
        feature.key = self._span(spec.key)
        feature.type = TYPE_NUMBERS[spec.dtype]
        feature.layout = spec.layout
        feature.in_feature_list = spec.in_list
        feature.allow_missing = spec.allow_missing
        feature.already_sorted = spec.already_sorted
        feature.splits_type = TYPE_NUMBERS[spec.splits_dtype]
        if spec.shape:
            feature.rank = len(spec.shape)
            feature.shape = self._keep(ffi.new("int64_t[]", spec.shape))
        if spec.default is not None:
            feature.default_count = spec.default.size
            is_text = spec.dtype == "string"
            feature.defaults = self._keep(
                (self._spans if is_text else ffi.from_buffer)(spec.default)
            )
        if spec.partitions:
            partitions = [self._partition(*partition) for partition in spec.partitions]
            feature.partition_count = len(partitions)
            feature.partitions = self._keep(ffi.new("tp_Partition[]", partitions))
        if spec.index_keys:
            feature.index_keys = self._spans(spec.index_keys)


def compile_plan(specs: Sequence[Spec], is_sequence: bool) -> tuple[object, list[int]]:
    """Returns a handle for `parse`, and where each spec's outputs start and the last one's end."""
    features, writer = ffi.new("tp_Feature[]", len(specs)), _FeatureWriter()
    for feature, spec in zip(features, specs, strict=True):
        writer.fill(feature, spec)
    error = ffi.new("tp_Error *")
    message = lib.TP_SEQUENCE_EXAMPLE if is_sequence else lib.TP_EXAMPLE
    plan = lib.tp_Plan_new(message, features, len(specs), error)
    if not plan:
        raise to_exception(error)
    handle = builtins.new_parser(address_of(plan))
    return handle, [lib.tp_Plan_first_output(plan, i) for i in range(len(specs) + 1)]


def _roles(feature: Any) -> list[int]:
    roles = ffi.new("tp_Role[]", lib.TP_MAX_ROLES)
    return list(roles[0 : lib.tp_Feature_roles(feature, roles)])


def output_parts(spec: Spec) -> list[str]:
    """What each output of a valid spec holds, in the order of its plan and of the parsing ops."""
    feature, writer = ffi.new("tp_Feature *"), _FeatureWriter()
    writer.fill(feature, spec)
    return [_PARTS[role] for role in _roles(feature)]


def count_outputs(feature: Any) -> int:
    """Of a pointer to a tp_Feature."""
    return len(_roles(feature))


def read_feature(feature: Any) -> Spec:
    return Spec(**feature_fields(feature))


def feature_fields(feature: Any) -> dict[str, Any]:
    """A tp_Feature that a parsing op has read from its node, as the arguments of a Spec."""
    dtype, count = TYPE_NAMES.get(feature.type, "unknown"), feature.default_count
    default = None
    if count and dtype == "string":
        spans = ffi.cast("tp_Span *", feature.defaults)
        default = as_values([read_span(spans[i]) for i in range(count)], dtype)
    elif count:
        size = count * np.dtype(dtype).itemsize
        default = np.frombuffer(ffi.buffer(feature.defaults, size), dtype).copy()
    key = read_span(feature.key)
    return {
        "name": decode_text(key),
        "key": key,
        "dtype": dtype,
        "layout": Layout(feature.layout),
        "in_list": feature.in_feature_list,
        "shape": tuple(feature.shape[i] for i in range(feature.rank)),
        "default": default,
        "allow_missing": feature.allow_missing,
        "splits_dtype": TYPE_NAMES.get(feature.splits_type, "int32"),
    }


# (handle, records, single, threads, packed strings) -> the plan's outputs
parse: Callable[[object, Any, bool, int, bool], list[Any]] = builtins.parse
# (specs, a function that simplifies unknown objects) -> bytes that only equal specs share
fingerprint_specs: Callable[[object, Callable[[Any], object]], bytes] = builtins.fingerprint_specs
