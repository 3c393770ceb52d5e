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
from tflite_parse.harness.golden import GoldenBatch, fill_batch, write_golden
from tflite_parse.records.blocks import RecordBatch
from tflite_parse.runtime.model import Model


def _filled(batch: RecordBatch, fixed_size: int | None) -> list[bytes]:
    records = fill_batch(batch.records.to_list(), fixed_size)
    if len(records) > len(batch.records):
        console.note(f"Note: the last record is repeated, to fill a fixed batch of {fixed_size}")
    return records


def _from_tflite(
    model: Model, paths: Sequence[str], batch_size: int, limit: int | None
) -> Iterator[GoldenBatch]:
    size = model.program.fixed_size
    for batch in model_inputs(model, paths, size or batch_size, limit):
        records = _filled(batch, size)
        with batch.locating():
            yield GoldenBatch(records, model(records))


def _from_saved_model(
    signature: Signature, paths: Sequence[str], batch_size: int, limit: int | None
) -> Iterator[GoldenBatch]:
    size = signature.fixed_batch_size
    for batch in spec_inputs(signature.specs, paths, size or batch_size, limit):
        with batch.locating():
            yield from signature.golden_batches(_filled(batch, size))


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
