"""JPEG through libjpeg-turbo, with the settings that TensorFlow gives it."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from tflite_parse._values import Array
from tflite_parse.runtime.images.libraries import check_size, import_simplejpeg, open_image

_START_OF_SCAN, _END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"
_IS_FAST = {"": True, "INTEGER_FAST": True, "INTEGER_ACCURATE": False}


def _scaling(height: int, width: int, ratio: int) -> dict[str, int]:
    """simplejpeg takes a size, and finds the fewest eighths of the image that reach it."""
    if ratio not in (1, 2, 4, 8):
        raise ValueError(f"ratio must be 1, 2, 4 or 8, not {ratio}")
    if ratio in (2, 4) and max(height, width) < 8:
        raise ValueError("an image under 8 pixels on each side cannot be scaled")
    return (
        {} if ratio == 1 else {"min_height": -(-height // ratio), "min_width": -(-width // ratio)}
    )


def _from_cmyk(inks: Array, data: bytes) -> Array:
    is_inverted = "adobe" in open_image("Jpeg", data).info
    light = (inks if is_inverted else 255 - inks).astype(np.uint16)
    return (light[..., :3] * light[..., 3:] // 255).astype(np.uint8)


def decode_jpeg(data: bytes, channels: int, attrs: dict[str, Any]) -> Array:
    simplejpeg, method = import_simplejpeg(), attrs.get("dct_method", "")
    if method not in _IS_FAST:
        raise ValueError(f"dct_method must be one of {list(_IS_FAST)}")
    height, width, stored, _ = simplejpeg.decode_jpeg_header(data, strict=False)
    check_size(width, height)
    colorspace = "GRAY" if channels == 1 or (channels == 0 and stored == "Gray") else "RGB"
    if stored in ("CMYK", "YCCK"):
        if channels == 1:
            raise ValueError("a CMYK image cannot be read with channels=1")
        colorspace = "CMYK"
    decode = functools.partial(
        simplejpeg.decode_jpeg,
        data,
        colorspace,
        fastdct=_IS_FAST[method],
        fastupsample=not attrs.get("fancy_upscaling", True),
        **_scaling(height, width, attrs.get("ratio", 1)),
    )
    try:
        pixels: Array = decode()
    except ValueError:  # TensorFlow lets all warnings pass but that of a missing end
        is_cut = data.rfind(_END_OF_IMAGE) < data.rfind(_START_OF_SCAN)
        if is_cut and not attrs.get("try_recover_truncated"):
            raise
        pixels = decode(strict=False)
    return _from_cmyk(pixels, data) if colorspace == "CMYK" else pixels
