"""Standard output and standard error."""

from __future__ import annotations

import errno
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from typing import IO, Any, Protocol, TypeVar, cast

from tflite_parse.errors import printable
from tflite_parse.records.atomic import writing_whole
from tflite_parse.records.json_values import dump_line

_SECONDS_BEFORE_PROGRESS = 2


class _HasRecords(Protocol):
    @property
    def records(self) -> Sized: ...


_Batch = TypeVar("_Batch", bound=_HasRecords)


def _binary(stream: Any, name: str) -> Any:
    if stream is None:
        raise OSError(errno.EBADF, "it is closed", name)
    return stream.buffer


def standard_input() -> IO[bytes]:
    return cast(IO[bytes], _binary(sys.stdin, "standard input"))


def standard_output() -> IO[bytes]:
    """Unbuffered, so that nothing is left to fail as Python exits."""
    buffer = _binary(sys.stdout, "standard output")
    sys.stdout.flush()
    return writing_whole(getattr(buffer, "raw", buffer))


def write(text: bytes) -> None:
    """UTF-8 whatever the locale, as JSON must be."""
    standard_output().write(text)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def report(value: Any, as_json: bool, to_lines: Callable[[Any], Iterable[str]]) -> None:
    lines = [dump_line(value)] if as_json else map(printable, to_lines(value))
    write("".join(f"{line}\n" for line in lines).encode())


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [min(max(map(len, column)), 60) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()


def with_progress(batches: Iterable[_Batch]) -> Iterator[_Batch]:
    """Counts records on standard error, once the work has taken a while."""
    start = time.monotonic()
    remaining, count = iter(batches), 0
    for batch in remaining:
        yield batch
        count += len(batch.records)
        if time.monotonic() - start > _SECONDS_BEFORE_PROGRESS:
            break
    else:
        return
    from tqdm import tqdm  # slow to import, and short work has no use for it

    interval = 0.2 if sys.stderr.isatty() else 5
    with tqdm(initial=count, unit=" records", unit_scale=True, mininterval=interval) as bar:
        for batch in remaining:
            yield batch
            bar.update(len(batch.records))


def silence_native_logs() -> None:
    """LiteRT and TensorFlow log straight to the descriptor; their errors are also raised."""
    sys.stderr.flush()
    sys.stderr = open(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace")  # noqa: SIM115 (open until exit)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
