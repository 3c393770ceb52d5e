"""What records hold, key by key."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tflite_parse._native import builtins
from tflite_parse._native.counts import read_counts
from tflite_parse._values import Array, encode_text
from tflite_parse.parsing.batches import Records, as_batch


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
    return {key: KeyCounts(**read_counts(counts[key])) for key in sorted(counts)}


class Survey:
    """Running counts of the keys in a stream of records. A strict one refuses unknown fields."""

    def __init__(self, strict: bool = False) -> None:
        self.records = 0
        self._is_strict = strict
        self._features: dict[str, bytearray] = {}
        self._lists: dict[str, bytearray] = {}

    def add(self, records: Records) -> None:
        """An error's `record` counts from the first that was ever added."""
        batch, _ = as_batch(records)
        builtins.survey_records(batch, self._is_strict, self.records, self._features, self._lists)
        self.records += len(batch)

    def features(self) -> dict[str, KeyCounts]:
        return _read_counts(self._features)

    def feature_lists(self) -> dict[str, KeyCounts]:
        return _read_counts(self._lists)


def find_present(records: Records, keys: Sequence[str], in_lists: bool = False) -> Array:
    """For each key and record: whether it has a Feature with a kind, or else a feature list."""
    places = {key: place for place, key in enumerate(dict.fromkeys(keys))}
    found = builtins.find_present(as_batch(records)[0], list(map(encode_text, places)), in_lists)
    return found if len(places) == len(keys) else found[[places[key] for key in keys]]
