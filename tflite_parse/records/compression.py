"""The compressions that we read and write, and those that we only know by name."""

from __future__ import annotations

import contextlib
import io
import os
import re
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
_SHARD_NUMBER = re.compile(r"-\d+-of-\d+$")


def _split_suffix(path: str) -> tuple[str, str]:
    """A shard's number may stand before or after its suffix."""
    stem, suffix = os.path.splitext(_SHARD_NUMBER.sub("", path))
    return stem, suffix.lower()


def foreign_suffix(path: str) -> str | None:
    """The name of a compression that the path promises and we lack."""
    return _FOREIGN_SUFFIXES.get(_split_suffix(path)[1])


def format_suffix(path: str) -> str:
    """The suffix, or the one before it if that only names a compression."""
    stem, suffix = _split_suffix(path)
    return _split_suffix(stem)[1] if suffix in _SUFFIXES else suffix


def choose_compression(path: str, compression: str | None = None) -> str:
    """Returns "gzip", "zlib" or "none"; by default, whichever the suffix promises."""
    if compression is None:
        if name := foreign_suffix(path):
            raise ValueError(f"{printable(path)}: {name} cannot be written; use .gz or .zlib")
        return _SUFFIXES.get(_split_suffix(path)[1], "none")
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
