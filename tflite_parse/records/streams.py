"""The bytes of a file, decompressed if its content calls for it."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import IO, Any

from tflite_parse.errors import RecordFileError
from tflite_parse.records.compression import WINDOW_BITS, foreign_suffix
from tflite_parse.records.inflation import StreamError, arrived, inflate
from tflite_parse.records.signatures import HEAD_BYTES, PARQUET, identify


def read_head(file: IO[bytes]) -> bytes:
    head = b""
    while len(head) < HEAD_BYTES and (more := arrived(file.read(HEAD_BYTES - len(head)))):
        if isinstance(more, str):
            raise TypeError("a record file must be opened in binary mode")
        head += more
    return head


def refuse_foreign(head: bytes, path: str) -> None:
    """Raises RecordFileError for a format that we know by name, and do not read as a stream."""
    name = identify(head) or foreign_suffix(path)
    if name not in (None, "plain", *WINDOW_BITS):
        advice = "decompress or convert it first"
        if name == PARQUET:
            advice = "`tflite-parse copy` converts it"
        problem = f"the file is {name}, not a plain, gzip or zlib TFRecord; {advice}"
        raise RecordFileError(problem, path, 0, 0)


class Stream(io.RawIOBase):
    """The content of a file whose `head` has been read. Reading may raise StreamError."""

    def __init__(self, file: Any, head: bytes, path: str) -> None:
        refuse_foreign(head, path)
        self.path = path
        self._file, self._ahead = file, memoryview(head)
        self._inflated: Iterator[bytes] | None = None
        self._fault: StreamError | None = None
        if (wrapper := identify(head)) in WINDOW_BITS:
            self._ahead, self._inflated = memoryview(b""), inflate(file, head, wrapper)

    def readable(self) -> bool:
        return True

    def _more(self, size: int) -> bytes:
        if self._fault:
            raise self._fault
        if self._inflated is None:
            return bytes(arrived(self._file.read(size)))
        return next(self._inflated, b"")

    def peek(self, size: int) -> bytes:
        """Up to `size` bytes, which stay unread. A fault waits until reading reaches it."""
        ahead = bytearray(self._ahead)
        try:
            while len(ahead) < size and (more := self._more(size - len(ahead))):
                ahead += more
        except StreamError as error:
            self._fault = error
        self._ahead = memoryview(ahead)
        return bytes(ahead[:size])

    def readinto(self, buffer: Any) -> int:
        if not self._ahead:
            if self._inflated is None and hasattr(self._file, "readinto"):
                return int(arrived(self._file.readinto(buffer)))
            self._ahead = memoryview(self._more(len(buffer)))
        count = min(len(buffer), len(self._ahead))
        buffer[:count], self._ahead = self._ahead[:count], self._ahead[count:]
        return count
