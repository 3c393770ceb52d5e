"""The tflite-parse command, run as a user runs it."""

import json
import subprocess
import sys

from support import ROOT

COMMAND = [sys.executable, "-m", "tflite_parse"]
FARES, TRIPS = ROOT / "examples/fares.tflite", ROOT / "examples/trips.tfrecord"


def cli(*arguments, text=None, code=0):
    """Returns standard output, or for bad input standard error."""
    given = text.encode() if isinstance(text, str) else text
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], input=given, capture_output=True, cwd=ROOT
    )
    assert (done.returncode, b"Traceback" in done.stderr) == (code, False), done.stderr
    return (done.stderr if code == 2 else done.stdout).decode()


def lines(text):
    return [json.loads(line) for line in text.splitlines()]
