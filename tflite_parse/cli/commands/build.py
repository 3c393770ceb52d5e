"""tflite-parse build"""

from __future__ import annotations

from pathlib import Path

import click

from tflite_parse.cli import console
from tflite_parse.cli.files import open_output, output_option, scan
from tflite_parse.cli.options import PATH, limit_option
from tflite_parse.errors import SpecError
from tflite_parse.graph.model_builder import build_model
from tflite_parse.harness.json_specs import read_spec_file
from tflite_parse.harness.surveys import survey_batches
from tflite_parse.parsing.inference import infer_from_survey


@click.command()
@click.argument("records", nargs=-1)
@click.option("--spec", type=PATH, help="A JSON spec, in place of RECORDS.")
@output_option("The .tflite to write.", required=True)
@limit_option
def build(records: tuple[str, ...], spec: Path | None, output: str, limit: int | None) -> None:
    """Write a .tflite that only parses, for a spec or for the features that RECORDS have."""
    if bool(records) == bool(spec):
        raise click.UsageError("give either RECORDS or --spec")
    with open_output(output, *([spec] if spec else records)) as file:
        if spec:
            features, lists = read_spec_file(spec)
        else:
            features, lists = infer_from_survey(survey_batches(scan(records, limit)))
        try:
            file.write(build_model(features, lists or None))
        except SpecError as error:
            raise SpecError(f"{spec or ', '.join(records)}: {error}") from None
    console.note(f"Wrote {output}, which parses {len(features) + len(lists)} features")
