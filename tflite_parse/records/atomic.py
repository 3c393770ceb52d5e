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


def _commit(draft: str, target: str, old: os.stat_result | None) -> None:
    if old is None or _take_owner(draft, old):
        os.replace(draft, target)
    else:  # only root may give a file away, so another user's file is filled in place
        shutil.copyfile(draft, target)


class Drafts(contextlib.ExitStack):
    """New files, which all take their places once the `with` block has ended well."""

    def _when_done(self, draft: str, target: str, old: os.stat_result | None) -> None:
        def finish(failure: object, *_: object) -> None:
            try:
                if failure is None:
                    _commit(draft, target, old)
            finally:
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(draft)

        self.push(finish)

    @contextlib.contextmanager
    def _draft(self, path: str, old: os.stat_result | None) -> Iterator[IO[bytes]]:
        mode = stat.S_IMODE(old.st_mode) if old else 0o666
        if old and not (mode & 0o222 and os.access(path, os.W_OK)):
            raise PermissionError(errno.EACCES, "the file is read-only", path)
        target = os.path.realpath(path)
        draft = os.path.join(os.path.dirname(target), f".{secrets.token_hex(8)}.tmp")
        try:
            file = open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
        except OSError as error:
            error.filename = path
            raise
        self._when_done(draft, target, old)
        with file:
            yield file
            file.flush()
            os.fsync(file.fileno())

    @contextlib.contextmanager
    def open(self, path: str) -> Iterator[IO[bytes]]:
        """Pipes, devices and open descriptors cannot be replaced, so they are written at once."""
        try:
            old = os.stat(path)
        except FileNotFoundError:
            old = None
        descriptor = _named_descriptor(path) if old else None
        if descriptor is None and (old is None or stat.S_ISREG(old.st_mode)):
            with self._draft(path, old) as file:
                yield file
        else:
            with open(path if descriptor is None else os.dup(descriptor), "wb", 0) as stream:
                yield writing_whole(stream)


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Yields a new file, which takes the place of `path` if the block ends well."""
    with Drafts() as drafts, drafts.open(os.fspath(path)) as file:
        yield file
