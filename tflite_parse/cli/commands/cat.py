"""tflite-parse cat"""

from __future__ import annotations

import click

from tflite_parse.cli.files import open_output, scan
from tflite_parse.cli.options import limit_option, records_argument
from tflite_parse.records.json_lines import write_json_lines


@click.command()
@records_argument
@limit_option
def cat(records: tuple[str, ...], limit: int | None) -> None:
    """Print records as JSON Lines, which the other commands read back without loss."""
    with open_output("-", *records) as file:
        write_json_lines(file, scan(records, limit))
