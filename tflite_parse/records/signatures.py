"""Telling what a file is from its first bytes."""

from __future__ import annotations

import re

from tflite_parse._native.frames import has_frame_header

HEAD_BYTES = 16

PARQUET = "Parquet"
_MAGICS = {
    b"\x1f\x8b": "gzip",
    b"PAR1": PARQUET,
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\xff\x06\x00\x00sNaPpY": "Snappy",
    b"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f": "ArrayRecord",
    b"\xfd7zXZ\x00": "xz",
    b"\x04\x22\x4d\x18": "lz4",
    b"PK\x03\x04": "zip",
    **{b"BZh%d" % level: "bzip2" for level in range(1, 10)},
}
# A Snappy block's size, the varint of its size once decompressed, and the tag of a literal.
_SNAPPY_BLOCK = re.compile(rb"(\0...)([\x80-\xff]{0,3}[\x01-\x7f])(.)", re.DOTALL)


def _is_zlib(head: bytes) -> bool:
    is_header = len(head) > 1 and head[0] & 0x8F == 8 and (head[0] * 256 + head[1]) % 31 == 0
    # A damaged TFRecord's first length may spell one too, but has zeros for its upper half.
    return is_header and not head[1] & 0x20 and head[4:8] != bytes(4)


def _snappy_size(head: bytes) -> int | None:
    """What the Snappy block at the start holds once decompressed, if there is one."""
    if not (block := _SNAPPY_BLOCK.match(head)):
        return None
    size = sum((byte & 0x7F) << 7 * at for at, byte in enumerate(block[2]))
    is_plausible = 0 < int.from_bytes(block[1]) <= 32 + size + size // 6 and block[3][0] & 3 == 0
    return size if is_plausible else None


def identify(head: bytes) -> str | None:
    """Returns "plain" for a TFRecord, whose first length may spell any magic, or another name."""
    if not head or has_frame_header(head):
        return "plain"
    if name := next((name for magic, name in _MAGICS.items() if head.startswith(magic)), None):
        return name
    # TensorFlow's Snappy files have no magic. Hadoop's start with the decompressed size.
    if _snappy_size(head) or _snappy_size(head[4:]) == int.from_bytes(head[:4]):
        return "Snappy"
    return "zlib" if _is_zlib(head) else None
