"""Reading and writing records without a spec."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from tflite_parse._native import builtins
from tflite_parse._values import Array

_KINDS = ("float32", "int64", "string")

# (a field's number, its payload) -> the delimited field
encode_field: Callable[[int, bytes], bytes] = builtins.encode_field
# (a value) -> a Feature, or None for a value that must first be made an array of a feature's type
encode_feature: Callable[[Any], bytes | None] = builtins.encode_feature


def decode_record(record: Any) -> tuple[dict[str, Array | None], dict[str, list[Array | None]]]:
    features, lists = builtins.decode_record((record,))
    return features, lists


class KeyCounts(NamedTuple):
    """What some records hold under one key. For a feature list, each step counts as a list."""

    records: int  # that have the key
    kindless: int  # lists
    kinds: dict[str, int]  # lists of each dtype
    first_records: dict[str, int]  # where each dtype first appears
    fewest: int  # values in a list that has a kind
    most: int
    values: int


def _read_counts(counts: dict[str, bytearray]) -> dict[str, KeyCounts]:
    result = {}
    for key in sorted(counts):
        _, records, kindless, *by_kind, fewest, most, values = memoryview(counts[key]).cast("q")
        present = [i for i in range(len(_KINDS)) if by_kind[i]]
        kinds = {_KINDS[i]: by_kind[i] for i in present}
        firsts = {_KINDS[i]: by_kind[len(_KINDS) + i] for i in present}
        result[key] = KeyCounts(records, kindless, kinds, firsts, fewest, most, values)
    return result


class Survey:
    """Running counts of the keys in a stream of records."""

    def __init__(self) -> None:
        self.records = 0
        self._features: dict[str, bytearray] = {}
        self._lists: dict[str, bytearray] = {}

    def add(self, records: Any) -> None:
        """An error's `record` counts from the first that was ever added."""
        builtins.survey_records(records, self.records, self._features, self._lists)
        self.records += len(records)

    def features(self) -> dict[str, KeyCounts]:
        return _read_counts(self._features)

    def feature_lists(self) -> dict[str, KeyCounts]:
        return _read_counts(self._lists)
