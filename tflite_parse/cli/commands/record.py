"""tflite-parse record"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from tflite_parse.cli import console
from tflite_parse.cli.files import model_inputs, open_output, output_option, spec_inputs
from tflite_parse.cli.options import (
    batch_size_option,
    limit_option,
    model_options,
    records_argument,
)
from tflite_parse.conversion.folder import is_saved_model
from tflite_parse.conversion.saved_model import Signature, load_signature
from tflite_parse.harness.golden import GoldenBatch, write_golden
from tflite_parse.runtime.model import Model


def _from_tflite(
    model: Model, paths: Sequence[str], batch_size: int, limit: int | None
) -> Iterator[GoldenBatch]:
    for batch in model_inputs(model, paths, batch_size, limit):
        with batch.locating():
            outputs = model(batch.records)
        yield GoldenBatch(batch.records.to_list(), outputs)


def _from_saved_model(
    signature: Signature, paths: Sequence[str], batch_size: int, limit: int | None
) -> Iterator[GoldenBatch]:
    size = signature.fixed_batch_size or batch_size
    for batch in spec_inputs(signature.specs, paths, size, limit):
        if signature.fixed_batch_size and len(batch.records) < size:
            console.note(f"Note: the last record is repeated, to fill a fixed batch of {size}")
        with batch.locating():
            yield from signature.golden_batches(batch.records.to_list())


@click.command()
@model_options
@records_argument
@output_option("The golden file to write.", required=True)
@batch_size_option(32)
@limit_option
def record(
    records: tuple[str, ...], output: str, batch_size: int, limit: int | None, **options: Any
) -> None:
    """Store a model's outputs as a golden file. MODEL is a .tflite, or a SavedModel folder."""
    path: Path = options["model"]
    with open_output(output, path, *records) as file:
        if is_saved_model(path):
            signature = load_signature(path, options["signature"])
            key: str | None = signature.key
            batches = _from_saved_model(signature, records, batch_size, limit)
        else:
            model = Model(**options)
            key, batches = model.signature, _from_tflite(model, records, batch_size, limit)
        count = write_golden(file, path.resolve().name, key, batches)
    console.note(f"Stored the outputs for {count} records in {output}")
