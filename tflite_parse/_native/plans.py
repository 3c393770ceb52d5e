"""The C core's tp_Feature to and from plain fields."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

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
from tflite_parse._values import as_values, decode_text

# A feature by the names of parsing.plans.Spec.
Fields: TypeAlias = Mapping[str, Any]

LAYOUTS: dict[str, int] = {
    name.removeprefix("TP_"): number for name, number in ffi.typeof("tp_Layout").relements.items()
}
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

    def fill(self, feature: Any, fields: Fields) -> None:
        feature.key = self._span(fields["key"])
        feature.type = TYPE_NUMBERS[fields["dtype"]]
        feature.layout = fields["layout"]
        feature.in_feature_list = fields["in_list"]
        feature.allow_missing = fields["allow_missing"]
        feature.already_sorted = fields["already_sorted"]
        feature.splits_type = TYPE_NUMBERS[fields["splits_dtype"]]
        if fields["shape"]:
            feature.rank = len(fields["shape"])
            feature.shape = self._keep(ffi.new("int64_t[]", fields["shape"]))
        if fields["default"] is not None:
            feature.default_count = fields["default"].size
            is_text = fields["dtype"] == "string"
            feature.defaults = self._keep(
                (self._spans if is_text else ffi.from_buffer)(fields["default"])
            )
        if fields["partitions"]:
            partitions = [self._partition(*partition) for partition in fields["partitions"]]
            feature.partition_count = len(partitions)
            feature.partitions = self._keep(ffi.new("tp_Partition[]", partitions))
        if fields["index_keys"]:
            feature.index_keys = self._spans(fields["index_keys"])


def new_parser(
    features: Sequence[Fields],
    is_sequence: bool,
    classes: tuple[type, ...],
    packs_strings: bool,
    threads: int,
) -> object:
    """A handle for `builtins.parse`, which makes its results of the given classes."""
    structs, writer = ffi.new("tp_Feature[]", len(features)), _FeatureWriter()
    for struct, fields in zip(structs, features, strict=True):
        writer.fill(struct, fields)
    names, error = tuple(fields["name"] for fields in features), ffi.new("tp_Error *")
    message = lib.TP_SEQUENCE_EXAMPLE if is_sequence else lib.TP_EXAMPLE
    plan = lib.tp_Plan_new(message, structs, len(features), error)
    if not plan:
        raise to_exception(error)
    return builtins.new_parser(address_of(plan), names, classes, packs_strings, threads)


def _roles(feature: Any) -> list[int]:
    roles = ffi.new("tp_Role[]", lib.TP_MAX_ROLES)
    return list(roles[0 : lib.tp_Feature_roles(feature, roles)])


def output_parts(fields: Fields) -> list[str]:
    """What each output of a valid feature holds, in order."""
    feature, writer = ffi.new("tp_Feature *"), _FeatureWriter()
    writer.fill(feature, fields)
    return [_PARTS[role] for role in _roles(feature)]


def count_outputs(feature: Any) -> int:
    """Of a pointer to a tp_Feature."""
    return len(_roles(feature))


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
        "layout": feature.layout,
        "in_list": feature.in_feature_list,
        "shape": tuple(feature.shape[i] for i in range(feature.rank)),
        "default": default,
        "allow_missing": feature.allow_missing,
        "splits_dtype": TYPE_NAMES.get(feature.splits_type, "int32"),
    }
