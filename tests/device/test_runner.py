"""CompiledModel, through tflite-parse-runner as a local process."""

import json
import sys

import numpy as np
import pytest
from support import DATA
from support.command import FARES, TRIPS, cli
from support.graphs import Graph, options, records_of
from support.models import records_file
from support.results import assert_close

import tflite_parse as tp
from tflite_parse.harness import remote
from tflite_parse.harness.channel import RunnerError
from tflite_parse.harness.remote import Device, RemoteModel


def assert_agree(on_device, here, records):
    found, expected = on_device(records), here(records)
    assert list(found) == list(expected)
    for name, values in expected.items():
        assert_close(found[name], values)


@pytest.mark.parametrize(
    "path", sorted(DATA.glob("*/*/flex.tflite")), ids=lambda path: path.parent.name
)
def test_each_model_answers_as_it_does_here(runner, path):
    try:
        on_device = RemoteModel(path, Device(runner))
    except tp.MissingOpsError as error:
        pytest.skip(f"{error.ops} are in Python")
    here, records = tp.Model(path), list(tp.read_records(records_file(path.parent)))
    for batch in records[:1], records[1:4], records, records[4:7]:
        assert_agree(on_device, here, batch)


def test_outputs_of_every_kind_and_size(runner):
    specs = {
        "x": tp.VarLenFeature("int64"),
        "s": tp.RaggedFeature("string"),
        "d": tp.FixedLenFeature([], "float32", 1.5),
    }
    content = tp.build_model(specs)
    on_device, here = RemoteModel(content, Device(runner)), tp.Model(content)
    large = tp.encode_example({"x": np.arange(50_000), "s": [b"\0" * 3_000_000, b""]})
    for batch in [b""], [large, b""], [b"", b""], [large] * 3:
        assert_agree(on_device, here, batch)


def unsafe_outputs(kind):
    graph = Graph()
    x = graph.parse((-1,) if kind == "dynamic" else ())
    if kind == "twice":
        return graph.with_outputs(a=x, b=x)
    if kind == "shape":
        shape = graph.op("SHAPE", x, dtype="int32", shape=(1,), options=options("Shape", outType=2))
        return graph.with_outputs(a=shape, b=x)
    return graph.with_outputs(a=x)


@pytest.mark.parametrize("kind", ["dynamic", "twice", "shape"])
def test_no_output_is_left_unwritten(runner, kind, monkeypatch):
    content, records = unsafe_outputs(kind), records_of([1.0], [2.0])
    assert_agree(RemoteModel(content, Device(runner)), tp.Model(content), records)
    monkeypatch.setattr(remote, "optimize", lambda file: file.content)
    as_stored = RemoteModel(content, Device(runner))
    for _ in range(2):
        with pytest.raises(tp.ModelError, match=r"cannot return the output.*tflite-parse optimize"):
            as_stored(records)


def test_a_bad_record_is_named_and_the_runner_goes_on(runner):
    on_device, records = RemoteModel(FARES, Device(runner)), list(tp.read_records(TRIPS))
    with pytest.raises(tp.ParseError) as raised:
        on_device([records[0], tp.encode_example({"miles": "far"})])
    assert (raised.value.record, raised.value.key) == (1, "miles")
    assert_agree(on_device, tp.Model(FARES), records)


def test_an_op_in_python_is_refused_before_the_runner_starts():
    graph = Graph()
    content = graph.with_outputs(y=graph.op("FlexBetainc", graph.parse()))
    with pytest.raises(tp.MissingOpsError, match="devices lack: FlexBetainc"):
        RemoteModel(content, Device("no such command"))


def test_the_commands(runner, tmp_path):
    assert cli("run", FARES, TRIPS, "--on", runner) == cli("run", FARES, TRIPS)
    cli("record", FARES, TRIPS, "-o", tmp_path / "golden")
    assert "2 of 2 outputs match" in cli("check", FARES, tmp_path / "golden", "--on", runner)
    report = json.loads(cli("bench", FARES, TRIPS, "--on", runner, "--seconds", 0, "--json"))
    assert report["calls"] == 5
    assert [node["count"] for node in report["nodes"]] == [5, 5]
    assert sum(node["share"] for node in report["nodes"]) == pytest.approx(1)
    assert report["peak_memory_bytes"] > 2**20


GREETING = f"tflite-parse-runner {tp.__version__}\n".encode()


@pytest.mark.parametrize(
    ("output", "then", "message"),
    [
        (b"", "sys.exit('no route')", "ended with code 1\n  no route"),
        (b"Welcome\n" + GREETING, "", "prints something first: b'Welcome"),
        (b"tflite-parse-runner 0.0.1\n", "", f"is version 0.0.1, but this is {tp.__version__}"),
        (GREETING.replace(b"\n", b"\r\n"), "", "runs in a terminal"),
        (GREETING, "os.read(0, 1); os._exit(3)", "ended with code 3"),
        (GREETING + b"\0" * 8 + b"\xff" * 8, "", "ended with code 0"),
        (GREETING, "time.sleep(60)", "did not answer"),
    ],
    ids=["no start", "banner", "version", "terminal", "death", "endless reply", "hang"],
)
def test_a_runner_that_goes_wrong(tmp_path, output, then, message):
    script = tmp_path / "runner.py"
    script.write_text(
        f"import os, sys, time\nsys.stdout.buffer.write({output!r}); sys.stdout.flush()\n{then}"
    )
    with pytest.raises(RunnerError, match=message):
        RemoteModel(FARES, Device(f'"{sys.executable}" "{script}"', 1 if "sleep" in then else 60))


def test_a_command_or_library_that_is_not_there(runner):
    assert "cannot start" in cli("bench", FARES, TRIPS, "--on", "no-such-command", code=2)
    assert "cannot load" in cli("bench", FARES, TRIPS, "--on", f"{runner}.absent", code=2)
