"""How errors end a command."""

from __future__ import annotations

import contextlib
import signal
import sys
import traceback
from collections.abc import Iterator
from typing import NoReturn

import click

from tflite_parse.cli import console

# 1 means only that outputs differ.
BAD_INPUT = 2  # as for a usage error
CRASH = 70  # EX_SOFTWARE of sysexits.h
_CLOSED_PIPE = 141  # what a shell reports for SIGPIPE


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    return str(error) or type(error).__name__


def _end_quietly() -> NoReturn:
    """As `cat` does when its reader has gone."""
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.raise_signal(signal.SIGPIPE)
    sys.exit(_CLOSED_PIPE)


@contextlib.contextmanager
def reporting_errors(verbose: bool) -> Iterator[None]:
    """Gets to errors before click and Python, which would exit with 1 for some."""
    try:
        yield
    except (click.ClickException, click.Abort, click.exceptions.Exit):
        raise
    except BrokenPipeError:
        _end_quietly()
    except (ImportError, MemoryError, OSError, ValueError) as error:
        console.note(f"Error: {describe(error)}")
        sys.exit(BAD_INPUT)
    except Exception as error:
        if verbose:
            traceback.print_exc()
        console.note(f"Internal error: {type(error).__name__}: {error}")
        if not verbose:
            console.note("`tflite-parse --verbose ...` shows where it happened.")
        sys.exit(CRASH)
