"""What the tests share."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"
# Files of other projects, which are tested where they lie and never copied here.
PUBLIC = Path(os.environ.get("TFLITE_PARSE_PUBLIC_FILES") or ROOT / "no public files")

needs_public = pytest.mark.skipif(
    not PUBLIC.is_dir(), reason="TFLITE_PARSE_PUBLIC_FILES names no folder of other projects' files"
)
measures_memory = pytest.mark.skipif(
    "asan" in os.environ.get("LD_PRELOAD", ""), reason="the sanitizer holds on to memory"
)


def run_python(code, *arguments, launcher=()):
    """Runs code in a process of its own, and returns what it prints."""
    paths = [str(ROOT / "tests"), *filter(None, [os.environ.get("PYTHONPATH")])]
    done = subprocess.run(
        [*launcher, sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=300,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
