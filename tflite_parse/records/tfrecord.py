"""TFRecord files, read from start to end."""

from __future__ import annotations

from collections.abc import Iterator

from tflite_parse._native.frames import (
    BAD_DATA,
    BAD_LENGTH,
    HEADER_BYTES,
    MAX_RECORD_BYTES,
    TOO_LARGE,
    Frames,
    find_frame_header,
    has_frame_header,
    new_buffer,
    read_frames,
)
from tflite_parse._values import Array
from tflite_parse.errors import RecordFileError
from tflite_parse.records.blocks import OnError, Piece
from tflite_parse.records.inflation import StreamError
from tflite_parse.records.streams import Stream

_BLOCK_BYTES = 1024 * 1024

# Frames that overlap could have the same bytes summed again and again. So checksums that fail may
# cover the file only this many times, after which a record is tried only if it is short.
_MOST_WASTED_PASSES = 4
_SHORT_RECORD_BYTES = 4096

_FAULTS = {
    BAD_LENGTH: "the record's length fails its checksum",
    TOO_LARGE: f"the record is past the limit of {MAX_RECORD_BYTES} bytes",
    BAD_DATA: "the record's data fails its checksum",
}


def describe_fault(fault: int, offset: int, bytes_left: int) -> str:
    """For a frame that is damaged or, with no fault, cut."""
    if offset == 0 and fault == BAD_LENGTH:
        return "the file is not a plain, gzip or zlib TFRecord, or its start is corrupt"
    if offset == 0 and bytes_left < HEADER_BYTES:
        return "the file is cut short, or is not a TFRecord"
    return _FAULTS.get(fault) or f"the file is cut short, {bytes_left} bytes into a record"


def _ends_in_another_frame(frame: Array) -> bool:
    """Frames that a record merely holds as its data would end before the record's checksum."""
    rest = frame[1:]
    while len(rest := rest[find_frame_header(rest) :]):
        consumed = read_frames(rest, verify_data=False).consumed
        if consumed == len(rest):
            return True
        rest = rest[max(consumed, 1) :]
    return False


class _Window:
    """The bytes of a stream that have arrived, from `offset` on."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self.data, self.offset = new_buffer(0), 0
        self.has_ended = False
        self.fault: str | None = None  # that ended the stream

    def advance(self, count: int) -> None:
        self.data, self.offset = self.data[count:], self.offset + count

    def extend(self, needed: int) -> None:
        """Memory grows with the bytes that arrive, never with what a length claims."""
        filled = len(self.data)
        size = max(needed + max(_BLOCK_BYTES // 2, needed // 8), _BLOCK_BYTES)
        buffer = new_buffer(min(size, max(4 * filled, _BLOCK_BYTES)))
        buffer[:filled] = self.data
        try:
            while filled < len(buffer) and (count := self._stream.readinto(buffer.data[filled:])):
                filled += count
        except StreamError as error:
            self.fault = str(error)
        self.has_ended = filled < len(buffer)
        # A batch may hold on to the last blocks of many small files.
        self.data = buffer[:filled].copy() if filled < len(buffer) // 4 else buffer[:filled]

    def skip_to_header(self) -> None:
        self.advance(1)
        while (at := find_frame_header(self.data)) == len(self.data) and not self.has_ended:
            self.advance(max(at - HEADER_BYTES, 0))
            self.extend(HEADER_BYTES)
        self.advance(at)

    def skip_frame(self, size: int) -> bool:
        """Returns False if bytes were lost, so that the next frame starts inside this one."""
        while len(self.data) < size + HEADER_BYTES and not self.has_ended:
            self.extend(size + HEADER_BYTES)
        is_followed = len(self.data) == size or has_frame_header(self.data[size:])
        step = size
        if not is_followed or _ends_in_another_frame(self.data[:size]):
            step = min(1 + find_frame_header(self.data[1 : size + HEADER_BYTES]), size)
        self.advance(step)
        return step == size


class TFRecordSource:
    def __init__(self, stream: Stream, verify: bool = True) -> None:
        self._window, self._path, self._verify = _Window(stream), stream.path, verify
        self._record = 0
        self._wasted = 0  # bytes whose checksum failed
        self._is_in_step = True  # whether the last frame led here, and not a search

    def _longest(self) -> int:
        window = self._window
        budget = _MOST_WASTED_PASSES * (2 * window.offset + len(window.data)) - self._wasted
        longest = budget // 2  # so that false frames leave some for the sound ones among them
        return (
            MAX_RECORD_BYTES if longest >= len(window.data) else max(longest, _SHORT_RECORD_BYTES)
        )

    def _error(self, problem: str) -> RecordFileError:
        return RecordFileError(problem, self._path, self._record, self._window.offset)

    def _describe(self, fault: int) -> str:
        window = self._window
        if not fault and window.fault:
            problem, window.fault = window.fault, None
            return problem
        if fault == TOO_LARGE and self._longest() < MAX_RECORD_BYTES:
            return "the record lies among too many damaged ones to be checked"
        return describe_fault(fault, window.offset, len(window.data))

    def _skip(self, frames: Frames) -> None:
        self._record += 1
        if frames.fault == BAD_DATA:
            self._wasted += frames.next_bytes
        if frames.fault == BAD_DATA and self._is_in_step:
            self._is_in_step = self._window.skip_frame(frames.next_bytes)
        else:
            self._window.skip_to_header()
            self._is_in_step = False

    def pieces(self, on_error: OnError) -> Iterator[Piece]:
        window = self._window
        while len(window.data) or not window.has_ended:
            frames = read_frames(window.data, self._verify, self._longest())
            if frames.records:
                first, self._record = self._record, self._record + len(frames.records)
                yield Piece(frames.records, self._path, range(first, self._record))
                window.advance(frames.consumed)
                self._is_in_step = True
            if not frames.fault and not window.has_ended:
                window.extend(frames.next_bytes)
            elif not frames.records:
                on_error(self._error(self._describe(frames.fault)))
                self._skip(frames)
        if window.fault:
            on_error(self._error(window.fault))
