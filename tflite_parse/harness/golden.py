"""Golden files: records with the outputs that a model gave for them. See docs/checking.md."""

from __future__ import annotations

import base64
import contextlib
import io
import itertools
import os
import weakref
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple

import numpy as np

from tflite_parse._values import Array, as_values
from tflite_parse.errors import printable
from tflite_parse.records import json_values
from tflite_parse.records.inflation import StreamError
from tflite_parse.records.inputs import as_input
from tflite_parse.records.paths import PathLike, label, open_file
from tflite_parse.records.replay import Replay
from tflite_parse.records.streams import Stream, read_head

FORMAT = "tflite-parse golden"
VERSION = 1


class GoldenBatch(NamedTuple):
    records: list[bytes]
    outputs: dict[str, Array]


def fill_batch(records: list[bytes], size: int | None) -> list[bytes]:
    """With the last record repeated, up to the size that a model is fixed to, if it is."""
    return records + records[-1:] * ((size or 0) - len(records))


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _bytes(text: str) -> bytes:
    return base64.b64decode(text, validate=True)


def _write_array(array: Array) -> dict[str, Any]:
    if array.dtype == object:
        return {"dtype": "string", "shape": array.shape, "data": list(map(_text, array.flat))}
    return {"dtype": array.dtype.name, "shape": array.shape, "data": _text(array.tobytes())}


def _read_array(stored: dict[str, Any]) -> Array:
    if stored["dtype"] == "string":
        return as_values(list(map(_bytes, stored["data"])), "string").reshape(stored["shape"])
    if np.dtype(stored["dtype"]).kind not in "biufc":
        raise ValueError("an output is of no known type")
    return np.frombuffer(_bytes(stored["data"]), stored["dtype"]).reshape(stored["shape"])


def write_golden(
    file: IO[bytes], source: str, signature: str | None, batches: Iterable[GoldenBatch]
) -> int:
    """Returns the number of records."""

    def write(value: dict[str, Any]) -> None:
        file.write(json_values.dump_line(value).encode() + b"\n")

    count = 0
    write({"format": FORMAT, "version": VERSION, "source": source, "signature": signature})
    for records, outputs in batches:
        stored = {name: _write_array(output) for name, output in outputs.items()}
        write({"records": list(map(_text, records)), "outputs": stored})
        count += len(records)
    if count == 0:
        raise ValueError("there are no records, so a check could never fail")
    write({"total_records": count})
    return count


class GoldenFile:
    """A path, a URL or "-", perhaps compressed, whose batches can be read again and again.

    Raises ValueError for a file that is damaged or cut, or is of a later version.
    """

    def __init__(self, path: PathLike) -> None:
        file, closing = as_input(os.fspath(path)), contextlib.ExitStack()
        weakref.finalize(self, closing.close)
        self._replay = Replay(closing.enter_context(open_file(file)), label(file))
        self._line = 1
        with self._reading():
            header = next(self._entries(), None)
            if not isinstance(header, dict) or header.get("format") != FORMAT:
                raise ValueError("it does not start as one")
            if header["version"] != VERSION:
                raise ValueError(
                    f"it has version {header['version']!r}; this release reads {VERSION}"
                )
            self.signature: str | None = header["signature"]

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (StreamError, ValueError) as error:
            raise self._error(str(error)) from None
        except (AttributeError, KeyError, OverflowError, TypeError):
            raise self._error("a field is missing or malformed") from None

    def _error(self, reason: str) -> ValueError:
        place = f"{printable(self._replay.name)}, line {self._line}"
        return ValueError(f"{place}: not a readable golden file: {reason}")

    def _entries(self) -> Iterator[Any]:
        file = self._replay.open()
        content: Any = Stream(file, read_head(file), "its content")  # whatever its suffix
        for number, line in enumerate(io.TextIOWrapper(content, "utf-8-sig"), 1):
            self._line = number
            if line.strip():
                yield json_values.load(line)

    def __iter__(self) -> Iterator[GoldenBatch]:
        count, total = 0, None
        with self._reading():
            for entry in itertools.islice(self._entries(), 1, None):
                if total is not None:
                    raise ValueError("something follows its end")
                if "total_records" in entry:
                    total = entry["total_records"]
                    continue
                outputs = {name: _read_array(array) for name, array in entry["outputs"].items()}
                if not outputs or not entry["records"]:
                    raise ValueError(f"a batch has no {'records' if outputs else 'outputs'}")
                yield GoldenBatch(list(map(_bytes, entry["records"])), outputs)
                count += len(entry["records"])
            if total != count or count == 0:
                raise ValueError("it is cut short, or lines are missing")
