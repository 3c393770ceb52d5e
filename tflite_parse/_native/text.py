"""What the text ops in C can do by themselves."""

from __future__ import annotations

from tflite_parse._native import builtins
from tflite_parse._values import encode_text


def c_takes_replacement(pattern: str | bytes, rewrite: str | bytes) -> bool:
    """Whether C does this regex replacement, global or not, without RE2."""
    return bool(builtins.takes_replacement(encode_text(pattern), encode_text(rewrite)))
