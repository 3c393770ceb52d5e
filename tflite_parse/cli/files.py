"""The files that commands read and write."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from tflite_parse.cli import console
from tflite_parse.harness import running
from tflite_parse.records.blocks import RecordBatch
from tflite_parse.records.inputs import read_inputs
from tflite_parse.records.json_examples import JsonEncoder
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


def refuse_overwriting(output: Path | None, *inputs: str | Path) -> None:
    for path in inputs:
        with contextlib.suppress(OSError):
            if output and output.is_file() and output.samefile(path):
                raise click.UsageError(f"the output {str(output)!r} is also an input")
