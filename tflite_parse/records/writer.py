"""Writing TFRecord files."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from isal import isal_zlib

from tflite_parse._native.frames import as_record, frame_records
from tflite_parse.parsing.batches import Record, as_batch
from tflite_parse.records.atomic import replacing
from tflite_parse.records.streams import WINDOW_BITS

_CHUNK_BYTES = 512 * 1024
_CHUNK_RECORDS = 8192
_SUFFIXES = {".gz": "gzip", ".gzip": "gzip", ".zlib": "zlib", ".zz": "zlib"}


def _chunks(records: Iterable[Any]) -> Iterator[list[bytes]]:
    chunk: list[bytes] = []
    size = 0
    for index, record in enumerate(records):
        chunk.append(as_record(record, index))  # a generator may go on to reuse its buffer
        size += len(chunk[-1])
        if size >= _CHUNK_BYTES or len(chunk) == _CHUNK_RECORDS:
            yield chunk
            chunk, size = [], 0
    yield chunk


def write_records(
    path: str | os.PathLike[str] | IO[bytes],
    records: Iterable[Record],
    compression: str | None = None,
) -> int:
    """Writes a TFRecord file, and returns the number of records.

    `compression` is "gzip", "zlib" or "none"; by default it follows the path's suffix. A write that
    fails leaves an existing file as it was.
    """
    opened: contextlib.AbstractContextManager[IO[bytes]]
    if isinstance(path, str | os.PathLike):
        opened, suffix = replacing(path), Path(path).suffix.lower()
    else:
        opened, suffix = contextlib.nullcontext(path), ""
    wrapper = (
        _SUFFIXES.get(suffix, "none") if compression is None else compression.lower() or "none"
    )
    if wrapper not in ("none", *WINDOW_BITS):
        raise ValueError(f"compression must be 'gzip', 'zlib' or 'none', not {compression!r}")
    if isinstance(records, str | Record):
        raise TypeError("expected an iterable of records, found one string")
    if hasattr(records, "__array__"):
        records = as_batch(records)[0]
    deflater = None if wrapper == "none" else isal_zlib.compressobj(wbits=WINDOW_BITS[wrapper])
    count = 0
    with opened as file:
        for chunk in _chunks(records):
            frames = frame_records(chunk).data
            file.write(deflater.compress(frames) if deflater else frames)
            count += len(chunk)
        if deflater:
            file.write(deflater.flush())
    return count
