"""tflite-parse record"""

from support import ROOT
from support.command import FARES, TRIPS, cli
from support.saved_models import number, save

from tflite_parse.harness.golden import GoldenFile


def test_recording_from_a_saved_model(tf, tmp_path):
    import runpy

    model = runpy.run_path(str(ROOT / "examples/make_model.py"))["Fares"]()
    tf.saved_model.save(model, str(tmp_path / "saved"), signatures=model.serve)
    cli("record", tmp_path / "saved", TRIPS, "-o", tmp_path / "golden")
    assert "2 of 2 outputs match" in cli("check", FARES, tmp_path / "golden")


def test_a_saved_model_runs_at_its_fixed_batch_size(tf, tmp_path):
    save(tf, tmp_path / "saved", number(tf), lambda p: {"y": tf.cumsum(p["x"])}, shape=[2])
    cli(
        "record",
        tmp_path / "saved",
        "-",
        "-o",
        tmp_path / "golden",
        text='{"x": 1}\n{"x": 2}\n{"x": 3}',
    )
    batches = GoldenFile(tmp_path / "golden")
    assert [batch.outputs["y"].tolist() for batch in batches] == [[1, 3], [3, 6]]
