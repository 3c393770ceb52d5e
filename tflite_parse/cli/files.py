"""The files that commands read and write."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import click

from tflite_parse.cli import console
from tflite_parse.harness import running
from tflite_parse.records.atomic import replacing
from tflite_parse.records.blocks import RecordBatch
from tflite_parse.records.inputs import read_inputs
from tflite_parse.records.json_examples import JsonEncoder
from tflite_parse.records.sources import list_files
from tflite_parse.runtime.model import Model

_SCAN_BATCH_SIZE = 256


def model_inputs(
    model: Model, paths: Sequence[str], batch_size: int, limit: int | None
) -> Iterator[RecordBatch]:
    encode = JsonEncoder(running.model_specs(model))
    try:
        yield from console.with_progress(read_inputs(paths, batch_size, limit, encode))
    finally:
        if encode.unused_keys:
            console.note(f"Note: the model does not read {sorted(encode.unused_keys)!r:.300}")


def scan(paths: Sequence[str], limit: int | None) -> Iterator[RecordBatch]:
    return console.with_progress(read_inputs(paths, _SCAN_BATCH_SIZE, limit))


def output_option(help: str, required: bool = False) -> Callable[[Any], Any]:
    return click.option("-o", "--output", metavar="PATH", required=required, help=help)


def _identity(file: Any) -> object:
    """What a regular file's names all share; None for anything else."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def refuse_overwriting(output: str | Path | None, *inputs: str | Path) -> None:
    identity = output and _identity(1 if output == "-" else os.fspath(output))
    for path in inputs if identity else ():
        with contextlib.suppress(OSError):  # for the command to report, once it reads
            if identity in map(_identity, [0] if path == "-" else list_files(path)):
                name = "standard output" if output == "-" else f"the output {str(output)!r}"
                raise click.UsageError(f"{name} is also an input")


@contextlib.contextmanager
def open_output(output: str | Path, *inputs: str | Path) -> Iterator[IO[bytes]]:
    """Standard output for "-", or else a file that takes the place of `output` once it is whole."""
    refuse_overwriting(output, *inputs)
    if output == "-":
        yield console.standard_output()
    else:
        with replacing(output) as file:
            yield file
