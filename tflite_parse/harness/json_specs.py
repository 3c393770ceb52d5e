"""Feature specs as JSON: an object of {"kind": a class of tf.io, and that class's arguments}."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tflite_parse.errors import SpecError, printable
from tflite_parse.parsing.features import (
    Feature,
    FixedLenFeature,
    FixedLenSequenceFeature,
    RaggedFeature,
    VarLenFeature,
)
from tflite_parse.parsing.specs import dtype_name
from tflite_parse.records import json_values
from tflite_parse.records.json_encoder import feature_from_json

_KINDS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (FixedLenFeature, FixedLenSequenceFeature, RaggedFeature, VarLenFeature)
}
_IN_LIST = "feature_list"


def specs_to_json(features: Mapping[str, Feature], lists: Mapping[str, Feature]) -> dict[str, Any]:
    def describe(feature: Feature) -> dict[str, Any]:
        arguments = {name: value for name, value in feature._asdict().items() if value is not None}
        return {"kind": type(feature).__name__, **arguments}

    described = {key: describe(feature) | {_IN_LIST: True} for key, feature in lists.items()}
    return {key: describe(feature) for key, feature in features.items()} | described


def _read_feature(entry: Any) -> tuple[Feature, bool]:
    if not isinstance(entry, dict):
        raise ValueError('expected an object such as {"kind": "VarLenFeature", "dtype": "int64"}')
    arguments = dict(entry)
    kind, in_list = arguments.pop("kind", None), arguments.pop(_IN_LIST, False)
    if kind not in _KINDS:
        raise ValueError(f'"kind" must be one of {", ".join(_KINDS)}')
    if unknown := arguments.keys() - _KINDS[kind]._fields:
        raise ValueError(f"{kind} takes {', '.join(_KINDS[kind]._fields)}, not {sorted(unknown)}")
    if not all(isinstance(flag, bool) for flag in (in_list, arguments.get("allow_missing", False))):
        raise ValueError(f'"{_IN_LIST}" and "allow_missing" must be true or false')
    if "default_value" in arguments:
        dtype = dtype_name(arguments.get("dtype"))
        arguments["default_value"] = feature_from_json(arguments["default_value"], dtype)
    return _KINDS[kind](**arguments), in_list


def read_spec_file(path: Path) -> tuple[dict[str, Feature], dict[str, Feature]]:
    """Returns the features and the feature lists."""
    place = printable(path)
    groups: tuple[dict[str, Feature], dict[str, Feature]] = {}, {}
    try:
        entries = json_values.load(path.read_text(encoding="utf-8-sig"))
        if not isinstance(entries, dict):
            raise ValueError("expected a JSON object with an entry for each feature")
        for key, entry in entries.items():
            place = f"{printable(path)}, feature {key!r}"
            feature, in_list = _read_feature(entry)
            groups[in_list][key] = feature
    except (TypeError, ValueError) as error:
        raise SpecError(f"{place}: {error}") from None
    return groups
