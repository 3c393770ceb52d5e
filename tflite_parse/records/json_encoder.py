"""JSON objects as records; docs/cli.md describes the form."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from tflite_parse._values import Array, as_values
from tflite_parse.errors import ParseError
from tflite_parse.parsing.examples import encode_example, encode_sequence_example
from tflite_parse.parsing.plans import Spec
from tflite_parse.records.json_protobuf import from_protobuf_form, is_protobuf_form
from tflite_parse.records.json_rankings import is_ranking_form, ranking_from_json
from tflite_parse.records.json_values import named_float, string_from_json
from tflite_parse.records.model_keys import ModelKeys

_DTYPES = ("float32", "int64", "string")
_MEMBERS = {*_DTYPES, "base64", "context", "steps"}  # of the objects that stand for features


def _flatten(value: Any) -> Iterator[Any]:
    pending = [iter([value])]
    while pending:
        for item in pending[-1]:
            if isinstance(item, list):
                pending.append(iter(item))
                break
            yield item
        else:
            pending.pop()


def _numbers(items: list[Any], dtype: str) -> Array:
    named = {}
    for index, item in enumerate(items):
        if not isinstance(item, int | float):
            named[index] = (
                named_float(item) if isinstance(item, str) and dtype == "float32" else None
            )
            if named[index] is None:
                raise ValueError(f"expected {dtype} numbers, found {json.dumps(item):.40}")
            items[index] = 0
        elif dtype == "int64" and isinstance(item, float) and abs(item) > 2**53:
            raise ValueError(f"{item} has lost digits; write it as a whole number")
    values = as_values(np.array(items, object), dtype)
    for index, number in named.items():
        values[index] = number
    return values


def _plain_values(items: list[Any], dtype: str | None) -> list[Any] | None:
    """Values that plainly fit their type, as most do, and so need no array. Otherwise None."""
    kinds = set(map(type, items))
    if kinds == {str} and dtype in (None, "string"):
        return list(map(str.encode, items))
    if kinds == {int} and dtype in (None, "int64"):
        return items if max(map(abs, items)) < 2**63 else None
    if kinds and kinds <= {int, float} and dtype in (None, "float32"):
        return list(map(float, items)) if all(-1e38 < item < 1e38 for item in items) else None
    return None


def feature_from_json(value: Any, dtype: str | None) -> Array | list[Any] | None:
    """`dtype` is the type to read the value as, unless it states its own."""
    if value is None:
        return None
    if isinstance(value, dict) and len(value) == 1 and next(iter(value)) in _DTYPES:
        ((dtype, value),) = value.items()
    items = value if type(value) is list else [value]
    if plain := _plain_values(items, dtype):
        return plain
    items = list(_flatten(items)) if list in map(type, items) else items.copy()
    if dtype is None and items:
        kinds = set(map(type, items))
        dtype = "string" if kinds & {str, dict} else "float32" if float in kinds else "int64"
    if dtype == "string":
        return list(map(string_from_json, items)) or as_values([], dtype)
    return None if dtype is None else _numbers(items, dtype)


def _holds_objects(value: Any) -> bool:
    """Whether this is an object or a list of them, and not one of our forms of a feature."""
    return any(
        isinstance(item, dict) and not (item and item.keys() <= _MEMBERS)
        for item in _flatten(value)
    )


class JsonEncoder:
    """Serializes JSON objects. Given a model's specs, it takes their types and only their keys.

    With none, the features in `float_keys` are floats even where they are written as whole numbers.
    """

    def __init__(self, specs: Sequence[Spec] | None = None, float_keys: Iterable[str] = ()) -> None:
        self._features = {spec.name: spec.dtype for spec in specs or () if not spec.in_list}
        self._lists = {spec.name: spec.dtype for spec in specs or () if spec.in_list}
        self.keys = ModelKeys(None if specs is None else self._lists | self._features)
        self._features |= dict.fromkeys(float_keys, "float32")
        self._seen: set[tuple[str, type]] = set()  # each key with the types of its values

    @property
    def mixed_keys(self) -> list[str]:
        """Those that have held both ints and floats."""
        ints = {key for key, kind in self._seen if kind in (int, np.int64)}
        return sorted(ints & {key for key, kind in self._seen if kind in (float, np.float32)})

    def __call__(self, mapping: dict[str, Any]) -> bytes:
        if is_ranking_form(mapping):
            return ranking_from_json(mapping, self._encode_example)
        return self._encode_example(mapping)

    def _encode_example(self, mapping: dict[str, Any]) -> bytes:
        features: dict[str, Any] = {}
        lists: dict[str, list[Any]] = {}
        key = None
        try:
            if is_protobuf_form(mapping):
                mapping = from_protobuf_form(mapping)
            for key, value in mapping.items():
                if self.keys.reads(key, mapping):
                    self._add(key, value, features, lists)
            key = None
            record = encode_sequence_example(features, lists) if lists else encode_example(features)
        except ParseError:
            raise
        except (TypeError, ValueError) as error:
            raise ParseError(str(error), key=key) from None
        if not features and not lists and any(map(_holds_objects, mapping.values())):
            raise self.keys.none_read(mapping)  # as for a request that wraps its records
        return record

    def _feature(self, key: str, value: Any) -> Array | list[Any] | None:
        values = feature_from_json(value, self._features.get(key))
        if values is not None and len(values):
            self._seen.add((key, type(values[0])))
        return values

    def _steps(self, key: str, steps: Any) -> list[Any]:
        if not isinstance(steps, list):
            raise ValueError("expected a list of steps")
        return [feature_from_json(step, self._lists.get(key)) for step in steps]

    def _add(self, key: str, value: Any, features: dict[str, Any], lists: dict[str, Any]) -> None:
        if isinstance(value, dict) and value and value.keys() <= {"context", "steps"}:
            if "context" in value:
                features[key] = self._feature(key, value["context"])
            if "steps" in value:
                lists[key] = self._steps(key, value["steps"])
        elif key in self._lists and key not in self._features and value is not None:
            lists[key] = self._steps(key, value)
        else:
            features[key] = self._feature(key, value)
