"""Records as JSON, out of the command and back in."""

import gzip
import io
import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PUBLIC, needs_public, wire
from support.command import FARES, TRIPS, cli, lines
from support.strategies import jobs

import tflite_parse as tp
from tflite_parse.harness.running import model_specs
from tflite_parse.parsing.specs import read_all_specs
from tflite_parse.records import json_values
from tflite_parse.records.blocks import PieceQueue
from tflite_parse.records.inputs import read_any_format
from tflite_parse.records.json_encoder import JsonEncoder
from tflite_parse.records.json_examples import record_to_json


def test_a_float_that_rounds_wrongly_by_way_of_float64_survives():
    record = tp.encode_example({"x": np.uint32([0x15AE43FD, 0x15AE43FE]).view(np.float32)})
    assert through_json(record) == record


def through_json(record):
    return JsonEncoder()(json_values.load(json_values.dump_line(record_to_json(record))))


@given(jobs(sizes=(1, 1)))
def test_json_loses_nothing(job):
    features, lists = job.contents[0]
    restored = tp.decode_sequence_example(through_json(job.records[0]))
    assert tp.encode_example(restored[0]) == tp.encode_example(features)
    assert {k: tp.encode_sequence_example({}, {k: v}) for k, v in restored[1].items()} == {
        k: tp.encode_sequence_example({}, {k: v}) for k, v in lists.items()
    }


@given(st.lists(st.integers(0, 2**32 - 1) | st.integers(0x7F800000, 0x7FFFFFFF), max_size=50))
def test_json_keeps_every_bit_of_a_float(bits):
    record = tp.encode_example({"x": np.array(bits, np.uint32).view(np.float32), "none": None})
    assert through_json(record) == record


def test_cat_prints_strict_and_harmless_json(tmp_path):
    features = {
        "f": [0.1, np.nan],
        "s": ["é\x1b\x9b", b"\xff\0"],
        "e": np.empty(0, object),
        "n": None,
    }
    tp.write_records(tmp_path / "file", [tp.encode_example(features)])
    assert cli("cat", tmp_path / "file") == (
        '{"f": {"float32": [0.1, "NaN"]}, "s": ["é\\u001b\\u009b", {"base64": "/wA="}], '
        '"e": {"string": []}, "n": null}\n'
    )


def test_run_takes_what_cat_prints():
    assert cli("run", FARES, "-", text=cli("cat", TRIPS)) == cli(
        "run", FARES, TRIPS, "--batch-size", 2
    )


def fares(text):
    model, file = tp.Model(FARES), io.BytesIO(text.encode(errors="surrogateescape"))
    for batch in PieceQueue(read_any_format([file], JsonEncoder(model_specs(model)))).batches(9):
        with batch.locating():
            model(batch.records)


def test_hand_typed_lines_take_the_models_types():
    text = (
        '\ufeff{"miles": 3, "passengers": 2.0, "note": {}}\r\n\r\n  {"miles": [1e0], "extras": "x"}'
    )
    assert lines(cli("run", FARES, "-", text=text)) == [
        {"fare": 10.0, "per_person": 5.0},
        {"fare": 7.0, "per_person": 7.0},
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{}", "line 3, feature 'miles': the required"),
        ('{"miles": "3"}', "line 3, feature 'miles': expected float32 numbers"),
        ('{"miles": 1, "passengers": 1.5}', "expected int64 values, found 1.5"),
        ('{"miles": 1, "extras": [7]}', "expected a string"),
        ('{"miles": 1, "Passengers": 2}', "spells this key 'passengers'"),
        ('{"miles": 1, "miles": 2}', "given twice"),
        ('{"miles": 1e999}', "too large"),
        ("{'miles': 1}", "line 3: expected a whole JSON object"),
        ('[{"miles": 1}]', "one JSON object on each line"),
        ("```json", "on each line, found '```json'"),
        pytest.param('{"miles": ' + "[" * 100_000, "nests too deeply", id="deep"),
        ("\udcff", "line 3: this is neither a TFRecord nor JSON Lines in UTF-8"),
        ('{"features": {"feature": {"miles": {"floatList": [1]}}}}', "not how protobuf writes"),
    ],
)
def test_a_bad_line_is_named(line, message):
    with pytest.raises(tp.ParseError, match=re.escape(message)):
        fares(f'{{"miles": 1}}\n\n{line}\n')


def test_compressed_lines_read_like_plain_ones():
    text = cli("cat", TRIPS)
    assert cli("cat", "-", text=gzip.compress(text.encode())) == text


