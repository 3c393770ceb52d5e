"""tflite-parse run"""

import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from support import PUBLIC, ROOT, needs_public
from support.command import FARES, TRIPS, cli, lines
from support.results import assert_close, decode_array

import tflite_parse as tp
from tflite_parse.harness.running import json_lines
from tflite_parse.records import json_values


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
