"""tflite-parse run"""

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
from tflite_parse.harness import running
from tflite_parse.records.atomic import replacing
from tflite_parse.runtime.model import Model


@click.command()
@model_options
@records_argument
@click.option("-o", "--output", type=PATH, help="An .npz, or a file for the JSON Lines.")
@batch_size_option(256)
@limit_option
def run(
    records: tuple[str, ...],
    output: Path | None,
    batch_size: int,
    limit: int | None,
    **options: Any,
) -> None:
    """Run a model, and print a line of JSON for each record."""
    refuse_overwriting(output, options["model"], *records)
    model = Model(**options)
    results = running.run_by_record(model, model_inputs(model, records, batch_size, limit))
    if output is None:
        for count, rows in results:
            console.write(running.json_lines(count, rows))
    elif output.suffix.lower() == ".npz":
        running.write_npz(output, model.output_names, (rows for _, rows in results))
    else:
        with replacing(output) as file:
            file.writelines(running.json_lines(count, rows) for count, rows in results)
