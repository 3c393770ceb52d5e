"""tp.convert"""

import json

import numpy as np
import pytest
from support import PUBLIC, needs_public
from support.saved_models import contents, number, save, save_vocabulary_model

import tflite_parse as tp
from tflite_parse.conversion import report
from tflite_parse.conversion.pipeline import Converter, Options
from tflite_parse.graph.model_file import ModelFile


def encode(key, values):
    return [tp.encode_example({key: value}) for value in values]


def test_a_vocabulary_file_goes_into_the_model_and_the_folder_is_left_alone(tf, tmp_path):
    folder = save_vocabulary_model(tf, tmp_path / "saved")
    before = contents(folder)
    content = tp.convert(folder / "saved_model.pb")
    assert tp.Model(content)(encode("word", ["green", "blue", "red"]))["id"].tolist() == [1, -1, 0]
    assert contents(folder) == before


def test_it_optimizes_unless_told_not_to(tf, tmp_path):
    folder = save_vocabulary_model(tf, tmp_path / "saved")
    assert ModelFile(tp.convert(folder)).custom_ops() == ["TfliteParseFeatures"]
    assert ModelFile(tp.convert(folder, optimize=False)).custom_ops() == ["FlexParseExampleV2"]


def test_mutable_tables_loops_and_infinities_keep_their_meaning(tf, tmp_path):
    table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, 0.0)
    table.insert(tf.constant([2**62 + 1], tf.int64), [2.5])
    scale = tf.Variable(2.0)

    def body(parsed):
        found = tf.map_fn(lambda value: value * scale, table.lookup(parsed["k"]))
        return {"y": tf.where(found > 0, found, -np.inf)}

    save(tf, tmp_path, {"k": tf.io.FixedLenFeature([], tf.int64)}, body, table=table, scale=scale)
    conversion = Converter(tmp_path, Options()).run(None)
    assert encode("k", [2**62 + 1])[0] in conversion.proofs[0].reference.records
    assert tp.Model(conversion.file)(encode("k", [2**62 + 1, 1]))["y"].tolist() == [5, -np.inf]


def test_dense_tables_tables_of_vectors_and_empty_tables(tf, tmp_path):
    tables = tf.lookup.experimental
    dense = tables.DenseHashTable(tf.string, tf.int64, -1, "<empty>", "<deleted>")
    dense.insert(["a", "b"], tf.constant([5, 6], tf.int64))
    dense.remove(tf.constant(["b"]))
    vectors = tables.MutableHashTable(tf.string, tf.float32, [0.0, 9.0])
    vectors.insert(["b", "c"], [[1.0, 2.0], [3.0, 4.0]])
    named = {
        "dense": dense,
        "vectors": vectors,
        "empty": tables.MutableHashTable(tf.string, tf.int64, 7),
    }

    def body(parsed):
        found = {name: table.lookup(parsed["k"]) for name, table in named.items()}
        return found | {"sizes": tf.stack([table.size() for table in named.values()])}

    save(tf, tmp_path, {"k": tf.io.FixedLenFeature([], tf.string, "")}, body, **named)
    outputs = tp.Model(tp.convert(tmp_path))(encode("k", ["a", "b", ""]))
    assert {name: output.tolist() for name, output in outputs.items()} == {
        "dense": [5, -1, -1],
        "vectors": [[0, 9], [1, 2], [0, 9]],
        "empty": [7, 7, 7],
        "sizes": [1, 2, 0],
    }


def test_a_zero_factor_and_a_large_offset_survive_the_converter(tf, tmp_path):
    """tft.scale_to_gaussian has such a factor."""
    gate, weights = tf.Variable(0.0), tf.Variable([[0.3], [0.7]])

    def body(parsed):
        return {"gated": parsed["x"] * gate + 1, "y": (parsed["x"] - 1_000_000.5) @ weights}

    save(tf, tmp_path, number(tf, [2]), body, gate=gate, weights=weights)
    records = encode("x", [[1_000_001.0, 1_000_002.0]] * 3)
    outputs = tp.Model(tp.convert(tmp_path, records=records))(records)
    assert outputs["gated"].tolist() == [[1, 1]] * 3
    np.testing.assert_allclose(outputs["y"], [[1.2]] * 3, rtol=1e-6)


def test_a_message_that_tensorflow_knows_needs_no_descriptor(tf, tmp_path):
    def body(parsed):
        _, (values,) = tf.io.decode_proto(
            parsed["m"], "tensorflow.Int64List", ["value"], [tf.int64]
        )
        return {"y": values}

    save(tf, tmp_path, {"m": tf.io.FixedLenFeature([], tf.string)}, body)
    records = encode("m", [tf.train.Int64List(value=[4, 2]).SerializeToString()])
    assert tp.Model(tp.convert(tmp_path, records=records))(records)["y"].tolist() == [[4, 2]]


def test_a_tensorflow_1_graph_with_reference_variables_and_a_loop(tf, tmp_path):
    v1 = tf.compat.v1
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default(), v1.Session() as session:
            records, scale = v1.placeholder(tf.string, [None]), v1.Variable(2.0, use_resource=False)
            x = tf.io.parse_example(records, number(tf))["x"]
            _, y = v1.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y * scale), [0, x])
            session.run(scale.initializer)
            v1.saved_model.simple_save(session, str(tmp_path), {"records": records}, {"y": y})
    finally:
        v1.enable_control_flow_v2()
    assert tp.Model(tp.convert(tmp_path))(encode("x", [1.5]))["y"].tolist() == [12]


