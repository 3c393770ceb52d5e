"""tflite-parse check"""

import gzip
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from support import DATA
from support.command import FARES, TRIPS, cli

import tflite_parse as tp


def test_a_golden_file_of_version_1_still_checks():
    assert "2 of 2 outputs match on 3 records" in cli("check", FARES, DATA / "golden-v1.jsonl")


def test_a_golden_file_can_come_from_a_pipe():
    text = b"\xef\xbb\xbf" + (DATA / "golden-v1.jsonl").read_bytes()
    assert "2 of 2 outputs match on 3 records" in cli("check", FARES, "/dev/stdin", text=text)


def test_a_golden_file_is_compressed_as_its_name_says(tmp_path):
    cli("record", FARES, TRIPS, "-o", tmp_path / "golden.gz")
    data = (tmp_path / "golden.gz").read_bytes()
    assert gzip.decompress(data).startswith(b'{"format"')
    assert "2 of 2 outputs match" in cli("check", FARES, "-", text=data)
    assert "gzip data is cut short" in cli("check", FARES, "-", text=data[:-4], code=2)
    assert "zstd cannot be" in cli("record", FARES, TRIPS, "-o", tmp_path / "golden.zst", code=2)


@pytest.mark.parametrize(
    "mistake", [["missing.jsonl"], [DATA / "golden-v1.jsonl", "--rtol", "x"], ["--unknown"]]
)
def test_a_check_that_stops_early_leaves_no_passing_report(tmp_path, mistake):
    report = tmp_path / "junit.xml"
    cli("check", FARES, DATA / "golden-v1.jsonl", "--junit", report)
    assert ElementTree.parse(report).getroot().get("errors") == "0"
    cli("check", FARES, *mistake, "--junit", report, code=2)
    assert ElementTree.parse(report).getroot().get("errors") == "1"


def test_a_report_does_not_replace_an_input(tmp_path):
    golden = tmp_path / "golden"
    golden.write_bytes(content := (DATA / "golden-v1.jsonl").read_bytes())
    assert "also an input" in cli("check", FARES, golden, "--junit", golden, code=2)
    assert golden.read_bytes() == content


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
        (
            lambda lines: [lines[0], json.dumps(json.loads(lines[1]) | {"records": []})],
            "no records",
        ),
    ],
)
def test_a_damaged_golden_file_cannot_pass(tmp_path, edit, message):
    (tmp_path / "golden").write_text(
        "\n".join(edit((DATA / "golden-v1.jsonl").read_text().splitlines()))
    )
    assert message in cli("check", FARES, tmp_path / "golden", code=2)
