"""The tflite-parse command."""

from __future__ import annotations

import signal
import sys

import click

from tflite_parse.cli import console
from tflite_parse.cli.exits import BAD_INPUT, reporting_errors
from tflite_parse.cli.group import cli


def main() -> None:
    console.fill_closed_descriptors()
    try:
        with reporting_errors(verbose=False):  # those of `--help`, which comes before any command
            sys.exit(cli.main(prog_name="tflite-parse", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(BAD_INPUT)
    except click.Abort:
        sys.exit(128 + signal.SIGINT)
