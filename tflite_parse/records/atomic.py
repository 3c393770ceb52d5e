"""Writing files so that no byte is lost, and a failure leaves what was there."""

from __future__ import annotations

import contextlib
import errno
import io
import os
import re
import secrets
import select
import shutil
import stat
import sys
from collections.abc import Iterator
from typing import IO, Any, cast

from tflite_parse.records import remote

_DESCRIPTOR = re.compile(r"(?:/dev|/proc/\d+(?:/task/\d+)?)/fd/(\d+)")
_MOST_LINKS = 40


class _WholeWrites(io.RawIOBase):
    def __init__(self, file: Any) -> None:
        self._file = file

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        while rest:
            count = self._file.write(rest)
            if count is None and isinstance(self._file, io.RawIOBase):  # full, and not blocking
                select.select([], [self._file], [])
            elif count == 0:
                raise OSError(errno.EIO, "the file takes no more bytes")
            else:
                rest = rest[len(rest) if count is None else count :]
        return len(whole)


def writing_whole(file: Any) -> IO[bytes]:
    """A stream that cannot seek, and goes on after a short write. It leaves `file` open."""
    return cast(IO[bytes], _WholeWrites(file))


def _named_descriptor(path: str) -> int | None:
    """The open descriptor that a path such as /dev/stdout stands for."""
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        if match := _DESCRIPTOR.fullmatch(os.path.join(os.path.realpath(folder), name)):
            # The command line moves standard error away from descriptor 2.
            return sys.stderr.fileno() if match[1] == "2" else int(match[1])
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def _take_owner(draft: str, old: os.stat_result) -> bool:
    new = os.stat(draft)
    try:
        if sys.platform != "win32" and (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
            os.chown(draft, old.st_uid, old.st_gid)
    except OSError:
        return False
    os.chmod(draft, stat.S_IMODE(old.st_mode))
    return True


class _LocalDraft:
    def __init__(self, path: str, name: str, old: os.stat_result | None) -> None:
        self._mode = stat.S_IMODE(old.st_mode) if old else 0o666
        if old and not (self._mode & 0o222 and os.access(path, os.W_OK)):
            raise PermissionError(errno.EACCES, "the file is read-only", path)
        self._path, self._old, self._target = path, old, os.path.realpath(path)
        self._draft = os.path.join(os.path.dirname(self._target), name)

    def _create(self, name: str, flags: int) -> int:
        try:
            return os.open(name, flags, self._mode)
        except OSError as error:
            error.filename = self._path
            raise

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with open(self._draft, "xb", opener=self._create) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())

    def commit(self) -> None:
        if self._old is None or _take_owner(self._draft, self._old):
            os.replace(self._draft, self._target)
        else:  # only root may give a file away, so another user's file is filled in place
            shutil.copyfile(self._draft, self._target)
            self.discard()

    def discard(self) -> None:
        with contextlib.suppress(OSError):
            os.unlink(self._draft)


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except FileNotFoundError:
        return None


class Drafts:
    """New files, which all take their places once the `with` block has ended well."""

    def __init__(self) -> None:
        self._pending: list[_LocalDraft | remote.Draft] = []

    def __enter__(self) -> Drafts:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            while self._pending and failure is None:
                self._pending[-1].commit()
                self._pending.pop()
        finally:
            for draft in self._pending:
                draft.discard()

    @contextlib.contextmanager
    def open(self, path: str) -> Iterator[IO[bytes]]:
        """Pipes, devices and open descriptors cannot be replaced, so they are written at once."""
        path, name = remote.to_local(path), f".{secrets.token_hex(8)}.tmp"
        if not os.path.basename(path):
            raise IsADirectoryError(errno.EISDIR, "expected the name of a file", path)
        old = None if remote.is_url(path) else _status(path)
        descriptor = _named_descriptor(path) if old else None
        if descriptor is not None or (old and not stat.S_ISREG(old.st_mode)):
            with open(path if descriptor is None else os.dup(descriptor), "wb", 0) as stream:
                yield writing_whole(stream)
            return
        draft = remote.Draft(path, name) if remote.is_url(path) else _LocalDraft(path, name, old)
        self._pending.append(draft)
        with draft.open() as file:
            yield file


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Yields a new file, which takes the place of `path` if the block ends well."""
    with Drafts() as drafts, drafts.open(os.fspath(path)) as file:
        yield file
