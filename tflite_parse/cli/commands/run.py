"""tflite-parse run"""

from __future__ import annotations

from typing import Any

import click

from tflite_parse.cli.devices import device_options, open_model
from tflite_parse.cli.files import model_inputs, open_output, output_option
from tflite_parse.cli.options import (
    batch_size_option,
    limit_option,
    model_options,
    records_argument,
)
from tflite_parse.harness.running import run_batches
from tflite_parse.records.outputs import write_outputs
from tflite_parse.runtime.by_record import check_runs_by_record


@click.command()
@model_options
@device_options
@records_argument
@output_option("A file for the results: .npz, .parquet, or JSON Lines, which .gz compresses.")
@batch_size_option(256)
@limit_option
def run(
    records: tuple[str, ...], output: str | None, batch_size: int, limit: int | None, **options: Any
) -> None:
    """Run a model, and print a line of JSON for each record."""
    path = output or "-"
    with open_output(path, options["model"], *records) as file:
        model = open_model(**options)
        check_runs_by_record(model)
        results = run_batches(model, model_inputs(model, records, batch_size, limit))
        write_outputs(file, path, model.output_names, results)
