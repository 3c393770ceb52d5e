"""Records made up from a model's graph."""

import numpy as np
import pytest
from support.saved_models import number, save, save_vocabulary_model

import tflite_parse as tp
from tflite_parse.conversion.made_up.search import make_up_records
from tflite_parse.conversion.saved_model import load_signature


def made_up(folder):
    """Each record's features. TensorFlow must accept them all."""
    signature = load_signature(folder, None)
    records = make_up_records(signature)
    for record in records:
        signature([record])
    return list(map(tp.decode_example, records))


def values(records, key):
    return {value for record in records for value in record.get(key, ())}


def lengths(records, key):
    return {len(record[key]) if key in record else None for record in records}


def test_lookups_hit_miss_and_are_absent(tf, tmp_path):
    records = made_up(save_vocabulary_model(tf, tmp_path / "saved"))
    assert values(records, "word") > {b"red", b"green"}
    assert lengths(records, "word") == {1, None}


def test_they_keep_to_what_the_graph_assumes_and_vary_the_rest(tf, tmp_path):
    fixed, listed = tf.io.FixedLenFeature, tf.io.VarLenFeature
    features = {
        "id": fixed([], tf.int64),
        "year": fixed([], tf.float32),
        "date": fixed([], tf.string),
        "numeral": fixed([], tf.string),
        "pixels": fixed([], tf.string),
        "image": fixed([], tf.string),
        "at_most_one": listed(tf.float32),
        "five": listed(tf.float32),
        "any": listed(tf.int64),
    }

    def body(parsed):
        one = parsed["at_most_one"]
        one = tf.SparseTensor(one.indices, one.values, [one.dense_shape[0], 1])
        return {
            "id": tf.gather([1.0, 2.0, 3.0], parsed["id"]),
            "year": (parsed["year"] - 2000) / 10,
            "minute": tf.strings.to_number(tf.strings.substr(parsed["date"], 14, 2)),
            "numeral": tf.strings.to_number(parsed["numeral"], tf.int32),
            "pixels": tf.reshape(tf.io.decode_raw(parsed["pixels"], tf.uint8), [-1, 7, 3]),
            "image": tf.shape(tf.io.decode_jpeg(parsed["image"][0])),
            "at_most_one": tf.sparse.to_dense(one),
            "five": tf.reshape(tf.sparse.to_dense(parsed["five"]), [-1, 5]),
            "any": tf.sparse.reduce_sum(parsed["any"], 1),
        }

    records = made_up(save(tf, tmp_path, features, body))
    assert values(records, "id") == {0, 1, 2}
    assert 2000 < np.median([record["year"] for record in records]) < 2010
    assert all(len(values(records, key)) > 5 for key in ("date", "numeral", "pixels", "image"))
    assert lengths(records, "at_most_one") == {None, 0, 1}
    assert lengths(records, "five") == {5}
    assert lengths(records, "any") == {None, 0, 1, 2, 3, 7}


def test_sequence_examples_get_lists_of_several_lengths(tf, tmp_path):
    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    def serve(records):
        lists = {"x": tf.io.FixedLenSequenceFeature([2], tf.float32)}
        return {"y": tf.io.parse_sequence_example(records, number(tf), lists)[1]["x"]}

    tf.saved_model.save(tf.Module(), str(tmp_path), signatures=serve)
    records = map(tp.decode_sequence_example, make_up_records(load_signature(tmp_path, None)))
    assert {len(lists["x"]) for _, lists in records} == {1, 2, 5}


def test_a_ranking_model_gets_example_lists(tf, tmp_path):
    from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorSet

    files, field = FileDescriptorSet(), FieldDescriptorProto
    message = files.file.add(name="list.proto").message_type.add(name="List")
    names = ["examples", "context"]
    for index, name in enumerate(names, 1):
        message.field.add(
            name=name, number=index, label=field.LABEL_REPEATED, type=field.TYPE_BYTES
        )

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    def serve(records):
        source = b"bytes://" + files.SerializeToString()
        _, parts = tf.io.decode_proto(records, "List", names, [tf.string] * 2, source)
        features = {"x": tf.io.FixedLenFeature([], tf.string)}, number(tf)
        parsed = map(tf.io.parse_example, (part[0] for part in parts), features)
        return {name: each["x"][tf.newaxis] for name, each in zip(names, parsed, strict=True)}

    tf.saved_model.save(tf.Module(), str(tmp_path), signatures=serve)
    signature = load_signature(tmp_path, None)
    outputs = [signature([record]) for record in make_up_records(signature)]
    assert {(each["examples"].size, each["context"].size) for each in outputs} == {
        (1, 1),
        (2, 1),
        (5, 1),
    }


def test_a_model_that_accepts_none_asks_for_real_ones(tf, tmp_path):
    def body(parsed):
        tf.debugging.assert_greater(parsed["x"], 1e30)
        return {"y": parsed["x"]}

    with pytest.raises(tp.ModelError, match=r"assertion failed.*--records"):
        made_up(save(tf, tmp_path, number(tf), body))


def test_ids_and_their_weights_come_in_equal_numbers(tf, tmp_path):
    def body(parsed):
        ids, weights = parsed["id"], parsed["weight"]
        products = tf.cast(ids.values, tf.float32) * weights.values
        return {"y": tf.reduce_sum(products) + tf.zeros(ids.dense_shape[:1])}

    features = {"id": tf.io.VarLenFeature(tf.int64), "weight": tf.io.VarLenFeature(tf.float32)}
    records = make_up_records(load_signature(save(tf, tmp_path, features, body), None))
    specs = {"id": tp.VarLenFeature("int64"), "weight": tp.VarLenFeature("float32")}
    parsed = [tp.parse_single_example(record, specs) for record in records]
    counts = {(each["id"].values.size, each["weight"].values.size) for each in parsed}
    assert counts == {(count, count) for count in (0, 1, 2, 3, 7)}
