"""The tflite-parse command."""

from __future__ import annotations

import signal
import sys

import click

from tflite_parse.cli.group import cli
from tflite_parse.errors import printable

BAD_INPUT = 2  # as for a usage error; 1 is for a check that fails


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    return str(error) or type(error).__name__


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly on a closed pipe, as `cat` does
    try:
        sys.exit(cli.main(prog_name="tflite-parse", standalone_mode=False))
    except click.ClickException as error:
        error.show()
    except click.Abort:
        sys.exit(128 + signal.SIGINT)
    except (ImportError, MemoryError, OSError, TypeError, ValueError) as error:
        click.echo(f"Error: {printable(_describe(error))}", err=True)
    sys.exit(BAD_INPUT)
