"""The tflite-parse command, run as a user runs it."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from support import DATA, PUBLIC, ROOT, models, needs_public
from support.results import assert_close, decode_array
from support.strategies import jobs

import tflite_parse as tp
from tflite_parse.harness.running import json_lines
from tflite_parse.records import json_values
from tflite_parse.records.json_examples import JsonEncoder, record_to_json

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


def test_the_readme_shows_what_its_first_command_prints():
    assert cli("run", FARES, TRIPS) in (ROOT / "README.md").read_text()


@needs_public
def test_the_taxi_model_on_the_taxi_file():
    folder, path = PUBLIC / "models/tfx_taxi", PUBLIC / "records/tfx_taxi.tfrecord.gz"
    printed = lines(cli("run", folder / "flex.tflite", path))
    by_record = dict(zip(tp.read_records(path), printed, strict=True))
    assert len(printed) == 424
    known = list(tp.read_records(folder / "records.tfrecord"))
    for batch in json.loads((folder / "expected.json").read_text()):
        scores = [by_record[record]["scores"] for record in known[batch["start"] : batch["stop"]]]
        assert_close(np.float32(scores), decode_array(batch["outputs"]["scores"]))


@given(st.sampled_from(["float32", "float16", "float64", "int64", "uint8", "bool"]), st.data())
def test_lines_of_outputs_hold_their_values_under_any_name(dtype, data):
    output = data.draw(arrays(dtype, array_shapes(min_side=0, max_side=3)))
    name = data.draw(st.sampled_from(["%s", "100%", '{"\n']))
    printed = lines(json_lines(len(output), {name: output}).decode())
    assert printed == [{name: row} for row in json_values.to_json(output)]


def test_a_float_that_rounds_wrongly_by_way_of_float64_survives():
    record = tp.encode_example({"x": np.uint32([0x15AE43FD, 0x15AE43FE]).view(np.float32)})
    assert through_json(record) == record


def through_json(record):
    return JsonEncoder()(json_values.load(json_values.dump_line(record_to_json(record))))


@given(jobs(sizes=(1, 1)))
def test_json_loses_nothing(job):
    features, lists = job.contents[0]
    restored = tp.decode_sequence_example(through_json(job.records[0]))
    assert tp.encode_example(restored[0]) == tp.encode_example(features)
    assert {k: tp.encode_sequence_example({}, {k: v}) for k, v in restored[1].items()} == {
        k: tp.encode_sequence_example({}, {k: v}) for k, v in lists.items()
    }


@given(st.lists(st.integers(0, 2**32 - 1) | st.integers(0x7F800000, 0x7FFFFFFF), max_size=50))
def test_json_keeps_every_bit_of_a_float(bits):
    record = tp.encode_example({"x": np.array(bits, np.uint32).view(np.float32), "none": None})
    assert through_json(record) == record


def test_cat_prints_strict_and_harmless_json(tmp_path):
    features = {
        "f": [0.1, np.nan],
        "s": ["é\x1b\x9b", b"\xff\0"],
        "e": np.empty(0, object),
        "n": None,
    }
    tp.write_records(tmp_path / "file", [tp.encode_example(features)])
    assert cli("cat", tmp_path / "file") == (
        '{"f": {"float32": [0.1, "NaN"]}, "s": ["é\\u001b\\u009b", {"base64": "/wA="}], '
        '"e": {"string": []}, "n": null}\n'
    )


def test_run_takes_what_cat_prints():
    assert cli("run", FARES, "-", text=cli("cat", TRIPS)) == cli(
        "run", FARES, TRIPS, "--batch-size", 2
    )


def test_hand_typed_lines_take_the_models_types():
    text = (
        '\ufeff{"miles": 3, "passengers": 2.0, "note": {}}\r\n\r\n  {"miles": [1e0], "extras": "x"}'
    )
    assert lines(cli("run", FARES, "-", text=text)) == [
        {"fare": 10.0, "per_person": 5.0},
        {"fare": 7.0, "per_person": 7.0},
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{}", "line 3, feature 'miles': the required"),
        ('{"miles": "3"}', "line 3, feature 'miles': expected float32 numbers"),
        ('{"miles": 1, "passengers": 1.5}', "expected int64 values, found 1.5"),
        ('{"miles": 1, "extras": [7]}', "expected a string"),
        ('{"miles": 1, "Passengers": 2}', "spells this key 'passengers'"),
        ('{"miles": 1, "miles": 2}', "given twice"),
        ('{"miles": 1e999}', "too large"),
        ("{'miles': 1}", "line 3: expected a whole JSON object"),
        ('[{"miles": 1}]', "one JSON object on each line"),
        ("```json", "on each line, found '```json'"),
        pytest.param('{"miles": ' + "[" * 100_000, "nests too deeply", id="deep"),
        ("\udcff", "UTF-8"),
    ],
)
def test_a_bad_line_is_named(line, message):
    text = f'{{"miles": 1}}\n\n{line}\n'.encode(errors="surrogateescape")
    assert message in cli("run", FARES, "-", text=text, code=2)


def test_bad_files_are_named(tmp_path):
    (tmp_path / "cut").write_bytes(TRIPS.read_bytes()[:-1])
    assert "cut, record 2, offset" in cli("cat", tmp_path / "cut", code=2)
    assert "absent: No such file" in cli("inspect", tmp_path / "absent", code=2)
    assert "trips.tfrecord: it is not a .tflite" in cli("run", TRIPS, FARES, code=2)
    assert "is also an input" in cli("run", FARES, tmp_path / "cut", "-o", tmp_path / "cut", code=2)


def test_a_closed_pipe_is_quiet(tmp_path):
    tp.write_records(tmp_path / "many", list(tp.read_records(TRIPS)) * 20_000)
    with subprocess.Popen(
        [*COMMAND, "run", FARES, tmp_path / "many"], stdout=-1, stderr=-1
    ) as process:
        assert process.stdout.readline().startswith(b'{"fare"')
        process.stdout.close()
        assert process.stderr.read() == b""


def test_inspecting_a_model():
    report = json.loads(cli("inspect", FARES, "--json"))
    assert report["signatures"][0]["inputs"] == {"examples": {"dtype": "string", "shape": [None]}}
    features = {feature["key"]: feature for feature in report["parse_ops"][0]["features"]}
    assert (features["miles"]["required"], features["miles"]["consumers"]) == (True, ["MUL"])
    assert (features["passengers"]["default"], features["extras"]["form"]) == ([1], "ragged")
    assert (report["provided_ops"], report["missing_ops"]) == (["FlexParseExampleV2"], [])
    assert "passengers  dense   int64" in cli("inspect", FARES)


def test_ops_that_are_missing_and_then_supplied(tmp_path):
    path = tmp_path / "model"
    path.write_bytes(
        models.one_op_model("FlexDecodeJpeg", [models.Open("string")], [models.Open("uint8")])
    )
    assert "Ops missing: FlexDecodeJpeg" in cli("inspect", path)
    assert "Ops missing: none" in cli(
        "inspect", path, "--resolver", "examples.decode_jpeg:resolver"
    )
    assert "FlexDecodeJpeg" in cli("run", path, TRIPS, code=2)


def test_inspecting_records():
    report = json.loads(cli("inspect", TRIPS, "--json"))
    assert (report["records"], report["features"]["extras"]["records"]) == (3, 2)
    assert report["features"]["extras"]["lengths"] == {"min": 1, "mean": 1.5, "max": 2}
    text = cli("inspect", "-", text='{"a\\u001b": 1}\n{"a\\u001b": "x"}')
    assert "a\\x1b  CONFLICT: int64 in record 0 but string in record 1" in text


def test_building_from_records_or_their_spec(tmp_path):
    (tmp_path / "spec.json").write_text(
        json.dumps(json.loads(cli("inspect", TRIPS, "--json"))["spec"])
    )
    cli("build", TRIPS, "-o", tmp_path / "inferred")
    cli("build", "--spec", tmp_path / "spec.json", "-o", tmp_path / "specified")
    assert (tmp_path / "inferred").read_bytes() == (tmp_path / "specified").read_bytes()
    printed = lines(cli("run", tmp_path / "inferred", TRIPS))
    assert [line["extras/values"] for line in printed] == [["luggage"], ["airport", "luggage"], []]
    assert [line["miles"] for line in printed] == [2.5, 11, 0.5]


def test_building_for_sequences(tmp_path):
    spec = {
        "id": {"kind": "FixedLenFeature", "shape": [], "dtype": "float32", "default_value": 3},
        "x": {
            "kind": "FixedLenSequenceFeature",
            "shape": [2],
            "dtype": "float32",
            "feature_list": True,
        },
    }
    (tmp_path / "spec").write_text(json.dumps(spec))
    cli("build", "--spec", tmp_path / "spec", "-o", tmp_path / "model")
    printed = lines(cli("run", tmp_path / "model", "-", text='{"x": [[1, 2], [3, 4]]}'))
    assert printed == [{"id": 3, "x": [[1, 2], [3, 4]], "x/lengths": 2}]
    (tmp_path / "spec").write_text('{"x": {"kind": "VarLenFeature", "type": "int64"}}')
    assert "spec, feature 'x'" in cli(
        "build", "--spec", tmp_path / "spec", "-o", tmp_path / "model", code=2
    )


def test_an_npz_needs_no_pickle_and_loses_nothing(tmp_path):
    specs = {"file": tp.FixedLenFeature([], "string"), "v": tp.RaggedFeature("int64")}
    (tmp_path / "model").write_bytes(tp.build_model(specs))
    text = '{"file": "a\\u0000", "v": [1, 2]}\n{"file": "bcd", "v": 3}'
    cli("run", tmp_path / "model", "-", "-o", tmp_path / "out.npz", text=text)
    with np.load(tmp_path / "out.npz") as stored:
        assert {name: stored[name].tolist() for name in stored} == {
            "file": [b"a", b"bcd"],
            "file/lengths": [2, 3],
            "v/values": [1, 2, 3],
            "v/values/shapes": [[2], [1]],
            "v/row_splits": [[0, 2], [0, 1]],
        }


def test_a_golden_file_of_version_1_still_checks():
    assert "2 of 2 outputs match on 3 records" in cli("check", FARES, DATA / "golden-v1.jsonl")


def test_check_shows_the_worst_differences(tmp_path):
    name = "<x>&\x01"
    for default in (1.0, 1.001):
        specs = {
            name: tp.FixedLenFeature([2], "float32", [1, default]),
            "s": tp.VarLenFeature("string"),
        }
        (tmp_path / f"{default}").write_bytes(tp.build_model(specs))
    text = "\n".join(map(json.dumps, [{name: [np.nan, np.inf]}, {name: [5, 6], "s": "a"}, {}]))
    golden, junit = tmp_path / "golden", tmp_path / "junit.xml"
    cli("record", tmp_path / "1.0", "-", "-o", golden, "--batch-size", 2, text=text)
    cli("check", tmp_path / "1.0", golden, "--rtol", 0, "--atol", 0)
    cli("check", tmp_path / "1.001", golden, "--rtol", 0.01)
    assert "record 2, at [1]: expected 1.0, found 1.001" in cli(
        "check", tmp_path / "1.001", golden, code=1
    )

    report = json.loads(
        cli("check", tmp_path / "1.001", golden, "--json", "--junit", junit, code=1)
    )
    assert [output["failures"] for output in report["outputs"]] == [0, 0, 0, 1]
    (failed,) = ElementTree.parse(junit).findall(".//testcase[failure]")
    assert failed.get("name") == "<x>&\\x01"
    assert "the model failed" in cli("check", FARES, golden, code=1)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: [lines[0], *lines[2:]], "lines are missing"),
        (lambda lines: [lines[0].replace('"version": 1', '"version": 2'), *lines[1:]], "version 2"),
        (lambda lines: [lines[0], '{"records": 3}'], "line 2"),
        (lambda lines: [], "does not start"),
    ],
)
def test_a_damaged_golden_file_cannot_pass(tmp_path, edit, message):
    (tmp_path / "golden").write_text(
        "\n".join(edit((DATA / "golden-v1.jsonl").read_text().splitlines()))
    )
    assert message in cli("check", FARES, tmp_path / "golden", code=2)


def test_recording_from_a_saved_model(tf, tmp_path):
    import runpy

    model = runpy.run_path(str(ROOT / "examples/make_model.py"))["Fares"]()
    tf.saved_model.save(model, str(tmp_path / "saved"), signatures=model.serve)
    cli("record", tmp_path / "saved", TRIPS, "-o", tmp_path / "golden")
    assert "2 of 2 outputs match" in cli("check", FARES, tmp_path / "golden")


def test_bench_reports_each_of_our_nodes():
    folder = DATA / "models/module_varlen_embed_sparse"
    arguments = "bench", folder / "flex.tflite", folder / "records.tfrecord", "--seconds", 0
    report = json.loads(cli(*arguments, "--batch-size", 4, "--json"))
    assert (report["batch_size"], report["calls"]) == (4, 5)
    assert {node["op"]: node["count"] for node in report["nodes"]} == dict.fromkeys(
        [
            "FlexParseExampleV2",
            "FlexSparseReshape",
            "FlexSparseFillEmptyRows",
            "FlexSparseSegmentMean",
            "remainder",
        ],
        5,
    )
    assert sum(node["share"] for node in report["nodes"]) == pytest.approx(1)
    assert "Throughput" in cli(*arguments)
