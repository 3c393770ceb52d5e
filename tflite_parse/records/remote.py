"""Files that URLs name, through fsspec. Only using one needs the `remote` extra."""

from __future__ import annotations

import contextlib
import errno
import io
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from typing import IO, Any, cast

from tflite_parse._extras import import_extra

BLOCK_BYTES = 8 * 1024 * 1024  # that one request asks for

_URL = re.compile(r"(?:\w+::)*[a-zA-Z][\w+.-]+://")
_LOCAL = ("file://", "local://")
_MOST_SILENT_SECONDS = 300


def is_url(path: str) -> bool:
    return bool(_URL.match(path))


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def not_found(path: str) -> FileNotFoundError:
    return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)


@contextlib.contextmanager
def _naming(url: str) -> Iterator[None]:
    """Each store raises exceptions of its own; these become OSErrors that name the URL."""
    try:
        yield
    except (ImportError, MemoryError):
        raise
    except FileNotFoundError as error:
        cause = error.__cause__  # fsspec calls every failure to reach a web page "not found"
        if is_web(url) and cause and getattr(cause, "status", None) != HTTPStatus.NOT_FOUND:
            raise OSError(errno.EIO, str(cause) or type(cause).__name__, url) from error
        raise not_found(url) from error
    except Exception as error:
        number = getattr(error, "errno", None) or errno.EIO
        raise OSError(number, str(error) or type(error).__name__, url) from error


def _locate(url: str) -> tuple[Any, str]:
    """The file system, and the path in it. It is looked up anew, as it may not survive a fork."""
    options = {}
    if is_web(url):
        # By default a download may take five minutes in all, which is less than an epoch.
        limits = import_extra("aiohttp", "remote", "reading over HTTP").ClientTimeout
        options["client_kwargs"] = {"timeout": limits(None, sock_read=_MOST_SILENT_SECONDS)}
    system, path = import_extra("fsspec", "remote", "using a URL").url_to_fs(url, **options)
    return system, path


def to_local(path: str) -> str:
    """The URL of a local file as a path; anything else as it is."""
    return _locate(path)[1] + "/" * path.endswith("/") if path.startswith(_LOCAL) else path


def identity(url: str) -> object:
    """The same for the spellings of one file, as far as its store can tell without asking."""
    with _naming(url):
        system, path = _locate(url)
        return system.unstrip_protocol(path)


def _urls(url: str, system: Any, path: str, found: Sequence[str]) -> list[str]:
    """Paths of the store, with the host and the chain of protocols that `url` has."""
    before, middle, after = url.rpartition(path or "/")
    return [before + p + after.lstrip("/") if middle else system.unstrip_protocol(p) for p in found]


def kind(url: str) -> str | None:
    """Returns "file", "directory" or None."""
    with contextlib.suppress(FileNotFoundError), _naming(url):
        system, path = _locate(url)
        return str(system.info(path)["type"])
    return None


def list_folder(url: str, depth: int | None = None) -> list[str]:
    with _naming(url):
        system, path = _locate(url)
        return _urls(url, system, path, system.find(path, maxdepth=depth))


def list_beside(url: str) -> set[str]:
    """The files in the same folder. One listing costs less than a request for each."""
    return set(list_folder(url.rpartition("/")[0] + "/", 1))


def glob(url: str) -> list[str]:
    with _naming(url):
        system, path = _locate(url)
        found = system.glob(path, detail=True)
        return _urls(url, system, path, [p for p in found if found[p]["type"] != "directory"])


class _File(io.RawIOBase):
    def __init__(self, url: str, mode: str, label: str, **options: Any) -> None:
        self._label, self._file = label, io.BytesIO()
        with _naming(label):
            self._system, path = _locate(url)  # an archive closes with its file system
            self._file = self._system.open(path, mode, **options)
        self._mode, self._is_stream = mode, options.get("block_size") == 0

    def readable(self) -> bool:
        return self._mode == "rb"

    def writable(self) -> bool:
        return self._mode == "wb"

    def seekable(self) -> bool:
        return self.readable() and not self._is_stream

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with _naming(self._label):
            self._file.seek(offset, whence)
            return self._file.tell()

    def readinto(self, buffer: Any) -> int:
        with _naming(self._label):
            return self._file.readinto(buffer)

    def write(self, data: Any) -> int:
        with _naming(self._label):
            return self._file.write(bytes(data))

    def close(self) -> None:
        if not self.closed:
            super().close()
            with _naming(self._label):
                self._file.close()


def open_to_read(url: str, block_size: int | None = None) -> IO[bytes]:
    """With no `block_size`, a web server gets one request, as it need not serve ranges."""
    if url.startswith("memory://"):  # whose readers would all share one position
        with _naming(url):
            system, path = _locate(url)
            return io.BytesIO(system.open(path).getvalue())
    block_size = block_size or (0 if is_web(url) else BLOCK_BYTES)
    return cast(IO[bytes], _File(url, "rb", url, block_size=block_size))


def _fetch(ranges: list[tuple[str, int, int]]) -> list[bytes]:
    """Each is a URL, a start and an end. A store gets all its ranges at once, to overlap them."""
    located = {url: _locate(url) for url in {url for url, _, _ in ranges}}
    results = [b""] * len(ranges)
    for system in {system for system, _ in located.values()}:
        rows = [row for row, (url, _, _) in enumerate(ranges) if located[url][0] == system]
        urls, starts, ends = zip(*(ranges[row] for row in rows), strict=True)
        found = system.cat_ranges([located[url][1] for url in urls], list(starts), list(ends))
        for row, data in zip(rows, found, strict=True):
            url, start, end = ranges[row]
            with _naming(url):
                if isinstance(data, Exception):
                    raise data
                if len(data) > end - start:
                    raise OSError("the server does not serve ranges, which random access needs")
            results[row] = data
    return results


def read_ranges(urls: Sequence[str], starts: Sequence[int], sizes: Sequence[int]) -> list[bytes]:
    """Ranges that follow on from each other take one request."""
    runs: list[tuple[str, int, int]] = []
    places = []  # of each range: its run, and its offset in that
    for url, start, size in zip(urls, starts, sizes, strict=True):
        follows_on = bool(runs) and (runs[-1][0], runs[-1][2]) == (url, start)
        first = runs.pop()[1] if follows_on else start
        places.append((len(runs), start - first))
        runs.append((url, first, start + size))
    found = _fetch(runs)
    return [found[run][at : at + size] for (run, at), size in zip(places, sizes, strict=True)]


class Draft:
    """A file under another name, until it is whole."""

    def __init__(self, url: str, name: str) -> None:
        if is_web(url):
            raise OSError(errno.EROFS, "files cannot be written over HTTP", url)
        if kind(url) == "directory":  # the draft would be moved into it
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), url)
        self._url, self._draft = url, posixpath.join(url.rpartition("/")[0] + "/", name)

    def open(self) -> IO[bytes]:
        return cast(IO[bytes], _File(self._draft, "wb", self._url))

    def commit(self) -> None:
        with _naming(self._url):
            system, path = _locate(self._draft)
            if set(path).isdisjoint("*?["):
                system.mv(path, _locate(self._url)[1])
            else:  # mv would take it for a pattern
                system.cp_file(path, _locate(self._url)[1])
                system.rm_file(path)

    def discard(self) -> None:
        with contextlib.suppress(OSError), _naming(self._url):
            system, path = _locate(self._draft)
            system.rm_file(path)
