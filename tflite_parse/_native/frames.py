"""TFRecord framing, and the binding's type for records that stay where they were read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from tflite_parse._native import builtins, ffi, lib
from tflite_parse._values import Array

HEADER_BYTES: int = lib.TP_FRAME_HEADER_BYTES
FRAME_BYTES: int = lib.TP_FRAME_BYTES  # around each record
MAX_RECORD_BYTES: int = lib.TP_MAX_RECORD_BYTES

BAD_LENGTH: int = lib.TP_FRAME_BAD_LENGTH
TOO_LARGE: int = lib.TP_FRAME_TOO_LARGE
BAD_DATA: int = lib.TP_FRAME_BAD_DATA

if TYPE_CHECKING:

    class RecordBlock:
        """An immutable sequence of records, which native functions take with no object for each."""

        @staticmethod
        def of(records: Iterable[Any]) -> RecordBlock: ...
        @staticmethod
        def join(*blocks: RecordBlock) -> RecordBlock: ...
        @property
        def nbytes(self) -> int: ...
        def sizes(self) -> Array: ...
        def to_list(self) -> list[bytes]: ...
        def __len__(self) -> int: ...
        def __iter__(self) -> Iterator[bytes]: ...
        @overload
        def __getitem__(self, index: int) -> bytes: ...
        @overload
        def __getitem__(self, index: slice) -> RecordBlock: ...
        def __getitem__(self, index: int | slice) -> bytes | RecordBlock: ...

else:
    RecordBlock = builtins.record_block_type()

# (size) -> uninitialised uint8 memory, recycled where it is large
new_buffer: Callable[[int], Array] = builtins.new_buffer
# (a record, its index for errors) -> bytes
as_record: Callable[[Any, int], bytes] = builtins.as_record
# (records) -> a list of bytes
copy_records: Callable[[Any], list[bytes]] = builtins.copy_records
# (records) -> their frames, end to end
frame_records: Callable[[Any], Array] = builtins.frame_records
# (descriptors, frames' starts, their sizes) -> the records before the first bad one, and its fault
read_records_at = builtins.read_records_at


class Frames(NamedTuple):
    records: RecordBlock
    consumed: int  # bytes
    next_bytes: int  # that the next frame takes, as far as is known
    fault: int  # of the next frame, or 0


def read_frames(data: Array | bytes, verify_data: bool, longest: int = MAX_RECORD_BYTES) -> Frames:
    """The whole, good records at the start of `data`, which must not change afterwards."""
    return Frames._make(builtins.read_frames(data, bool(verify_data), longest))


def find_frame_header(data: Array) -> int:
    """Where the first length with a right checksum starts, or `len(data)`."""
    return int(lib.tp_find_frame_header(ffi.from_buffer("uint8_t[]", data), len(data)))


def has_frame_header(head: Array | bytes) -> bool:
    """Whether the bytes start with a length and its checksum."""
    return len(head) >= HEADER_BYTES and read_frames(head[:HEADER_BYTES], False).fault != BAD_LENGTH
