"""The compressions that we read and write, and those that we only know by name."""

from __future__ import annotations

import contextlib
import io
import os
import zlib
from collections.abc import Iterator
from typing import IO, Any, cast

from tflite_parse.errors import printable

try:
    from isal import isal_zlib

    fast_zlib: Any = isal_zlib
except ImportError:  # it has no wheel for some devices
    fast_zlib = zlib

# zlib's `wbits` for each wrapper.
WINDOW_BITS = {"gzip": 31, "zlib": 15}

_SUFFIXES = {".gz": "gzip", ".gzip": "gzip", ".zlib": "zlib", ".zz": "zlib"}
_FOREIGN_SUFFIXES = {
    **dict.fromkeys((".zst", ".zstd"), "zstd"),
    **dict.fromkeys((".snappy", ".sz"), "Snappy"),
    **dict.fromkeys((".array_record", ".arrayrecord", ".riegeli"), "ArrayRecord"),
    **dict.fromkeys((".bz2", ".bzip2"), "bzip2"),
    **{f".{name}": name for name in ("xz", "lzma", "lz4", "lzo", "zip", "7z", "deflate")},
    ".br": "Brotli",
}


def _suffix(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def foreign_suffix(path: str) -> str | None:
    """The name of a compression that the path promises and we lack."""
    return _FOREIGN_SUFFIXES.get(_suffix(path))


def format_suffix(path: str) -> str:
    """The suffix, or the one before it if that only names a compression."""
    return _suffix(os.path.splitext(path)[0] if _suffix(path) in _SUFFIXES else path)


def choose_compression(path: str, compression: str | None = None) -> str:
    """Returns "gzip", "zlib" or "none"; by default, whichever the suffix promises."""
    if compression is None:
        if name := foreign_suffix(path):
            raise ValueError(f"{printable(path)}: {name} cannot be written; use .gz or .zlib")
        return _SUFFIXES.get(_suffix(path), "none")
    wrapper = compression.lower() or "none"
    if wrapper not in ("none", *WINDOW_BITS):
        raise ValueError(f"compression must be 'gzip', 'zlib' or 'none', not {compression!r}")
    return wrapper


class _Deflating(io.RawIOBase):
    def __init__(self, file: IO[bytes], deflater: Any) -> None:
        self._file, self._deflater = file, deflater

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._file.write(self._deflater.compress(data))
        return memoryview(data).nbytes


@contextlib.contextmanager
def compressing(file: IO[bytes], wrapper: str) -> Iterator[IO[bytes]]:
    if wrapper == "none":
        yield file
        return
    deflater = fast_zlib.compressobj(wbits=WINDOW_BITS[wrapper])
    yield cast(IO[bytes], _Deflating(file, deflater))
    file.write(deflater.flush())
