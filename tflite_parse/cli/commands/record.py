"""tflite-parse record"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from tflite_parse.cli import console
from tflite_parse.cli.files import model_inputs, refuse_overwriting
from tflite_parse.cli.options import (
    PATH,
    batch_size_option,
    limit_option,
    model_options,
    records_argument,
)
from tflite_parse.conversion.saved_model import SavedModel
from tflite_parse.harness.golden import GoldenBatch, write_golden
from tflite_parse.records.blocks import RecordBatch
from tflite_parse.records.inputs import read_inputs
from tflite_parse.runtime.model import Model


@click.command()
@model_options
@records_argument
@click.option("-o", "--output", type=PATH, required=True, help="The golden file to write.")
@batch_size_option(32)
@limit_option
def record(
    records: tuple[str, ...], output: Path, batch_size: int, limit: int | None, **options: Any
) -> None:
    """Store a model's outputs as a golden file. MODEL is a .tflite, or a SavedModel folder."""
    path = options["model"]
    refuse_overwriting(output, path, *records)
    model: Model | SavedModel
    if path.is_dir():
        model = SavedModel(path, options["signature"])
        batches = console.with_progress(read_inputs(records, batch_size, limit))
    else:
        model = Model(**options)
        batches = model_inputs(model, records, batch_size, limit)

    def run_batch(batch: RecordBatch) -> GoldenBatch:
        with batch.locating():
            return GoldenBatch(batch.records.to_list(), model(batch.records))

    count = write_golden(output, path.resolve().name, model.signature, map(run_batch, batches))
    console.note(f"Stored the outputs for {count} records in {output}")
