"""TF-Ranking's ExampleListWithContext as JSON: {"context": {...}, "examples": [{...}, ...]}."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tflite_parse._native.formats import split_example_lists
from tflite_parse.errors import ParseError

_EXAMPLE_TAG, _CONTEXT_TAG = b"\x0a", b"\x12"


def ranking_to_json(record: bytes, to_json: Callable[[bytes], Any]) -> dict[str, Any] | None:
    """None unless the record is wholly such a list. `to_json` takes each Example."""
    try:
        lists = split_example_lists([record])
        if lists.has_other_values:
            return None
        return {
            "context": to_json(lists.contexts[0]),
            "examples": list(map(to_json, lists.examples)),
        }
    except ParseError:
        return None


def is_ranking_form(mapping: dict[str, Any]) -> bool:
    """A feature named "examples" does not pass, as the only objects in its list are strings."""
    examples = mapping.get("examples")
    return (
        isinstance(examples, list)
        and mapping.keys() <= {"context", "examples"}
        and isinstance(mapping.get("context", {} if examples else None), dict)
        and all(isinstance(e, dict) and not isinstance(e.get("base64"), str) for e in examples)
    )


def _field(tag: bytes, payload: bytes) -> bytes:
    header, size = bytearray(tag), len(payload)
    while size > 0x7F:
        header.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*header, size]) + payload


def ranking_from_json(mapping: dict[str, Any], encode: Callable[[dict[str, Any]], bytes]) -> bytes:
    fields = [_field(_EXAMPLE_TAG, encode(example)) for example in mapping["examples"]]
    return b"".join([*fields, _field(_CONTEXT_TAG, encode(mapping.get("context", {})))])
