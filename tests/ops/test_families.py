"""Whole converted models, against the answers of the SavedModels that they came from."""

import json
import re

import pytest
from support import DATA, PUBLIC, ROOT, models
from support.results import assert_close, decode_array

import tflite_parse as tp

MODELS = [
    path
    for folder in (DATA / "models", DATA / "families", PUBLIC / "models")
    for path in sorted(folder.glob("*/*.tflite"))
]


def signature_runner(path, route):
    runner = models.interpreter(path.read_bytes(), route)
    keys = list(runner.get_signature_list())
    run = runner.get_signature_runner("serving_default" if len(keys) > 1 else None)
    (name,) = run.get_input_details()
    return lambda records: run(**{name: models.strings(records)})


@pytest.mark.parametrize("route", ["Model", *models.ROUTES])
@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_model(path, route):
    records = list(tp.read_records(models.records_file(path.parent)))
    model = tp.Model(path) if route == "Model" else signature_runner(path, route)
    for batch in json.loads(path.with_name("expected.json").read_text()):
        outputs = model(records[batch["start"] : batch["stop"]])
        assert outputs.keys() == batch["outputs"].keys()
        for name, expected in batch["outputs"].items():
            assert_close(outputs[name], decode_array(expected))


def test_the_docs_list_each_group_as_it_is():
    rows = re.findall(r"^\| `(\w+)` \| (.*) \|$", (ROOT / "docs/ops.md").read_text(), re.M)
    assert {group: set(ops.split(", ")) for group, ops in rows} == {
        path.parent.name: set(re.findall(r"^OP\((\w+)\)", path.read_text(), re.M))
        for path in ROOT.glob("csrc/ops/*/ops.def")
    }
