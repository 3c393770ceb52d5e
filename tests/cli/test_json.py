"""Records as JSON, out of the command and back in."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.command import FARES, TRIPS, cli, lines
from support.strategies import jobs

import tflite_parse as tp
from tflite_parse.records import json_values
from tflite_parse.records.json_examples import JsonEncoder, record_to_json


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
