"""Where a plain TFRecord's frames lie: found from their lengths, or kept in DALI's index files."""

from __future__ import annotations

import array
import contextlib
import io
import os
from typing import IO

import numpy as np

from tflite_parse._native.frames import FRAME_BYTES, HEADER_BYTES, MAX_RECORD_BYTES, read_frames
from tflite_parse._values import Array
from tflite_parse.errors import RecordFileError, printable
from tflite_parse.records import remote
from tflite_parse.records.atomic import replacing
from tflite_parse.records.compression import WINDOW_BITS
from tflite_parse.records.paths import INDEX_SUFFIXES, open_file
from tflite_parse.records.signatures import identify
from tflite_parse.records.streams import read_head, refuse_foreign
from tflite_parse.records.tfrecord import describe_fault

# Frames of less than a page have lengths on every page, so those are read in runs.
_PAGE_BYTES = 4096
_RUN_BYTES = 256 * 1024
_REMOTE_BLOCK_BYTES = 1024 * 1024
_LINES_AT_A_TIME = 65536
_RECORD_SUFFIXES = (".tfrecord", ".tfrecords", ".tfrec")


def _refuse_unless_plain(file: IO[bytes], path: str) -> None:
    if not file.seekable():
        raise ValueError(f"{printable(path)}: a pipe cannot be read at random")
    refuse_foreign(head := read_head(file), path)
    if (wrapper := identify(head)) in WINDOW_BITS:
        command = f"tflite-parse copy {printable(path)} -o plain.tfrecord"
        problem = f"a {wrapper} file cannot be read at random; rewrite it with `{command}`"
        raise RecordFileError(problem, path, 0, 0)


def _scan(file: IO[bytes], path: str, size: int) -> Array:
    bounds, ahead = array.array("q", [0]), HEADER_BYTES
    while (start := bounds[-1]) < size:
        file.seek(start)
        records, consumed, next_bytes, fault = read_frames(file.read(ahead), verify_data=False)
        if records:
            bounds.frombytes((start + np.cumsum(records.sizes() + FRAME_BYTES)).tobytes())
            next_bytes = consumed // len(records)
        elif fault or next_bytes == HEADER_BYTES or start + next_bytes > size:
            problem = describe_fault(fault, start, size - start)
            raise RecordFileError(problem, path, len(bounds) - 1, start)
        else:
            bounds.append(start + next_bytes)
        ahead = _RUN_BYTES if next_bytes < _PAGE_BYTES else HEADER_BYTES
    return np.frombuffer(bounds, np.int64)


def stale_advice(index_path: str) -> str:
    return f"the index {printable(index_path)} is stale; delete it, or write it again"


def _read_index(index_path: str) -> Array:
    """Rows of an offset and a size."""
    with open_file(index_path) as file:
        text = file.read()
    if not text.strip():
        return np.empty((0, 2), np.int64)
    try:
        rows = np.loadtxt(io.BytesIO(text), np.int64, ndmin=2, encoding="utf-8-sig")
        if rows.shape[1] == 2:
            return rows
    except ValueError:
        pass
    raise ValueError(
        f"{printable(index_path)}: an index must have an offset and a size on each line"
    )


def _load(file: IO[bytes], path: str, size: int, index_path: str) -> Array:
    """The index must cover the file exactly. Reading checks each entry, and this the outer two."""
    starts, sizes = _read_index(index_path).T
    bounds = np.append(starts, size)
    is_wrong = (np.diff(bounds) != sizes) | (sizes < FRAME_BYTES)
    is_wrong |= sizes > MAX_RECORD_BYTES + FRAME_BYTES
    fits = bounds[0] == 0 and not is_wrong.any()
    for row in (0, -1) if fits and size else ():
        file.seek(int(starts[row]))
        fits = fits and read_frames(file.read(HEADER_BYTES), False).next_bytes == sizes[row]
    if not fits:
        raise RecordFileError(stale_advice(index_path), path, 0, 0)
    return bounds


def _index_names(path: str) -> list[str]:
    stem, suffix = os.path.splitext(path)
    stems = [path, stem] if suffix in _RECORD_SUFFIXES else [path]
    return [each + end for each in stems for end in INDEX_SUFFIXES]


def find_indexes(paths: list[str]) -> list[str | None]:
    """For each `a.tfrecord`: `a.tfrecord.idx` or `a.idx`, with any of the usual suffixes."""
    stored: set[str] = set()
    for url in {p.rpartition("/")[0]: p for p in paths if remote.is_url(p)}.values():
        with contextlib.suppress(OSError):  # a store may let its files be read, but not listed
            stored |= set() if remote.is_web(url) else remote.list_beside(url)
    return [
        next((name for name in _index_names(path) if name in stored or os.path.isfile(name)), None)
        for path in paths
    ]


def frame_bounds(path: str, index_path: str | None) -> Array:
    """Where each frame starts, and then where the file ends."""
    is_remote = remote.is_url(path)
    with remote.open_to_read(path, _REMOTE_BLOCK_BYTES) if is_remote else open_file(path) as file:
        _refuse_unless_plain(file, path)
        size = file.seek(0, os.SEEK_END)
        return _load(file, path, size, index_path) if index_path else _scan(file, path, size)


def write_index(index_path: str, bounds: Array) -> None:
    with replacing(index_path) as file:
        for at in range(0, len(bounds) - 1, _LINES_AT_A_TIME):
            part = bounds[at : at + _LINES_AT_A_TIME + 1]
            rows = zip(part[:-1].tolist(), np.diff(part).tolist(), strict=True)
            file.write(b"".join([b"%d %d\n" % row for row in rows]))
