"""tflite-parse inspect"""

import json

from support import DATA, models, wire
from support.command import FARES, TRIPS, cli
from support.frames import framed
from support.graphs import FAULTS

import tflite_parse as tp

MODELS = "estimator_wide_deep", "module_ragged_raw"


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
        models.one_op_model("FlexEncodeBase64", [models.Open("string")], [models.Open("uint8")])
    )
    assert "Ops missing: FlexEncodeBase64" in cli("inspect", path)
    assert "Ops missing: none" in cli("inspect", path, "--resolver", "examples.custom_op:resolver")
    assert "FlexEncodeBase64" in cli("run", path, TRIPS, code=2)


def test_a_signature_that_cannot_run_says_why():
    text = cli("inspect", FAULTS / "empty_table.tflite")
    assert "It cannot run: " in text
    assert "tables that nothing fills" in text


def test_inspecting_records():
    report = json.loads(cli("inspect", TRIPS, "--json"))
    assert (report["records"], report["features"]["extras"]["records"]) == (3, 2)
    assert report["features"]["extras"]["lengths"] == {"min": 1, "mean": 1.5, "max": 2}
    text = cli("inspect", "-", text='{"a\\u001b": 1}\n{"a\\u001b": "x"}')
    assert "a\\x1b  CONFLICT: int64 in record 0 but string in record 1" in text


def test_fields_that_no_example_has_are_not_passed_over_in_silence():
    record = tp.encode_example({"a": 1})
    text = cli("inspect", "-", text=framed([record, record + b"\x18\x01"]))
    assert "Not every field is shown: standard input, record 1" in text


def test_what_is_fused_and_what_stopped_the_rest():
    fused, stopped = (DATA / "models" / name / "flex.tflite" for name in MODELS)
    report = json.loads(cli("inspect", fused, "--json"))["fusion"]
    assert report
    assert all(feature["fused"] for feature in report)
    (feature,) = json.loads(cli("inspect", stopped, "--json"))["fusion"]
    assert not feature["fused"]
    text = cli("inspect", stopped)
    assert "fuses 0 of 1 features" in text
    assert feature["stopped_by"] in text


def test_a_folder_of_records_is_no_saved_model(tmp_path):
    (tmp_path / "part").write_bytes(TRIPS.read_bytes())
    assert cli("inspect", tmp_path).startswith("3 records")


def test_inspecting_a_saved_model(tf, tmp_path):
    class Doubler(tf.Module):
        @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
        def serve(self, records):
            spec = {"x": tf.io.FixedLenFeature([], tf.float32)}
            return {"y": 2 * tf.io.parse_example(records, spec)["x"]}

    tf.saved_model.save(module := Doubler(), tmp_path, signatures=module.serve)
    assert json.loads(cli("inspect", tmp_path, "--json"))["ok"]


def test_inspecting_ranking_lists(tmp_path):
    def ranking(*grades):
        examples = (wire.field(1, tp.encode_example({"grade": grade})) for grade in grades)
        return b"".join(examples) + wire.field(2, tp.encode_example({"query": "q"}))

    tp.write_records(tmp_path / "lists", [ranking(1, 2, 3), ranking(4)])
    report = json.loads(cli("inspect", tmp_path / "lists", "--json"))
    assert report["context"]["features"]["query"]["records"] == 2
    assert report["examples"]["features"]["grade"]["records"] == 4
    assert "2 ranking lists (ExampleListWithContext) of 4" in cli("inspect", tmp_path / "lists")
    tp.write_records(tmp_path / "lists", [ranking(1, 2)] * 300 + [b"\xff"])
    assert "record 300: " in cli("inspect", tmp_path / "lists", code=2)
