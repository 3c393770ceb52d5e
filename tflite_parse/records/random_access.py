"""Any record of many plain TFRecord files, by its number."""

from __future__ import annotations

import bisect
import hashlib
import itertools
import operator
import os
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, SupportsIndex

import numpy as np

from tflite_parse._native.frames import BAD_DATA, FRAME_BYTES, read_frames
from tflite_parse._values import Array, encode_text
from tflite_parse.errors import RecordFileError
from tflite_parse.records import index, remote
from tflite_parse.records.descriptors import LocalFile, close_idle_files, read_local
from tflite_parse.records.paths import PathLike, identity, list_files
from tflite_parse.records.tfrecord import describe_fault

_RECORDS_AT_A_TIME = 64


def _list_paths(paths: PathLike | Iterable[PathLike]) -> list[str]:
    files = list_files(paths)
    if not all(isinstance(file, str) for file in files):
        raise TypeError("random access needs paths or URLs, not open files")
    return list(map(str, files))


def _read_remote(urls: list[str], starts: list[int], sizes: list[int]) -> tuple[list[bytes], int]:
    """As read_local."""
    records: list[bytes] = []
    for data, size in zip(remote.read_ranges(urls, starts, sizes), sizes, strict=True):
        frames = read_frames(data, True)
        if len(frames.records) != 1 or frames.consumed != size:
            return records, 0 if frames.records else frames.fault
        records.append(frames.records[0])
    return records, 0


class RecordSource:
    """The records of plain TFRecord files, by number, as Grain and PyTorch want them.

    `paths` is as for read_records. `indexes` is an index file for each of them in DALI's format; by
    default those that lie beside them are used, and with False none is. A source is thread-safe,
    can be pickled, and works after a fork. Every record's checksum is verified as it is read.
    """

    def __init__(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        indexes: PathLike | Iterable[PathLike] | Literal[False] | None = None,
    ) -> None:
        self._paths = _list_paths(paths)
        self._indexes: Sequence[str | None] = [None] * len(self._paths)
        if indexes is None:
            self._indexes = index.find_indexes(self._paths)
        elif indexes is not False:
            self._indexes = self._one_for_each(_list_paths(indexes))
        bounds = list(map(index.frame_bounds, self._paths, self._indexes))
        # The number of each file's first record, and then the total.
        self._firsts = list(itertools.accumulate((len(b) - 1 for b in bounds), initial=0))
        self._ends = np.array(self._firsts[1:], np.int64)
        # Each file has one bound more than it has records, so record i of file f starts at i + f.
        self._bounds: Array = np.concatenate(bounds) if bounds else np.empty(0, np.int64)
        self._files = list(map(LocalFile, self._paths))
        self._is_remote = any(map(remote.is_url, self._paths))
        weakref.finalize(self, close_idle_files)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        weakref.finalize(self, close_idle_files)

    def _one_for_each(self, indexes: list[str]) -> list[str]:
        if len(indexes) != len(self._paths):
            raise ValueError(f"there are {len(indexes)} indexes for {len(self._paths)} files")
        return indexes

    def __len__(self) -> int:
        return self._firsts[-1]

    def __repr__(self) -> str:
        """The same in every process, for the same paths with the same counts of records."""
        digest = hashlib.sha256(encode_text(repr((self._paths, self._firsts)))).hexdigest()[:16]
        names = f"{self._paths[0]!r}, " if self._paths else ""
        return f"RecordSource({names}{len(self._paths)} files, {len(self)} records, {digest})"

    def _read(self, files: list[int], starts: list[int], sizes: list[int]) -> list[bytes]:
        if self._is_remote:
            records, fault = _read_remote([self._paths[file] for file in files], starts, sizes)
        else:
            records, fault = read_local(self._files, files, starts, sizes)
        if (count := len(records)) < len(files):
            raise self._error(files[count], starts[count], fault)
        return records

    def _file_bounds(self, file: int) -> Array:
        return self._bounds[self._firsts[file] + file : self._firsts[file + 1] + file + 1]

    def _error(self, file: int, start: int, fault: int) -> RecordFileError:
        index_path = self._indexes[file]
        if fault == BAD_DATA:
            problem = describe_fault(fault, start, FRAME_BYTES)
        elif index_path:
            problem = f"the record's length is damaged, or {index.stale_advice(index_path)}"
        else:
            problem = "the file has changed since the source was made"
        record = int(self._file_bounds(file).searchsorted(start))
        return RecordFileError(problem, self._paths[file], record, start)

    def __getitem__(self, number: SupportsIndex) -> bytes:
        given, total = operator.index(number), self._firsts[-1]
        if not -total <= given < total:
            raise IndexError(f"there is no record {given} among {total}")
        at = given % total
        file = bisect.bisect(self._firsts, at) - 1
        start, end = self._bounds[at + file : at + file + 2].tolist()
        return self._read([file], [start], [end - start])[0]

    def __getitems__(self, numbers: Sequence[SupportsIndex]) -> list[bytes]:
        """Several records, for much less than each would cost by itself."""
        given = np.asarray(numbers)
        is_plain = given.dtype.kind in "iu" and given.ndim == 1 and given.size
        if not (is_plain and given.min() >= 0 and given.max() < len(self)):
            return list(map(self.__getitem__, numbers))
        given = given.astype(np.int64, copy=False)
        files = self._ends.searchsorted(given, "right")
        places = given + files
        starts = self._bounds[places]
        sizes = self._bounds[places + 1] - starts
        return self._read(files.tolist(), starts.tolist(), sizes.tolist())

    _getitems = __getitems__  # Grain's name for it

    def __iter__(self) -> Iterator[bytes]:
        for start in range(0, len(self), _RECORDS_AT_A_TIME):
            yield from self.__getitems__(range(start, min(start + _RECORDS_AT_A_TIME, len(self))))

    def write_indexes(self, paths: Iterable[PathLike] | None = None) -> list[str]:
        """Writes an index for each file, by default beside it, and returns their paths."""
        if paths is None:
            found = zip(index.find_indexes(self._paths), self._paths, strict=True)
            names = [name or f"{path}.idx" for name, path in found]
        else:
            each = [paths] if isinstance(paths, str | os.PathLike) else paths
            names = self._one_for_each([os.fspath(path) for path in each])
        own_files = set(map(identity, self._paths)) - {None}
        if taken := next((name for name in names if identity(name) in own_files), None):
            raise ValueError(f"the index {taken!r} would replace a file of records")
        for file, name in enumerate(names):
            index.write_index(name, self._file_bounds(file))
        return names
