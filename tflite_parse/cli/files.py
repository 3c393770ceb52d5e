"""The files that commands read and write."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from tflite_parse.cli import console
from tflite_parse.parsing.plans import Spec
from tflite_parse.records.atomic import replacing
from tflite_parse.records.blocks import RecordBatch
from tflite_parse.records.compression import choose_compression, compressing
from tflite_parse.records.inputs import read_inputs
from tflite_parse.records.json_encoder import JsonEncoder
from tflite_parse.records.paths import identity, list_files

if TYPE_CHECKING:
    from tflite_parse.runtime.model import Model

_SCAN_BATCH_SIZE = 256


def spec_inputs(
    specs: Iterable[Spec] | None, paths: Sequence[str], batch_size: int, limit: int | None
) -> Iterator[RecordBatch]:
    """JSON is read with the types and the keys of `specs`, where those are known."""
    encode = JsonEncoder(None if specs is None else list(specs))
    try:
        yield from console.with_progress(read_inputs(paths, batch_size, limit, encode))
    finally:
        if encode.keys.unread:
            console.note(f"Note: the model does not read {encode.keys.unread!r:.300}")


def model_inputs(
    model: Model, paths: Sequence[str], batch_size: int, limit: int | None
) -> Iterator[RecordBatch]:
    from tflite_parse.harness.running import model_specs  # slow, and `cat` needs no runtime

    return spec_inputs(model_specs(model), paths, batch_size, limit)


def scan(paths: Sequence[str], limit: int | None) -> Iterator[RecordBatch]:
    return console.with_progress(read_inputs(paths, _SCAN_BATCH_SIZE, limit))


def output_option(help: str, required: bool = False) -> Callable[[Any], Any]:
    return click.option("-o", "--output", metavar="PATH", required=required, help=help)


def refuse_overwriting(output: str | Path | list[str] | None, *inputs: str | Path) -> None:
    """An input counts under any name: a link, a glob, a folder, a shard set or standard input."""
    outputs = output if isinstance(output, list) else [output] if output else []
    names = {identity(1 if path == "-" else os.fspath(path)): path for path in outputs}
    names.pop(None, None)
    for path in inputs if names else ():
        with contextlib.suppress(OSError):  # for the command to report, once it reads
            for found in map(identity, [0] if path == "-" else list_files(path)):
                if (name := names.get(found)) == "-":
                    raise click.UsageError("standard output is also an input")
                if name:
                    raise click.UsageError(f"the output {str(name)!r} is also an input")


@contextlib.contextmanager
def open_output(output: str | Path, *inputs: str | Path) -> Iterator[IO[bytes]]:
    """Standard output for "-", or else a file that takes the place of `output` once it is whole.

    It is compressed as its suffix promises.
    """
    refuse_overwriting(output, *inputs)
    if output == "-":
        yield console.standard_output()
    else:
        wrapper = choose_compression(os.fspath(output))
        with replacing(output) as file, compressing(file, wrapper) as stream:
            yield stream
