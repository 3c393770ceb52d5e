"""The JSON that protobuf writes for an Example or a SequenceExample, in our own form."""

from __future__ import annotations

import contextlib
import json
from typing import Any

_KINDS = {
    **dict.fromkeys(("int64List", "int64_list"), "int64"),
    **dict.fromkeys(("floatList", "float_list"), "float32"),
    **dict.fromkeys(("bytesList", "bytes_list"), "string"),
}
_FEATURES = ("features", "context")
_FEATURE_LISTS = ("featureLists", "feature_lists")
_MAPS = {"feature", "featureList", "feature_list"}
_FROM_URL_SAFE = str.maketrans("-_", "+/")


def is_protobuf_form(mapping: dict[str, Any]) -> bool:
    """No object of our own form passes, as none of its values has such members."""
    return bool(mapping) and all(
        key in _FEATURES + _FEATURE_LISTS and isinstance(value, dict) and value.keys() <= _MAPS
        for key, value in mapping.items()
    )


def _field(message: Any, names: Any, kind: type) -> Any:
    """The only field of a message, which may be left out."""
    if isinstance(message, dict) and len(message) <= 1 and all(name in names for name in message):
        value = next(iter(message.values()), None)
        if value is None or isinstance(value, kind):
            return value or kind()
    raise ValueError(f"this is not how protobuf writes an Example: {json.dumps(message):.60}")


def _value(item: Any, dtype: str) -> Any:
    """Strings are base64, and numbers may be in quotes. What is left is refused later."""
    if not isinstance(item, str):
        return item
    if dtype == "string":
        return {"base64": item.translate(_FROM_URL_SAFE) + "=" * (-len(item) % 4)}
    if item.lstrip("-")[:1].isdigit():
        with contextlib.suppress(ValueError):
            return json.loads(item)
    return item


def _feature(feature: Any) -> Any:
    values = _field(_field(feature, _KINDS, dict), ["value"], list)
    dtype = next((_KINDS[name] for name in feature if feature[name] is not None), None)
    return dtype and {dtype: [_value(item, dtype) for item in values]}


def from_protobuf_form(message: dict[str, Any]) -> dict[str, Any]:
    features: dict[str, Any] = {}
    lists: dict[str, Any] = {}
    for name, value in message.items():
        for key, entry in _field(value, _MAPS, dict).items():
            if name in _FEATURES:
                features[key] = {"context": _feature(entry)}
            else:
                lists[key] = {"steps": list(map(_feature, _field(entry, ["feature"], list)))}
    return {key: features.get(key, {}) | lists.get(key, {}) for key in features | lists}
