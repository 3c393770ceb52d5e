"""PNG: Pillow reads the samples, and these steps then do what TensorFlow asks of libpng."""

from __future__ import annotations

import struct
import zlib
from typing import Any

import numpy as np

from tflite_parse._values import Array
from tflite_parse.runtime.images.libraries import open_image

_GRAY, _RGB, _PALETTE, _GRAY_ALPHA, _RGBA = 0, 2, 3, 4, 6
_FIRST_CHUNK_AT, _DEPTH_AT, _COLOR_TYPE_AT = 8, 24, 25
_CHUNK_HEADER, _CHECKSUM = struct.Struct(">I4s"), struct.Struct(">I")
_GRAY_WEIGHTS = np.array([9797, 19234, 3737], np.uint32)  # of 2**15
_SRGB_GAMMA = 0.45455


def _read_as(data: bytes, raw_mode: str) -> Array:
    image = open_image("Png", data)
    image.tile = [image.tile[0]._replace(args=raw_mode)]
    return np.asarray(image)


def _samples(image: Any, data: bytes, depth: int, color_type: int) -> Array:
    """[height, width, samples] of 8 or 16 bits, with a narrow gray spread over 8."""
    if depth < 16 or color_type == _GRAY:
        return np.atleast_3d(np.asarray(image.convert("L") if image.mode == "1" else image))
    # Pillow keeps only the high byte of a colour's sample, so it is asked for the other as well.
    if color_type == _GRAY_ALPHA:
        return _read_as(data, "RGBA").view(">u2").astype(np.uint16)
    high, low = np.asarray(image), _read_as(data, f"{image.mode};16L")
    return np.stack([high, low], axis=-1).view(">u2")[..., 0].astype(np.uint16)


def _read_chunks(data: bytes) -> dict[bytes, bytes]:
    """Those before the pixels, as they are stored, since Pillow's versions each adjust some.

    Checks the checksums of the rest, as Pillow does not while it loads.
    """
    chunks: dict[bytes, bytes] = {}
    at, has_pixels = _FIRST_CHUNK_AT, False
    while (header := _CHUNK_HEADER.unpack_from(data, at))[1] != b"IEND":
        (size, name), start = header, at + _CHUNK_HEADER.size
        content, (checksum,) = data[start : start + size], _CHECKSUM.unpack_from(data, start + size)
        has_pixels |= name == b"IDAT"
        if not has_pixels:
            chunks.setdefault(name, content)
        elif zlib.crc32(content, zlib.crc32(name)) != checksum:
            raise OSError(f"the checksum of its {name!r} chunk is wrong")
        at = start + size + _CHECKSUM.size
    return chunks


def _look_up(table: bytes, indices: Array, width: int, filler: bytes) -> Array:
    rows = np.frombuffer(table.ljust(256 * width, filler), np.uint8, 256 * width)
    return rows.reshape(256, width)[indices[..., 0]]


def _alpha(samples: Array, transparent: bytes | None, depth: int, color_type: int) -> Array:
    if color_type in (_GRAY_ALPHA, _RGBA):
        return samples[..., -1:]
    if transparent is None:  # TensorFlow fills with the file's largest sample, even where that is 1
        return np.full_like(samples[..., :1], 2**depth - 1)
    if color_type == _PALETTE:
        return _look_up(transparent, samples, 1, b"\xff")
    most = np.iinfo(samples.dtype).max
    key = (np.frombuffer(transparent, ">u2") & 2**depth - 1) * (most // (2**depth - 1))
    return np.where((samples != key).any(axis=-1, keepdims=True), most, 0).astype(samples.dtype)


def _power_table(exponent: float) -> Array:
    return np.floor(255 * (np.arange(256) / 255) ** exponent + 0.5).astype(np.uint8)


def _to_gray(colors: Array, info: dict[str, Any]) -> Array:
    """libpng mixes linear light where the file states a gamma, and else the samples themselves."""
    gamma = _SRGB_GAMMA if "srgb" in info else info.get("gamma") or 1
    if abs(gamma - 1) <= 0.05:
        rounding = 2**14 if colors.dtype == np.uint16 else 0
        gray = (colors @ _GRAY_WEIGHTS + rounding) >> 15
    elif colors.dtype == np.uint16:
        raise ValueError("a 16-bit colour PNG that states a gamma cannot be read with channels=1")
    else:
        gray = _power_table(gamma)[(_power_table(1 / gamma)[colors] @ _GRAY_WEIGHTS + 2**14) >> 15]
        gray = np.where((colors == colors[..., :1]).all(axis=-1), colors[..., 0], gray)
    return np.atleast_3d(gray.astype(colors.dtype))


def decode_png(data: bytes, channels: int, is_deep: bool) -> Array:
    """The result has 16 bits if `is_deep`, and else 8."""
    image, depth, color_type = open_image("Png", data), data[_DEPTH_AT], data[_COLOR_TYPE_AT]
    chunks = _read_chunks(data)
    samples, transparent = _samples(image, data, depth, color_type), chunks.get(b"tRNS")
    if color_type == _PALETTE:
        channels = channels or (4 if transparent else 3)
        pixels = _look_up(chunks.get(b"PLTE", b""), samples, 3, b"\0")
    else:
        channels = channels or samples.shape[-1]
        pixels = samples[..., : 3 if color_type in (_RGB, _RGBA) else 1]
    if channels < 3 and pixels.shape[-1] == 3:
        pixels = _to_gray(pixels, image.info)
    elif channels >= 3 and pixels.shape[-1] == 1:
        pixels = pixels.repeat(3, axis=-1)
    if channels % 2 == 0:
        pixels = np.concatenate([pixels, _alpha(samples, transparent, depth, color_type)], axis=-1)
    if is_deep == (depth == 16):
        return pixels
    return pixels.astype(np.uint16) * 257 if is_deep else (pixels >> 8).astype(np.uint8)
