"""Building the device library with CMake."""

import os
import shutil
import subprocess

import pytest

from support import ROOT

INCLUDE = ROOT / "csrc/include"
WARNINGS = "-Wall", "-Wextra", "-Werror"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, **options)
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
    return done.stdout


def build(folder, *options):
    if not shutil.which("cmake") or "LD_PRELOAD" in os.environ:
        pytest.skip("needs cmake, and tools that run without a sanitizer preloaded")
    run("cmake", "-S", ROOT / "csrc", "-B", folder, "-DCMAKE_C_FLAGS=-Werror", *options)
    run("cmake", "--build", folder, "-j", os.cpu_count())
    return folder
