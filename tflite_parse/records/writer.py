"""Writing TFRecord files, and sets of shards in any format."""

from __future__ import annotations

import itertools
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import IO, Any

from tflite_parse._native.frames import as_record, frame_records
from tflite_parse.parsing.batches import Record, as_batch
from tflite_parse.records import remote
from tflite_parse.records.atomic import Drafts, writing_whole
from tflite_parse.records.compression import choose_compression, compressing
from tflite_parse.records.paths import PathLike, shard_count, shard_names
from tflite_parse.records.reader import read_records

_CHUNK_BYTES = 512 * 1024
_CHUNK_RECORDS = 8192
_MOST_SHARDS = 99_999  # whose names still sort in their order


def output_names(path: str) -> list[str]:
    """The files of a `name@N` shard set. As in reading, a file's own name comes first."""
    path = remote.to_local(path)
    count = shard_count(path)
    if count is None or os.path.isfile(path):
        return [path]
    if count > _MOST_SHARDS:
        raise ValueError(f"{count} shards are past the limit of {_MOST_SHARDS}")
    return list(shard_names(path))


def write_shards(
    names: list[str], total: int, wrapper: str, write: Callable[[IO[bytes], int | None], object]
) -> None:
    """Has `write` put an even share of `total` records in each file, and all the rest in the last.

    One file is open at a time, and none takes its place until all are whole.
    """
    share, extra = divmod(total, len(names))
    with Drafts() as drafts:
        for index, name in enumerate(names):
            with drafts.open(name) as file, compressing(file, wrapper) as stream:
                write(stream, None if index == len(names) - 1 else share + (index < extra))


def _scratch_file(beside: str) -> IO[bytes]:
    """The output's own folder has room for it, where the system's may be small."""
    folder = None if remote.is_url(beside) else os.path.dirname(beside) or os.curdir
    if folder and not os.path.isdir(folder):
        raise remote.not_found(folder)
    return tempfile.TemporaryFile(dir=folder)


def _frozen(records: Iterable[Any]) -> Iterator[bytes]:
    """A generator may go on to reuse its buffer."""
    return map(as_record, records, itertools.count())


def _write_frames(file: IO[bytes], records: Iterable[bytes]) -> int:
    chunk: list[bytes] = []
    size = count = 0
    for record in records:
        chunk.append(record)
        size += len(record)
        if size >= _CHUNK_BYTES or len(chunk) == _CHUNK_RECORDS:
            file.write(frame_records(chunk).data)
            chunk, size, count = [], 0, count + len(chunk)
    file.write(frame_records(chunk).data)
    return count + len(chunk)


def _write_files(names: list[str], records: Iterable[Any], total: int, wrapper: str) -> int:
    remaining, counts = _frozen(records), []

    def write(file: IO[bytes], count: int | None) -> None:
        counts.append(_write_frames(file, itertools.islice(remaining, count)))

    write_shards(names, total, wrapper, write)
    return sum(counts)


def write_records(
    path: PathLike | IO[bytes], records: Iterable[Record], compression: str | None = None
) -> int:
    """Writes a TFRecord file, or a `name@N` set of them in order. Returns the number of records.

    `compression` is "gzip", "zlib" or "none"; by default it follows the path's suffix. A write that
    fails leaves existing files as they were.
    """
    if isinstance(records, str | Record):
        raise TypeError("expected an iterable of records, found one string")
    if hasattr(records, "__array__"):
        records = as_batch(records)[0]
    if not isinstance(path, str | bytes | os.PathLike):
        with compressing(writing_whole(path), choose_compression("", compression)) as stream:
            return _write_frames(stream, _frozen(records))
    names = output_names(os.fsdecode(path))
    wrapper = choose_compression(names[0], compression)
    if len(names) == 1:
        return _write_files(names, records, 0, wrapper)
    if isinstance(records, Sized):
        return _write_files(names, records, len(records), wrapper)
    with _scratch_file(names[0]) as scratch:  # to count them
        total = _write_frames(scratch, _frozen(records))
        scratch.seek(0)
        return _write_files(names, read_records(scratch), total, wrapper)
