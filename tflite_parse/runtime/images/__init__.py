"""The ops that decode images, pixel for pixel as TensorFlow does."""

from __future__ import annotations

import functools
import struct
from typing import Any

import numpy as np

from tflite_parse._values import Array
from tflite_parse.runtime.images.bmp import decode_bmp
from tflite_parse.runtime.images.frames import decode_gif, decode_webp
from tflite_parse.runtime.images.jpeg import decode_jpeg
from tflite_parse.runtime.images.libraries import import_libraries
from tflite_parse.runtime.images.png import decode_png
from tflite_parse.runtime.python_op import PythonOp

_SIGNATURES = {
    b"\xff\xd8\xff": "JPEG",
    b"\x89PNG": "PNG",
    b"GIF8": "GIF",
    b"BM": "BMP",
    b"RIFF": "WebP",
}
_COMMON = ("JPEG", "PNG", "GIF")
# The data, and not the op's name, decides among these.
_FORMATS = {
    "DecodeJpeg": _COMMON,
    "DecodePng": _COMMON,
    "DecodeGif": _COMMON,
    "DecodeBmp": ("BMP",),
    "DecodeImage": (*_COMMON, "BMP", "WebP"),
}
_CHANNELS = {
    "JPEG": (0, 1, 3),
    "PNG": (0, 1, 3, 4),
    "GIF": (0, 3),
    "BMP": (0, 3, 4),
    "WebP": (0, 3, 4),
}


def _decode(kind: str, data: bytes, channels: int, dtype: Any, attrs: dict[str, Any]) -> Array:
    if kind == "JPEG":
        return decode_jpeg(data, channels, attrs)
    if kind == "PNG":
        return decode_png(data, channels, is_deep=dtype != np.uint8)
    if kind == "BMP":
        return decode_bmp(data, channels)
    expands = attrs.get("expand_animations", True)
    frames = decode_gif(data, expands) if kind == "GIF" else decode_webp(data, channels)
    return frames if expands else frames[0]


def _convert(pixels: Array, dtype: Any) -> Array:
    if dtype == np.float32:
        return np.multiply(pixels, np.float32(1 / np.iinfo(pixels.dtype).max), dtype=np.float32)
    if dtype not in (np.uint8, np.uint16):
        raise ValueError(f"dtype must be uint8, uint16 or float32, not {dtype}")
    return pixels if pixels.dtype == dtype else pixels.astype(np.uint16) << 8


def _run(op: str, inputs: list[Array], attrs: dict[str, Any]) -> list[Array]:
    (contents,) = inputs
    if contents.dtype != object or contents.size != 1:
        raise ValueError("contents must be one string")
    data, dtype = contents.item(), attrs.get("dtype", np.dtype(np.uint8))
    channels = 3 if op == "DecodeGif" else attrs.get("channels", 0)
    kind = next((name for start, name in _SIGNATURES.items() if data.startswith(start)), "")
    if kind not in _FORMATS[op]:
        raise ValueError(f"the data is not an image of these kinds: {', '.join(_FORMATS[op])}")
    if channels not in _CHANNELS[kind]:
        raise ValueError(f"for {kind}, channels must be one of {_CHANNELS[kind]}, not {channels}")
    try:
        pixels = _decode(kind, data, channels, dtype, attrs)
    except (OSError, SyntaxError, EOFError, LookupError, struct.error) as error:  # as Pillow's are
        raise ValueError(f"the {kind} image is damaged: {error}") from error
    if op == "DecodeGif" and pixels.ndim == 3:
        pixels = pixels[np.newaxis]
    elif op in ("DecodeJpeg", "DecodePng") and pixels.ndim == 4:
        if len(pixels) > 1:
            raise ValueError("an animated GIF needs DecodeGif or DecodeImage")
        pixels = pixels[0]
    return [_convert(pixels, dtype)]


IMAGE_OPS = [
    PythonOp(op, functools.partial(_run, op), {"dtype": "type"}, import_libraries, is_ours=True)
    for op in _FORMATS
]
