"""JSON Lines files: an object on each line is a record."""

from __future__ import annotations

import io
import itertools
import json
from collections.abc import Iterable, Iterator
from typing import IO, Any

from tflite_parse._native.frames import RecordBlock
from tflite_parse.errors import ParseError
from tflite_parse.records import json_values
from tflite_parse.records.blocks import OnError, Piece, RecordBatch
from tflite_parse.records.inflation import StreamError
from tflite_parse.records.json_encoder import JsonEncoder
from tflite_parse.records.json_examples import record_to_json
from tflite_parse.records.streams import Stream

_LINES_AT_A_TIME = 256
_MOST_LINE_CHARACTERS = 2**30


def _load_line(line: str) -> Any:
    if len(line) >= _MOST_LINE_CHARACTERS:
        raise ParseError(f"the line is past the limit of {_MOST_LINE_CHARACTERS} characters")
    try:
        line.encode()
    except UnicodeEncodeError:
        raise ParseError("this is neither a TFRecord nor JSON Lines in UTF-8") from None
    start = line.lstrip()[:20].rstrip()
    if not start.startswith("{"):
        advice = ", with no brackets around them" * start.startswith("[")
        raise ParseError(f"expected one JSON object on each line{advice}, found {start!r}")
    try:
        return json_values.load(line.rstrip("\n"))
    except json.JSONDecodeError as error:
        place = f"column {error.colno}" + f" of its line {error.lineno}" * (error.lineno > 1)
        raise ParseError(f"expected a whole JSON object: {error.msg}, at {place}") from None
    except ValueError as error:
        raise ParseError(str(error)) from None


def _join_indented(lines: Iterable[str]) -> Iterator[str]:
    """Makes one line of each object that is spread over many, as by protobuf and jq."""
    held: list[str] = []
    for line in lines:
        if held and not line.startswith((" ", "\t", "}")):  # it was cut short
            yield "".join(held)
            held = []
        if not held and line != "{\n":
            yield line
        elif line.startswith("}"):
            yield "".join(held) + line
            held = []
        else:
            held.append(line)
    if held:
        yield "".join(held)


class JsonLinesSource:
    def __init__(self, stream: Stream, encode: JsonEncoder) -> None:
        self._stream, self._encode = stream, encode

    def _encode_lines(self) -> Iterator[tuple[int, bytes | ParseError]]:
        """The number of each object's first line, with its record or its error."""
        file: Any = self._stream
        # Bytes that are not UTF-8 are kept, so that only their own line fails.
        text = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape")
        number = 1
        try:
            for line in _join_indented(iter(lambda: text.readline(_MOST_LINE_CHARACTERS), "")):
                try:
                    if line.strip():
                        yield number, self._encode(_load_line(line))
                except ParseError as error:
                    yield number, error
                number += line.count("\n")
        except StreamError as error:
            yield number, ParseError(str(error))

    def pieces(self, on_error: OnError) -> Iterator[Piece]:
        path, lines, first = self._stream.path, self._encode_lines(), 0
        self._encode.keys.start_file()
        while chunk := list(itertools.islice(lines, _LINES_AT_A_TIME)):
            if first == 0 and isinstance(chunk[0][1], bytes):
                self._encode.keys.refuse_if_none_read(path)
            for are_records, group in itertools.groupby(chunk, lambda x: isinstance(x[1], bytes)):
                numbers, results = zip(*group, strict=True)
                if are_records:
                    block = RecordBlock.of(results)
                    yield Piece(block, path, range(first, first + len(block)), numbers)
                for at, error in enumerate(() if are_records else results):
                    error.path, error.record, error.line = path, first + at, numbers[at]
                    on_error(error)
                first += len(numbers)


def write_json_lines(file: IO[bytes], batches: Iterable[RecordBatch]) -> None:
    for batch in batches:
        lines = []
        try:
            for record in batch.records:
                lines.append(json_values.dump_line(record_to_json(record)) + "\n")
        except ParseError as error:
            batch.locate(error, len(lines))
            raise
        finally:
            file.write("".join(lines).encode())
