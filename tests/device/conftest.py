"""The device library, built and installed once."""

import importlib.util
import os
import shlex
from pathlib import Path

import pytest
from support.builds import build, run


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    return build(tmp_path_factory.mktemp("host"), "-DCMAKE_INSTALL_LIBDIR=lib")


@pytest.fixture(scope="session")
def installed(host):
    run("cmake", "--install", host, "--prefix", host / "installed")
    return host / "installed"


@pytest.fixture(scope="session")
def litert_library():
    return next(Path(importlib.util.find_spec("ai_edge_litert").origin).parent.glob("libLiteRt.*"))


@pytest.fixture(scope="session")
def runner(request):
    """The command for --on. TFLITE_PARSE_TEST_RUNNER gives one built for another system."""
    return os.environ.get("TFLITE_PARSE_TEST_RUNNER") or shlex.join(
        [
            str(request.getfixturevalue("installed") / "bin/tflite-parse-runner"),
            str(request.getfixturevalue("litert_library")),
        ]
    )
