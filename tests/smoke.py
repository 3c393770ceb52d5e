"""Checks an installed package on whichever runtime it finds, if any, and with nothing else."""

import importlib
import importlib.metadata
import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import tflite_parse as tp

DATA = Path(__file__).parent / "data"
RECORDS = list(tp.read_records(DATA / "records.tfrecord"))


def model_path(name):
    return str(DATA / "models" / name / "flex.tflite")


def check_parsing():
    specs = {"x": tp.FixedLenFeature([], "float32", 0.5), "s": tp.RaggedFeature("string")}
    parsed = tp.parse_example([tp.encode_example({"x": 2.0, "s": ["a", "b\0"]}), b""], specs)
    assert parsed["x"].tolist() == [2, 0.5]
    assert parsed["s"].to_list() == [[b"a", b"b\0"], []]


def check_models(runtime):
    for name in ("estimator_wide_deep", "keras_tabular", "module_fixedlen"):
        model, path = tp.Model(model_path(name)), model_path(name)
        for interpreter in (
            runtime.Interpreter(path, experimental_delegates=[tp.load_delegate()]),
            runtime.InterpreterWithCustomOps([tp.register], model_path=path),
        ):
            (input_name,) = interpreter.get_signature_list()["serving_default"]["inputs"]
            run = interpreter.get_signature_runner("serving_default")
            for count in (1, 3, 2):
                outputs = run(**{input_name: np.array(RECORDS[:count], object)})
                for key, expected in model(RECORDS[:count]).items():
                    assert outputs[key].shape == expected.shape, (name, key, count)
                    assert len(expected) == count
                    if expected.dtype != object:
                        assert np.allclose(outputs[key], expected, atol=1e-5), (name, key, count)


def check_command():
    with tempfile.TemporaryDirectory() as folder:
        tp.write_records(path := Path(folder, "records.gz"), RECORDS)
        command = sys.executable, "-m", "tflite_parse", "run", model_path("keras_tabular"), path
        assert len(subprocess.check_output(command).splitlines()) == len(RECORDS)


assert Path(tp.__file__).with_name("py.typed").exists()
assert tp.__version__ == importlib.metadata.version("tflite-parse")
check_parsing()
runtime_name = next(filter(importlib.util.find_spec, ("ai_edge_litert", "tflite_runtime")), None)
if runtime_name:
    check_models(importlib.import_module(f"{runtime_name}.interpreter"))
    check_command()
print(f"the smoke test passed with NumPy {np.__version__}, on {runtime_name or 'no runtime'}")
