"""The bytes of a record file, decompressed if its content calls for it."""

from __future__ import annotations

from collections.abc import Callable
from typing import IO, Any, TypeAlias

from isal import igzip_lib, isal_zlib

from tflite_parse._native.frames import HEADER_BYTES, has_frame_header

# Fills the start of a buffer, and returns how much; 0 only at the end.
ReadInto: TypeAlias = Callable[[memoryview], int]

# zlib's `wbits` for each wrapper.
WINDOW_BITS = {"gzip": 31, "zlib": 15}

_GZIP_MAGIC = b"\x1f\x8b"
_COMPRESSED_READ_BYTES = 128 * 1024
_MOST_INFLATED_BYTES = 512 * 1024  # at a time


class StreamError(Exception):
    """The reader adds the file, the record and the offset."""


def read_head(file: IO[bytes]) -> bytes:
    head = b""
    while len(head) < HEADER_BYTES and (more := file.read(HEADER_BYTES - len(head))):
        if isinstance(more, str):
            raise TypeError("a record file must be opened in binary mode")
        head += more
    return head


def detect_format(head: bytes) -> str | None:
    """Returns "plain", "gzip", "zlib" or None. A plain file's length may spell either magic."""
    if not head or has_frame_header(head):
        return "plain"
    if head.startswith(_GZIP_MAGIC):
        return "gzip"
    is_zlib = len(head) > 1 and head[0] & 0x8F == 8 and (head[0] * 256 + head[1]) % 31 == 0
    return "zlib" if is_zlib and not head[1] & 0x20 else None


def _copy(data: bytes, buffer: memoryview) -> int:
    buffer[: len(data)] = data
    return len(data)


class _Plain:
    def __init__(self, file: Any, head: bytes) -> None:
        self._file, self._head = file, head

    def __call__(self, buffer: memoryview) -> int:
        if self._head:
            head, self._head = self._head, b""
            return _copy(head, buffer)
        if hasattr(self._file, "readinto"):
            return int(self._file.readinto(buffer))
        return _copy(self._file.read(len(buffer)), buffer)


class _Inflated:
    """Reads member after member, as `cat` of compressed files leaves them."""

    def __init__(self, file: IO[bytes], head: bytes, wrapper: str) -> None:
        self._file, self._pending, self._wrapper = file, head, wrapper
        self._member: Any = None

    def _start_member(self) -> bool:
        # Block devices and tar pad with zeros, which start no member.
        while not (pending := self._pending.lstrip(b"\0")):
            self._pending = self._file.read(_COMPRESSED_READ_BYTES)
            if not self._pending:
                return False
        self._pending = pending
        self._member = isal_zlib.decompressobj(WINDOW_BITS[self._wrapper])
        return True

    def __call__(self, buffer: memoryview) -> int:
        while self._member or self._start_member():
            source = self._pending or self._file.read(_COMPRESSED_READ_BYTES)
            try:
                data = self._member.decompress(source, min(len(buffer), _MOST_INFLATED_BYTES))
            except igzip_lib.IsalError as error:  # type: ignore[misc]  # its stub is wrong
                raise StreamError(f"the {self._wrapper} data is corrupt: {error}") from None
            if self._member.eof:
                self._pending, self._member = self._member.unused_data, None
            else:
                self._pending = self._member.unconsumed_tail
                if not source and not data:
                    raise StreamError(f"the {self._wrapper} data is cut short")
            if data:
                return _copy(data, buffer)
        return 0


def open_stream(file: IO[bytes]) -> ReadInto:
    head = read_head(file)
    wrapper = detect_format(head)
    if wrapper is None and len(head) < HEADER_BYTES:
        raise StreamError("the file is cut short, or is not a TFRecord")
    if wrapper is None:
        raise StreamError("the file is not a plain, gzip or zlib TFRecord, or its start is corrupt")
    return _Plain(file, head) if wrapper == "plain" else _Inflated(file, head, wrapper)
