"""Checks an installed package on whichever runtime is there, with nothing else installed."""

import importlib
import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import tflite_parse as tp

MODELS = Path(__file__).parent / "data" / "models"
runtime_name = "ai_edge_litert" if importlib.util.find_spec("ai_edge_litert") else "tflite_runtime"
runtime = importlib.import_module(f"{runtime_name}.interpreter")
assert Path(tp.__file__).with_name("py.typed").exists()

specs = {"x": tp.FixedLenFeature([], "float32", 0.5), "s": tp.RaggedFeature("string")}
records = [tp.encode_example({"x": 2.0, "s": ["a", "b\0"]}), b""]
content = tp.build_model(specs)
assert tp.parse_example(records, specs)["s"].to_list() == [[b"a", b"b\0"], []]
assert tp.Model(content)(records)["s/values"].tolist() == [b"a", b"b\0"]
for interpreter in (
    runtime.Interpreter(model_content=content, experimental_delegates=[tp.load_delegate()]),
    runtime.InterpreterWithCustomOps([tp.register], model_content=content),
):
    for batch, expected in ((records, [2, 0.5]), (records[1:], [0.5])):
        outputs = interpreter.get_signature_runner()(examples=np.array(batch, object))
        assert outputs["x"].tolist() == expected

for name in ("estimator_wide_deep", "keras_tabular"):
    model = tp.Model(MODELS / name / "flex.tflite")
    records = list(tp.read_records(MODELS / name / "records.tfrecord"))
    assert [len(next(iter(model(records[:n]).values()))) for n in (1, 3, 2)] == [1, 3, 2]

with tempfile.TemporaryDirectory() as folder:
    tp.write_records(path := Path(folder, "records.gz"), records)
    command = Path(sys.executable).with_name("tflite-parse")
    printed = subprocess.check_output([command, "run", MODELS / name / "flex.tflite", path])
    assert len(printed.splitlines()) == len(records)
print(f"the smoke test passed on {runtime_name} with NumPy {np.__version__}")
