"""Decompressing gzip and zlib files, up to the last byte before any damage."""

from __future__ import annotations

import contextlib
import errno
import itertools
import zlib
from collections.abc import Iterator
from typing import IO, Any, TypeVar

from tflite_parse.records.compression import WINDOW_BITS, fast_zlib

_Read = TypeVar("_Read")

_READ_BYTES = 128 * 1024
_MOST_INFLATED_BYTES = 512 * 1024  # at a time
_LOOK_AHEAD_BYTES = 64  # that a decoder may take before it finds fault with them

# isal misreads a gzip header that arrives in pieces if it has a checksum or two optional fields.
_FLAGS_AT = 3
_SIMPLE_FLAGS = {bytes([field | is_text]) for field in (0, 4, 8, 16) for is_text in (0, 1)}


class StreamError(Exception):
    """The reader adds the file and the position."""


class _CorruptError(StreamError):
    pass


def arrived(result: _Read | None) -> _Read:
    """The result of a read. None, from a file that does not block, must not pass for its end."""
    if result is None:
        raise BlockingIOError(errno.EAGAIN, "records must be read from a file that blocks")
    return result


def _start_of_member(pending: bytes, chunks: Iterator[bytes]) -> bytes:
    # Block devices and tar pad with zeros, which start no member.
    while len(pending := pending.lstrip(b"\0")) <= _FLAGS_AT and (more := next(chunks, b"")):
        pending += more
    return pending


def _inflate_members(chunks: Iterator[bytes], wrapper: str, preferred: Any) -> Iterator[bytes]:
    """Reads member after member, as `cat` of compressed files leaves them."""
    pending = b""
    while pending := _start_of_member(pending, chunks):
        is_simple = wrapper == "zlib" or pending[_FLAGS_AT : _FLAGS_AT + 1] in _SIMPLE_FLAGS
        library = preferred if is_simple else zlib
        member = library.decompressobj(WINDOW_BITS[wrapper])
        while not member.eof:
            source = pending or next(chunks, b"")
            try:
                data = member.decompress(source, _MOST_INFLATED_BYTES)
            except library.error as error:
                raise _CorruptError(f"the {wrapper} data is corrupt: {error}") from None
            pending = member.unused_data if member.eof else member.unconsumed_tail
            if data:
                yield data
            elif not source and not member.eof:
                raise StreamError(f"the {wrapper} data is cut short")


def _read_again(file: IO[bytes], size: int) -> Iterator[bytes]:
    """The last `size` bytes that were read, with the last read's worth one by one."""
    file.seek(file.tell() - size)
    slowly = _READ_BYTES + _LOOK_AHEAD_BYTES
    while size > slowly and (chunk := file.read(min(size - slowly, _READ_BYTES))):
        size -= len(chunk)
        yield chunk
    while size and (chunk := file.read(size)):
        size -= len(chunk)
        yield from (chunk[at : at + 1] for at in range(len(chunk)))


def _salvage(chunks: Iterator[bytes], wrapper: str, skipped: int) -> Iterator[bytes]:
    with contextlib.suppress(StreamError):
        for data in _inflate_members(chunks, wrapper, zlib):
            if len(data) > skipped:
                yield data[skipped:]
            skipped = max(skipped - len(data), 0)


def inflate(file: IO[bytes], head: bytes, wrapper: str) -> Iterator[bytes]:
    """Yields the content of a file whose `head` has been read. Raises StreamError."""
    taken = given = 0

    def chunks() -> Iterator[bytes]:
        nonlocal taken
        for chunk in itertools.chain([head], iter(lambda: arrived(file.read(_READ_BYTES)), b"")):
            taken += len(chunk)
            yield chunk

    try:
        for data in _inflate_members(chunks(), wrapper, fast_zlib):
            given += len(data)
            yield data
    except _CorruptError:
        # A call that fails keeps back what it had decoded, which a slow second pass recovers.
        if getattr(file, "seekable", bool)():
            yield from _salvage(_read_again(file, taken), wrapper, given)
        raise