def encode_for(keys, text):
    specs = read_all_specs({key: tp.FixedLenFeature([], "int64", 0) for key in keys})
    pieces = read_any_format([io.BytesIO(text.encode())], JsonEncoder(specs))
    return [record for piece in pieces for record in piece.records]


@pytest.mark.parametrize(
    "text",
    [
        '{"instances": [{"age": 3}]}',
        '{"age": 1}\n{"inputs": {"age": [3]}}',
        '{"instances": [[3]]}',
        '{"years": 3}\n{}',
    ],
)
def test_json_in_which_the_model_reads_no_key_is_refused(text):
    with pytest.raises(tp.ParseError, match=r"reads none of the keys .* it reads \['age'\]"):
        encode_for(["age"], text)


def test_a_record_may_lack_every_key_that_others_have():
    empty, full = tp.encode_example({}), tp.encode_example({"age": 3})
    assert encode_for(["age"], '{"note": 1}\n{}\n{"age": 3}') == [empty, empty, full]


@pytest.mark.parametrize("key", ["userId", "UserID", "userid", "user-id", " user id", "_user_id"])
def test_near_misses(key):
    with pytest.raises(tp.ParseError, match="spells this key 'user_id'"):
        encode_for(["user_id", "age"], json.dumps({"age": 1, key: 2}))


def test_other_numbers_are_no_near_miss():
    assert encode_for(["a", "f_1_1"], '{"a": 1, "f_11": 2}') == [tp.encode_example({"a": 1})]


@pytest.mark.parametrize("snake_case", [False, True])
def test_the_json_that_protobuf_writes(tf, snake_case):
    from google.protobuf.json_format import MessageToDict

    features = {
        "f": [0.1, -np.inf, 3.0],
        "i": [-(2**63), 2**53 + 1],
        "s": [b"\xfb\xff", b""],
        "e": np.empty(0, np.int64),
        "n": None,
    }
    for kind, record in (
        (tf.train.Example, tp.encode_example(features)),
        (tf.train.SequenceExample, tp.encode_sequence_example(features, {"f": [1, None], "l": []})),
    ):
        message = kind.FromString(record)
        mapping = MessageToDict(message, preserving_proto_field_name=snake_case)
        assert kind.FromString(JsonEncoder()(mapping)) == message


def test_cat_refuses_other_messages(tmp_path):
    event = b"\x09" + bytes(8) + b"\x1a\x0dbrain.Event:2"
    tp.write_records(tmp_path / "events", [event])
    assert re.search(
        "events, record 0: .*not a tf.Example", cli("cat", tmp_path / "events", code=2)
    )


@pytest.mark.parametrize("context", [{}, {"query": ["a"]}, {"int64": [1]}])
@pytest.mark.parametrize(
    "examples", [[{"doc": ["b"]}], [{"x": [0.5], "doc": ["c" * 200]}, {}], [{"base64": ["d"]}]]
)
def test_a_ranking_record_shows_its_context_and_examples(context, examples):
    record = b"".join(wire.field(1, tp.encode_example(example)) for example in examples)
    record += wire.field(2, tp.encode_example(context))
    assert record_to_json(record) == {"context": context, "examples": examples}
    assert through_json(record) == record


@pytest.mark.parametrize("values", [[b"\xff"], np.empty(0, object), None])
def test_features_may_have_a_rankings_names(values):
    record = tp.encode_example({"context": np.empty(0, np.int64), "examples": values})
    assert through_json(record) == record


@needs_public
def test_the_ranking_file_goes_through_json_unchanged():
    text = cli("cat", PUBLIC / "records/ranking_elwc.tfrecord")
    assert all(line["examples"] for line in lines(text))
    assert cli("cat", "-", text=text) == text


def test_objects_may_be_indented_as_protobuf_and_jq_write_them():
    message = {"features": {"feature": {"x": {"int64List": {"value": ["1"]}}}}}
    objects = [json.dumps(message, indent=2), '{"x": 2}', json.dumps({"x": 3}, indent="\t")]
    assert lines(cli("cat", "-", text="\n".join(objects))) == [{"x": [n]} for n in (1, 2, 3)]

    errors, cut = [], io.BytesIO(b'{\n  "x": 1\n}\n{\n  "x":\n{"x": 3}\n{\n')
    pieces = read_any_format([cut], on_error=errors.append)
    assert [piece.lines for piece in pieces] == [(1,), (6,)]
    assert [error.line for error in errors] == [4, 7]
