"""The recorded answers, on every CPU variant."""

import json

import pytest
from support import DATA, PUBLIC, cases, models
from support.results import assert_close, decode_array

import tflite_parse as tp

MODELS = [
    path
    for folder in (DATA / "models", PUBLIC / "models")
    for path in sorted(folder.glob("*/*.tflite"))
]


@pytest.mark.parametrize(
    "case", [*cases.CASES, *cases.long_list_cases()], ids=lambda case: case["name"]
)
def test_case(cpu_variant, case):
    function = getattr(tp, case["function"])
    for strings in ("bytes", "arrow"):
        cases.assert_verdict(case, lambda: function(*cases.arguments(case), strings=strings))


def signature_runner(path, route):
    runner = models.interpreter(path.read_bytes(), route).get_signature_runner()
    (name,) = runner.get_input_details()
    return lambda records: runner(**{name: models.strings(records)})


@pytest.mark.parametrize("route", ["Model", *models.ROUTES])
@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_models(path, route):
    records = list(tp.read_records(models.records_file(path.parent)))
    model = tp.Model(path) if route == "Model" else signature_runner(path, route)
    for batch in json.loads(path.with_name("expected.json").read_text()):
        outputs = model(records[batch["start"] : batch["stop"]])
        assert outputs.keys() == batch["outputs"].keys()
        for name, expected in batch["outputs"].items():
            assert_close(outputs[name], decode_array(expected))
