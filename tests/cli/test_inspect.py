"""tflite-parse inspect"""

import json

from support import models
from support.command import FARES, TRIPS, cli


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
