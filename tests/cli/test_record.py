"""tflite-parse record"""

from support import ROOT
from support.command import FARES, TRIPS, cli


def test_recording_from_a_saved_model(tf, tmp_path):
    import runpy

    model = runpy.run_path(str(ROOT / "examples/make_model.py"))["Fares"]()
    tf.saved_model.save(model, str(tmp_path / "saved"), signatures=model.serve)
    cli("record", tmp_path / "saved", TRIPS, "-o", tmp_path / "golden")
    assert "2 of 2 outputs match" in cli("check", FARES, tmp_path / "golden")
