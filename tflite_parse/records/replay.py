"""Files that must be read more than once, or out of order."""

from __future__ import annotations

import io
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, cast

from tflite_parse.records import remote
from tflite_parse.records.inflation import arrived
from tflite_parse.records.paths import File, label, open_file

_COPIED_BYTES = 1024 * 1024  # at a time


class Replay:
    """The rest of an open file, of which `head` was just read. A pipe is first copied to disk."""

    def __init__(self, file: IO[bytes], name: str, head: bytes = b"") -> None:
        self.name, self._lock = name, threading.Lock()
        if getattr(file, "seekable", bool)():
            self._file, self._start = file, file.tell() - len(head)
        else:
            self._file, self._start = tempfile.TemporaryFile(), 0  # noqa: SIM115
            weakref.finalize(self, self._file.close)
            self._file.write(head)
            self._file.writelines(iter(lambda: arrived(file.read(_COPIED_BYTES)), b""))
        self._file.seek(0, os.SEEK_END)
        self.size = self._file.tell() - self._start

    def read_at(self, offset: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(self._start + offset)
            return self._file.read(size)

    def open(self) -> IO[bytes]:
        """A reader with a position of its own."""
        return cast(IO[bytes], _Reader(self))


class _Reader(io.RawIOBase):
    def __init__(self, replay: Replay) -> None:
        self.name, self._replay, self._offset = replay.name, replay, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._offset = offset + (0, self._offset, self._replay.size)[whence]
        return self._offset

    def readinto(self, buffer: Any) -> int:
        data = self._replay.read_at(self._offset, len(buffer))
        buffer[: len(data)] = data
        self._offset += len(data)
        return len(data)


def _replay(file: File) -> str | Replay:
    with open_file(file) as opened:
        return file if isinstance(file, str) and opened.seekable() else Replay(opened, label(file))


def rereadable(files: Iterable[File]) -> Callable[[], Iterator[File]]:
    """A function that gives the files, each time from where they stand now."""
    replays = [f if isinstance(f, str) and remote.is_url(f) else _replay(f) for f in files]
    return lambda: (each if isinstance(each, str) else each.open() for each in replays)
