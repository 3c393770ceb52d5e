"""Records of many local files, with a bound on how many the process keeps open."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable

from tflite_parse._native.frames import read_records_at

_LIMIT = 512 if sys.platform == "win32" else os.sysconf("SC_OPEN_MAX")
_MOST_OPEN_FILES = min(_LIMIT // 4, 128) if _LIMIT > 0 else 128
_FILES_AT_A_TIME = 8  # that one thread holds, where not all can stay open


class _Descriptor(int):
    """Closes once neither the cache nor a reader holds it, so that no lock is needed."""

    def __del__(self, close: Callable[[int], None] = os.close) -> None:  # `os` may be gone at exit
        close(self)


class LocalFile:
    """Hashed by identity, so that a new source never gets an old file of the same name."""

    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(path)


@functools.lru_cache(_MOST_OPEN_FILES)
def _open(file: LocalFile) -> int:
    return _Descriptor(os.open(file.path, os.O_RDONLY | getattr(os, "O_BINARY", 0)))


close_idle_files = _open.cache_clear


def read_local(
    files: list[LocalFile], numbers: list[int], starts: list[int], sizes: list[int]
) -> tuple[list[bytes], int]:
    """As read_records_at, in the files with these numbers. No read moves a shared position."""
    if len(files) <= _MOST_OPEN_FILES or len(numbers) <= _FILES_AT_A_TIME:
        opened = {number: _open(files[number]) for number in set(numbers)}
        return read_records_at(list(map(opened.__getitem__, numbers)), starts, sizes)
    records: list[bytes] = []
    for at in range(0, len(numbers), _FILES_AT_A_TIME):
        part = slice(at, at + _FILES_AT_A_TIME)
        more, fault = read_local(files, numbers[part], starts[part], sizes[part])
        records += more
        if len(more) < len(numbers[part]):
            break
    return records, fault
