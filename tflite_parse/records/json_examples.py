"""Records as JSON objects, without loss; docs/cli.md describes the form."""

from __future__ import annotations

from typing import Any

import numpy as np

from tflite_parse._values import Array
from tflite_parse.errors import ParseError
from tflite_parse.parsing.examples import decode_strictly
from tflite_parse.records.json_rankings import ranking_to_json
from tflite_parse.records.json_values import floats_to_json, string_to_json


def _features_to_json(features: list[Array | None]) -> list[Any]:
    """Floats are converted together, as each conversion has a high fixed cost."""
    floats = [values for values in features if values is not None and values.dtype.kind == "f"]
    converted, start = floats_to_json(np.concatenate(floats)) if floats else [], 0
    results: list[Any] = []
    for values in features:
        if values is None:
            results.append(None)
        elif (kind := values.dtype.kind) == "f":
            items, start = converted[start : start + len(values)], start + len(values)
            shows_type = items and str not in set(map(type, items))
            results.append(items if shows_type else {"float32": items})
        elif kind == "O":
            results.append(list(map(string_to_json, values.tolist())) or {"string": []})
        else:
            results.append(values.tolist() or {"int64": []})
    return results


def _example_to_json(record: bytes) -> dict[str, Any]:
    features, lists = decode_strictly(record)
    result = dict(zip(features, _features_to_json(list(features.values())), strict=True))
    for key, steps in lists.items():
        context = {"context": result[key]} if key in result else {}
        result[key] = context | {"steps": _features_to_json(steps)}
    return result


def record_to_json(record: bytes) -> dict[str, Any]:
    """Raises ParseError for a record with a field that would not show."""
    try:
        return _example_to_json(record)
    except ParseError:
        if ranking := ranking_to_json(record, _example_to_json):
            return ranking
        raise
