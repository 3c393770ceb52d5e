"""TFRecord framing, and records that stay in the buffers which they were read into."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tflite_parse._native import builtins, ffi, lib
from tflite_parse._values import Array

HEADER_BYTES: int = lib.TP_FRAME_HEADER_BYTES

_FAULTS = {
    lib.TP_FRAME_BAD_LENGTH: "the record's length fails its checksum",
    lib.TP_FRAME_TOO_LARGE: f"the record is past the limit of {lib.TP_MAX_RECORD_BYTES} bytes",
    lib.TP_FRAME_BAD_DATA: "the record's data fails its checksum",
}

# (size) -> uninitialised uint8 memory, recycled where it is large
new_buffer: Callable[[int], Array] = builtins.new_buffer
# (records, in any form that the native code takes) -> a list of bytes
copy_records: Callable[[Any], list[bytes]] = builtins.copy_records
# (a list of records) -> their frames, end to end
frame_records: Callable[[Sequence[Any]], Array] = builtins.frame_records


class RecordBlock:
    """Records as rows of (address, size), with the buffers that those point into."""

    __slots__ = ("_buffers", "spans")

    def __init__(self, spans: Array, buffers: tuple[object, ...]) -> None:
        self.spans = np.ascontiguousarray(spans)
        self._buffers = buffers

    def __len__(self) -> int:
        return len(self.spans)

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.to_list())

    @property
    def size_in_file(self) -> int:
        return int(self.spans[:, 1].sum()) + len(self) * int(lib.TP_FRAME_BYTES)

    def cut(self, rows: slice) -> RecordBlock:
        return RecordBlock(self.spans[rows], self._buffers)

    def __reduce__(self) -> Any:
        raise TypeError("a RecordBlock holds addresses, which mean nothing in another process")

    def to_list(self) -> list[bytes]:
        return copy_records(self.spans)

    @staticmethod
    def join(blocks: Sequence[RecordBlock]) -> RecordBlock:
        if len(blocks) == 1:
            return blocks[0]
        buffers = tuple(buffer for block in blocks for buffer in block._buffers)
        return RecordBlock(np.concatenate([block.spans for block in blocks]), buffers)


class Frames(NamedTuple):
    records: RecordBlock
    consumed: int  # bytes
    next_bytes: int  # that the next frame needs, as far as is known
    fault: str | None  # of the next frame


def read_frames(data: Array | bytes, verify_data: bool) -> Frames:
    """The whole, good records at the start of `data`, which must not change afterwards."""
    room = len(data) // lib.TP_FRAME_BYTES
    spans = new_buffer(room * ffi.sizeof("tp_Span")).view(np.uintp).reshape(room, 2)
    source, target = ffi.from_buffer("uint8_t[]", data), ffi.from_buffer("tp_Span[]", spans)
    frames = lib.tp_read_frames(source, len(data), verify_data, target, room)
    records = RecordBlock(spans[: frames.count].copy(), (data,))
    return Frames(records, frames.consumed, frames.next_bytes, _FAULTS.get(frames.fault))


def has_frame_header(head: bytes) -> bool:
    """Whether the bytes start with a length and its checksum."""
    frames = lib.tp_read_frames(head, len(head), False, ffi.NULL, 0)
    return len(head) >= HEADER_BYTES and frames.fault != lib.TP_FRAME_BAD_LENGTH