def test_a_table_inside_a_wrapped_tensorflow_1_graph(tf, tmp_path):
    """As older tensorflow-transform graphs are, within a Keras model."""
    v1, inner = tf.compat.v1, str(tmp_path / "inner")
    with tf.Graph().as_default(), v1.Session() as session:
        words = v1.placeholder(tf.string, [None])
        entries = tf.lookup.KeyValueTensorInitializer(["a", "b"], tf.constant([4, 5], tf.int64))
        ids = v1.lookup.StaticHashTable(entries, -1).lookup(words)
        v1.saved_model.simple_save(
            session, inner, {"x": words}, {"y": ids}, v1.tables_initializer()
        )
    loaded = tf.saved_model.load(inner)
    look_up, features = (
        loaded.signatures["serving_default"],
        {"x": tf.io.FixedLenFeature([], tf.string)},
    )
    folder = save(tf, tmp_path / "outer", features, lambda p: look_up(p["x"]), loaded=loaded)
    assert tp.Model(tp.convert(folder))(encode("x", "bc"))["y"].tolist() == [5, -1]


def test_a_signature_that_cannot_work_is_left_out_unless_it_is_named(tf, tmp_path):
    labelled = number(tf) | {"label": tf.io.FixedLenFeature([], tf.int64)}
    others = {
        "labelled": (labelled, lambda p: {"label": p["label"] + 1}),
        "sparse": ({"x": tf.io.VarLenFeature(tf.float32)}, lambda p: p),
        "svd": (number(tf, [2, 2]), lambda p: {"y": tf.linalg.svd(p["x"], compute_uv=False)}),
    }
    save(tf, tmp_path, number(tf), lambda p: {"y": p["x"] * 2}, others=others)
    described = report.describe(Converter(tmp_path, Options()).run(encode("x", [1.0, 2.0])))
    proofs = {each["key"]: each["made_up"] for each in described["signatures"]}
    assert proofs == {"serving_default": False, "labelled": True}
    assert "plain tensors" in described["left_out"]["sparse"]
    assert "Svd" in described["left_out"]["svd"]
    with pytest.raises(tp.MissingOpsError, match="Svd"):
        tp.convert(tmp_path, signatures=["serving_default", "svd"])
    with pytest.raises(tp.ModelError, match="no signature 'other'"):
        tp.convert(tmp_path, signatures="other")


@pytest.mark.parametrize(
    "outputs", [lambda x: {"y": x[:, :0]}, lambda x: {"y": x * np.nan, "positive": x > 0}]
)
def test_a_proof_must_compare_something(tf, tmp_path, outputs):
    save(tf, tmp_path, number(tf, [1]), lambda p: outputs(p["x"]))
    assert "all empty or NaN" in report.describe_saved_model(tmp_path, tp.OpResolver())["problem"]
    with pytest.raises(ValueError, match="no records"):
        tp.convert(tmp_path, records=[])


def test_quantizing_shrinks_the_network_and_leaves_the_features_exact(tf, tmp_path):
    weights = tf.Variable(np.random.default_rng(0).normal(size=(64, 128)).astype("float32") / 8)

    def body(parsed):
        scaled = parsed["x"] - 100_000.5
        return {"y": tf.tanh(scaled) @ weights, "scaled": scaled}

    save(
        tf, tmp_path, number(tf, [64]) | {"z": tf.io.FixedLenFeature([], tf.int64)}, body, w=weights
    )
    rows = np.random.default_rng(1).uniform(100_000, 100_001, (20, 64))
    records = [tp.encode_example({"x": row, "z": 0}) for row in rows]
    assert all(record.endswith(b"\0") for record in records)
    exact = tp.convert(tmp_path, records=records)
    expected = tp.Model(exact)(records)
    for mode, share, error in [("float16", 0.6, 1e-3), ("dynamic", 0.4, 0.03), ("int8", 0.4, 0.03)]:
        content = tp.convert(tmp_path, records=records, quantize=mode)
        found = tp.Model(content)(records)
        assert len(content) < share * len(exact)
        assert 0 < np.abs(found["y"] - expected["y"]).max() < error
        np.testing.assert_array_equal(found["scaled"], expected["scaled"])
    with pytest.raises(ValueError, match="calibrated on real records"):
        tp.convert(tmp_path, quantize="int8")


def test_quantizing_may_not_turn_numbers_into_nan(tf, tmp_path):
    weights = tf.Variable(np.full((1, 64), 1.0001, "float32"))  # which float16 rounds to 1

    def body(parsed):
        return {"y": tf.sqrt(tf.abs(parsed["x"] @ weights) - 1.00005)}

    save(tf, tmp_path, number(tf, [1]), body, weights=weights)
    with pytest.raises(tp.ModelError, match='found "NaN'):
        tp.convert(tmp_path, records=encode("x", [1.0]), quantize="float16")


@needs_public
@pytest.mark.parametrize("name", ["ml4ir_ranking", "stfs_estimator", "tfx_keras_2020"])
def test_public_models_give_their_recorded_answers(tf, name):
    folder = PUBLIC / "saved_models" / name
    model = tp.Model(tp.convert(folder / "saved_model"))
    records = list(tp.read_records(folder / "records.tfrecord"))
    for batch in json.loads((folder / "expected.json").read_text()):
        outputs = model(records[batch["start"] : batch["stop"]])
        for key, stored in batch["outputs"].items():
            if stored["dtype"] == "float32":
                expected = np.uint32(stored["values"]).view("float32").reshape(stored["shape"])
                np.testing.assert_allclose(outputs[key], expected, rtol=1e-4, atol=1e-4)
