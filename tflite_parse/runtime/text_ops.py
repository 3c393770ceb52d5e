"""The ops of Keras's TextVectorization, as Python kernels."""

from __future__ import annotations

import functools
import re
from typing import Any

import numpy as np

from tflite_parse._extras import import_extra
from tflite_parse._native.kernels import OpFunction
from tflite_parse._values import Array, encode_text

_REWRITE_ESCAPE = re.compile(rb"\\(.?)", re.DOTALL)


def _strings(tensor: Array) -> list[bytes]:
    if tensor.dtype != object:
        raise TypeError(f"expected a string tensor, found {tensor.dtype}")
    strings: list[bytes] = tensor.ravel().tolist()
    return strings


def _shaped(strings: list[bytes], shape: Any) -> Array:
    return np.fromiter(strings, object, len(strings)).reshape(shape)


def string_lower(inputs: list[Array], attrs: dict[str, Any]) -> list[Array]:
    (tensor,), encoding = inputs, attrs.get("encoding", "")
    if encoding == "":
        lowered = [text.lower() for text in _strings(tensor)]
    elif encoding == "utf-8":
        lowered = [text.decode(errors="replace").lower().encode() for text in _strings(tensor)]
    else:
        raise ValueError(f"encoding must be '' or 'utf-8', not {encoding!r}")
    return [_shaped(lowered, tensor.shape)]


def string_split(inputs: list[Array], attrs: dict[str, Any]) -> list[Array]:
    tensor, separator = inputs
    if tensor.ndim != 1 or separator.size != 1:
        raise ValueError("StringSplitV2 takes a vector of strings and one separator")
    most, (delimiter,) = attrs.get("maxsplit", -1), _strings(separator)
    rows = [text.split(delimiter or None, most) if most else [text] for text in _strings(tensor)]
    if most > 0 and not delimiter:  # after its last split TensorFlow keeps the rest, even if empty
        rows = [[*row, b""] if len(row) == most else row for row in rows]
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    tokens = [token for row in rows for token in row]
    indices = np.empty((len(tokens), 2), np.int64)
    indices[:, 0] = np.repeat(np.arange(len(rows)), lengths)
    indices[:, 1] = np.arange(len(tokens)) - np.repeat(lengths.cumsum() - lengths, lengths)
    return [indices, _shaped(tokens, -1), np.array([len(rows), lengths.max(initial=0)])]


def import_re2() -> Any:
    return import_extra("re2", "text", "StaticRegexReplace")


class _Replacer:
    """RE2's own Replace and GlobalReplace, which its Python module does not expose."""

    def __init__(self, pattern: bytes, rewrite: bytes, replace_global: bool) -> None:
        re2 = import_re2()
        options = re2.Options()
        options.log_errors = False
        try:
            self._regex = re2.compile(pattern, options)
        except re2.error as error:
            raise ValueError(f"the pattern {pattern!r} is invalid: {error}") from None
        self._replace_global = replace_global
        self._pieces: list[bytes | int] = []  # text, or the number of a group
        for index, piece in enumerate(_REWRITE_ESCAPE.split(rewrite)):
            if index % 2 == 0 or piece == b"\\":
                self._pieces.append(piece)
            elif piece.isdigit() and int(piece) <= self._regex.groups:
                self._pieces.append(int(piece))
            else:
                raise ValueError(f"the rewrite {rewrite!r} has an invalid escape")

    def __call__(self, text: bytes) -> bytes:
        parts: list[bytes] = []
        copied, position, last_end = 0, 0, -1
        while position <= len(text) and (match := self._regex.search(text, position)):
            start, end = match.span()
            if start == end == last_end:  # an empty match may not touch the previous one
                position += _character_size(text[position : position + 4])
                continue
            parts.append(text[copied:start])
            parts += [p if isinstance(p, bytes) else match[p] or b"" for p in self._pieces]
            copied = position = last_end = end
            if not self._replace_global:
                break
        return b"".join([*parts, text[copied:]]) if parts else text


def _character_size(head: bytes) -> int:
    """Of the UTF-8 character that starts these bytes, or 1 if none does."""
    return len(encode_text(head.decode(errors="surrogateescape")[:1])) or 1


_replacer = functools.lru_cache(maxsize=64)(_Replacer)


def static_regex_replace(inputs: list[Array], attrs: dict[str, Any]) -> list[Array]:
    (tensor,) = inputs
    pattern, rewrite = encode_text(attrs.get("pattern")), encode_text(attrs.get("rewrite"))
    replace = _replacer(pattern, rewrite, bool(attrs.get("replace_global", True)))
    return [_shaped(list(map(replace, _strings(tensor))), tensor.shape)]


TEXT_OPS: dict[str, OpFunction] = {
    "StringLower": string_lower,
    "StringSplitV2": string_split,
    "StaticRegexReplace": static_regex_replace,
}
