"""The libraries of the extra `image`, and the limit on what they may decode."""

from __future__ import annotations

import io
import math
from typing import Any

from tflite_parse._extras import import_extra

MAX_PIXELS = 2**27  # in all of an image's frames


def _import(module: str) -> Any:
    return import_extra(module, "image", "decoding images")


def import_simplejpeg() -> Any:
    return _import("simplejpeg")


def import_libraries(_: object) -> None:
    import_simplejpeg()
    _import("PIL.Image")


def check_size(*sizes: int) -> None:
    if math.prod(sizes) > MAX_PIXELS:
        shape = " x ".join(map(str, sizes))
        raise ValueError(f"an image of {shape} is past the limit of {MAX_PIXELS} pixels")


def open_image(kind: str, data: bytes) -> Any:
    """Reads only the header. Image.open would apply the application's limit in place of ours."""
    image = getattr(_import(f"PIL.{kind}ImagePlugin"), f"{kind}ImageFile")(io.BytesIO(data))
    check_size(*image.size)
    return image
