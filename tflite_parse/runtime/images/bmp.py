"""BMP as TensorFlow reads it: rows of plain bytes, with no palette, masks or compression."""

from __future__ import annotations

import struct

import numpy as np

from tflite_parse._values import Array
from tflite_parse.runtime.images.libraries import check_size

_HEADER = struct.Struct("<10xi4xii2xh")


def decode_bmp(data: bytes, channels: int) -> Array:
    start, width, height, bits = _HEADER.unpack_from(data)
    stored, rows = bits // 8, abs(height)
    row_bytes = (stored * width + 3) // 4 * 4
    if stored not in (1, 3, 4) or min(width, rows) < 1 or len(data) != start + rows * row_bytes:
        raise ValueError(
            "a BMP image must be whole and uncompressed, with 8, 24 or 32 bits a pixel"
        )
    check_size(width, rows)
    lines = np.frombuffer(data, np.uint8, offset=start).reshape(rows, row_bytes)
    pixels = lines[:: -1 if height > 0 else 1, : stored * width].reshape(rows, width, stored)
    channels = channels or stored
    order = [0, 0, 0] if stored == 1 else [2, 1, 0, 3][:stored]
    pixels = pixels[..., order[:channels]]
    return np.pad(pixels, [(0, 0), (0, 0), (0, channels - pixels.shape[-1])], constant_values=255)
