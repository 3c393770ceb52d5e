"""tflite-parse convert"""

import subprocess

from support.command import COMMAND, cli
from support.saved_models import number, save, save_vocabulary_model


def test_from_a_saved_model_to_a_checked_file(tf, tmp_path):
    folder = save_vocabulary_model(tf, tmp_path / "saved")
    model, golden = tmp_path / "model.tflite", tmp_path / "golden"
    text = '{"word": "red"}\n{}\n'
    shown = cli("convert", folder, "-o", model, "--golden", golden, "--records", "-", text=text)
    assert "matches TensorFlow on 2 records" in shown
    assert f"{model.stat().st_size:,} bytes" in shown
    assert "runs with no Python" in shown
    assert "1 of 1 features" in shown
    assert "1 of 1 outputs match on 2 records" in cli("check", model, golden)
    assert "also an input" in cli("convert", folder, "-o", folder / "assets/colours.txt", code=2)
    assert "same file" in cli("convert", folder, "-o", model, "--golden", model, code=2)


def test_a_model_that_differs_is_not_written(tf, tmp_path):
    save(tf, tmp_path / "saved", number(tf), lambda p: {"y": tf.random.uniform(tf.shape(p["x"]))})
    (model := tmp_path / "model.tflite").write_text("older")
    command = [*COMMAND, "convert", tmp_path / "saved", "-o", model, "--golden", tmp_path / "g"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert all(text in done.stderr for text in ("FAIL  y", 'is {"x": ', "from run to run"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.tflite", "saved"]
    assert model.read_text() == "older"


def test_a_converter_failure_gets_a_cause_and_a_next_step(tf, tmp_path):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        records = v1.placeholder(tf.string, [None])
        x = tf.io.parse_example(records, number(tf))["x"]
        _, y = tf.raw_ops.Switch(data=x, pred=tf.size(x) > 0)  # a branch that never merges
        v1.saved_model.simple_save(session, str(tmp_path / "saved"), {"records": records}, {"y": y})
    shown = cli("convert", tmp_path / "saved", "-o", tmp_path / "model", "--verbose", code=2)
    *_, dump, error = shown.splitlines()
    assert f"converter fails: {dump}. It has TensorFlow 1 branches" in error
