"""tflite-parse cat"""

from __future__ import annotations

import click

from tflite_parse.cli import console
from tflite_parse.cli.files import scan
from tflite_parse.cli.options import (
    limit_option,
    records_argument,
)
from tflite_parse.records.json_examples import record_to_json
from tflite_parse.records.json_values import dump_line


@click.command()
@records_argument
@limit_option
def cat(records: tuple[str, ...], limit: int | None) -> None:
    """Print records as JSON Lines, which the other commands read back without loss."""
    for batch in scan(records, limit):
        lines = []
        try:
            for row, serialized in enumerate(batch.records):
                with batch.locating(row):
                    lines.append(dump_line(record_to_json(serialized)) + "\n")
        finally:
            console.write("".join(lines).encode())
