"""Standard output and standard error."""

from __future__ import annotations

import contextlib
import errno
import faulthandler
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from typing import IO, Any, Protocol, TypeVar

from tflite_parse.errors import printable
from tflite_parse.records.atomic import writing_whole
from tflite_parse.records.json_values import dump_line

_SECONDS_BEFORE_PROGRESS = 2


class _HasRecords(Protocol):
    @property
    def records(self) -> Sized: ...


_Batch = TypeVar("_Batch", bound=_HasRecords)


def standard_output() -> IO[bytes]:
    """Unbuffered, so that nothing is left to fail as Python exits."""
    if sys.stdout is None:
        raise OSError(errno.EBADF, "it is closed", "standard output")
    sys.stdout.flush()
    return writing_whole(getattr(sys.stdout.buffer, "raw", sys.stdout.buffer))


def write(text: bytes) -> None:
    """UTF-8 whatever the locale, as JSON must be."""
    standard_output().write(text)


def note(text: str) -> None:
    with contextlib.suppress(OSError):  # a full log must not change the exit code
        print(printable(text), file=sys.stderr)


def report(value: Any, as_json: bool, to_lines: Callable[[Any], Iterable[str]]) -> None:
    lines = [dump_line(value)] if as_json else map(printable, to_lines(value))
    write("".join(f"{line}\n" for line in lines).encode())


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [min(max(map(len, column)), 60) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()


def with_progress(batches: Iterable[_Batch], total: int | None = None) -> Iterator[_Batch]:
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
    with tqdm(
        initial=count, total=total, unit=" records", unit_scale=True, mininterval=interval
    ) as bar:
        for batch in remaining:
            yield batch
            bar.update(len(batch.records))


def fill_closed_descriptors() -> None:
    """Or the next files to be opened would take their numbers, and get what is printed."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        if descriptor == 2:
            sys.stderr = open(descriptor, "w")  # noqa: SIM115 (open until exit)
    os.close(descriptor)


def silence_native_logs() -> None:
    """LiteRT and TensorFlow log straight to the descriptor; their errors are also raised."""
    sys.stderr.flush()
    sys.stderr = open(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace")  # noqa: SIM115 (open until exit)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    faulthandler.enable(sys.stderr, all_threads=False)  # or a native crash would say nothing
