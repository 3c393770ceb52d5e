"""tflite-parse build"""

import json

from support.command import TRIPS, cli, lines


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
