"""Loading a SavedModel, which is untrusted."""

import shutil

import numpy as np
import pytest
from support.saved_models import number, save, save_vocabulary_model

import tflite_parse as tp
from tflite_parse.conversion.saved_model import load_signature

ONE = [tp.encode_example({"x": 1.0})]


def test_keras_3_variables_have_their_saved_values(tf, tmp_path):
    keras = pytest.importorskip("keras")
    network = keras.Sequential([keras.Input([1]), keras.layers.Dense(3, bias_initializer="ones")])
    save(tf, tmp_path, number(tf, [1]), lambda p: {"y": network(p["x"])}, network=network)
    found = load_signature(tmp_path, None)(ONE)["y"]
    np.testing.assert_allclose(found, network(np.ones((1, 1))), rtol=1e-6)


@pytest.mark.parametrize(
    ("files", "given", "message"),
    [
        (["17/saved_model.pb"], ".", "its folder '17' does"),
        (["model.keras"], "model.keras", r"model\.export"),
        (["saved_model.pb"], "saved_model.pb", "Git LFS"),
    ],
)
def test_a_wrong_path_gets_its_cause(tf, tmp_path, files, given, message):
    for name in files:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("version https://example.invalid/spec/v1")
    with pytest.raises(tp.ModelError, match=message):
        load_signature(tmp_path / given, None)


def test_variables_are_found_in_any_folder_or_said_to_be_missing(tf, tmp_path):
    scale = tf.Variable(3.0)
    folder = save(tf, tmp_path / "saved", number(tf), lambda p: {"y": p["x"] * scale}, scale=scale)
    folder = folder.rename(tmp_path / "größe [2]")
    signature = load_signature(folder, None)
    assert signature(ONE)["y"] == [3]
    with pytest.raises(tp.ParseError, match=r"record 1: .*Could not parse"):
        signature.golden_batches([*ONE, b"\xff\xff"])
    shutil.rmtree(folder / "variables")
    with pytest.raises(tp.ModelError, match="no variables/variables"):
        load_signature(folder, None)


def test_an_asset_cannot_lead_out_of_the_folder(tf, tmp_path):
    folder = save_vocabulary_model(tf, tmp_path / "saved")
    asset = folder / "assets/colours.txt"
    asset.unlink()
    with pytest.raises(tp.ModelError, match=r"'colours\.txt' is missing"):
        load_signature(folder, None)
    asset.symlink_to(tmp_path / "colours.txt")
    with pytest.raises(tp.ModelError, match="lies outside"):
        load_signature(folder, None)


def test_a_table_cannot_be_filled_from_another_file(tf, tmp_path):
    (private := tmp_path / "private").write_text("secret\n")

    class Initializer(tf.lookup.KeyValueTensorInitializer):
        def initialize(self, table):
            return tf.raw_ops.InitializeTableFromTextFileV2(
                table_handle=table.resource_handle,
                filename=tf.strings.join([str(tmp_path), "/", private.name]),
                key_index=-1,
                value_index=-2,
            )

    table = tf.lookup.StaticHashTable(Initializer(tf.constant([0], tf.int64), ["a"]), "")
    features = {"x": tf.io.FixedLenFeature([], tf.int64)}
    save(tf, tmp_path / "saved", features, lambda p: {"y": table.lookup(p["x"])}, table=table)
    with pytest.raises(tp.ModelError, match="not among the SavedModel's assets"):
        load_signature(tmp_path / "saved", None)


def test_a_model_cannot_write_files(tf, tmp_path):
    target = tmp_path / "written"

    def prints(parsed):
        tf.print(parsed["x"], output_stream=f"file://{target}")
        return {"y": parsed["x"]}

    def writes(parsed):
        tf.io.write_file(str(target), "text")
        return {"y": parsed["x"]}

    save(tf, tmp_path / "saved", number(tf), prints, others={"writes": (number(tf), writes)})
    assert load_signature(tmp_path / "saved", None)(ONE)["y"] == [1]
    with pytest.raises(tp.ModelError, match=r"not run: \['WriteFile'\]"):
        load_signature(tmp_path / "saved", "writes")
    assert not target.exists()
