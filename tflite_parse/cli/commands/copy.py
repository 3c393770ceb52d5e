"""tflite-parse copy"""

from __future__ import annotations

import click

from tflite_parse.cli import console
from tflite_parse.cli.files import output_option, refuse_overwriting
from tflite_parse.cli.options import limit_option, records_argument
from tflite_parse.records.blocks import Damage
from tflite_parse.records.compression import choose_compression, compressing
from tflite_parse.records.copying import FORMATS, Copy, format_of
from tflite_parse.records.inputs import list_inputs
from tflite_parse.records.json_encoder import JsonEncoder
from tflite_parse.records.writer import output_names, write_shards


def _write(job: Copy, names: list[str], wrapper: str) -> None:
    if names == ["-"]:
        with compressing(console.standard_output(), wrapper) as stream:
            job.write(stream)
    else:
        write_shards(names, job.survey() if len(names) > 1 else 0, wrapper, job.write)


@click.command()
@records_argument
@output_option("A file, a URL, or name@N for N shards.", required=True)
@click.option("--format", "form", type=click.Choice(FORMATS), help="[default: by the suffix]")
@click.option(
    "--compression", type=click.Choice(["gzip", "zlib", "none"]), help="[default: by the suffix]"
)
@click.option("--skip-damaged", is_flag=True, help="Report damaged records, and leave them out.")
@click.option(
    "--float", "float_keys", metavar="KEY", multiple=True, help="Read its JSON numbers as floats."
)
@limit_option
def copy(
    records: tuple[str, ...],
    output: str,
    form: str | None,
    compression: str | None,
    skip_damaged: bool,
    float_keys: tuple[str, ...],
    limit: int | None,
) -> None:
    """Reshard, recompress or salvage records, or convert TFRecord, JSON Lines and Parquet."""
    names, skipped = output_names(output), 0
    form, wrapper = form or format_of(names[0]), choose_compression(names[0], compression)
    if form == "parquet" and wrapper != "none":
        raise click.UsageError("Parquet has its own compression, and takes no other around it")
    refuse_overwriting(names, *records)

    def skip(error: Damage) -> None:
        nonlocal skipped
        skipped += 1
        console.note(f"Skipped {error}")

    encode, on_error = JsonEncoder(float_keys=float_keys), skip if skip_damaged else None
    job = Copy(list_inputs(records), encode, form, limit, on_error, console.with_progress)
    try:
        _write(job, names, wrapper)
    finally:
        for key in encode.mixed_keys:
            console.note(
                f"Note: {key!r} has both whole numbers and floats; --float makes it one type"
            )
    damage = f", and skipped {skipped} damaged" if skipped else ""
    console.note(f"Copied {job.count} records to {output}{damage}")
