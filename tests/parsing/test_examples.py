"""encode_example, decode_example and infer_features."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from support import PUBLIC, needs_public, wire
from support.results import assert_same
from support.strategies import jobs

import tflite_parse as tp
from tflite_parse.parsing.examples import decode_strictly
from tflite_parse.parsing.survey import Survey, find_present


@pytest.mark.parametrize(
    ("value", "dtype", "values"),
    [
        (3, "int64", [3]),
        ([True, -(2**63)], "int64", [1, -(2**63)]),
        (np.arange(4, dtype=np.uint8).reshape(2, 2), "int64", [0, 1, 2, 3]),
        ([1, 2.5], "float32", [1, 2.5]),
        ([[1], [2.5]], "float32", [1, 2.5]),
        (np.float64(0.5), "float32", [0.5]),
        (np.empty(0), "float32", []),
        (np.empty(0, int), "int64", []),
        (["a", "é", b"\0"], "object", [b"a", "é".encode(), b"\0"]),  # every item, not the first
        (bytearray(b"ab"), "object", [b"ab"]),
        ([bytearray()], "object", [b""]),
        ([bytearray(b"ab"), memoryview(b"cd")], "object", [b"ab", b"cd"]),
        (np.ma.array([1, 2]), "int64", [1, 2]),
        ([np.float32(0.5), np.float64(2)], "float32", [0.5, 2]),
        (np.int32(-4), "int64", [-4]),
        (pa.array([2**60 + 1]), "int64", [2**60 + 1]),
        (np.array(["a", "bc"]), "object", [b"a", b"bc"]),
        (np.empty(0, object), "object", []),
        (np.array([1, 2], object), "int64", [1, 2]),
        (np.arange(6).reshape(2, 3).T, "int64", [0, 3, 1, 4, 2, 5]),
        (np.array([1, 2], ">i8"), "int64", [1, 2]),
        (np.array([0.5], ">f4"), "float32", [0.5]),
        ([float("inf"), 1.5], "float32", [float("inf"), 1.5]),
        (["a", "\udcff"], "object", [b"a", b"\xff"]),
    ],
)
def test_values_come_back(value, dtype, values):
    decoded = tp.decode_example(tp.encode_example({"x": value}))["x"]
    assert (decoded.dtype, decoded.tolist()) == (dtype, values)


def test_a_record_does_not_take_the_keys_of_those_before_it():
    usual = {"a": 1, "b": 2}
    for _ in range(200):
        tp.decode_example(tp.encode_example(usual))["a"][0] = 9
    for content in usual, {"b": 1, "a": 2}, {"a": 1, "c": 2}, {"a": 1}, usual | {"c": 3}:
        decoded = tp.decode_example(tp.encode_example(content))
        assert [(key, values.item()) for key, values in decoded.items()] == list(content.items())
    assert list(tp.decode_example(tp.encode_sequence_example({"a": 1}, {"b": [2]}))) == ["a"]


def test_a_feature_with_no_kind():
    assert tp.decode_example(tp.encode_example({"a": None, "b": []})) == {"a": None, "b": None}


@pytest.mark.parametrize(
    "value",
    [
        *(2**63, [-1, 2**63], np.uint64(2**63), 1e300, [1, "a"], [1, None], {}, 1j, "\ud800"),
        np.ma.array([1, 2], mask=[False, True]),
        [np.ma.array(["a"], mask=True)],
        np.ma.masked,
        pa.array([1, None]),
        [2**60 + 1, float("nan")],
        [16777217.0, float("nan")],
        np.array([16777217, np.nan]),
        np.array([2**60 + 1, np.nan]),
        memoryview(np.arange(2)),
    ],
)
def test_values_that_would_be_lost_are_refused(value):
    with pytest.raises((TypeError, ValueError), match="feature 'x'"):
        tp.encode_example({"x": value})


def test_nullable_columns_are_refused_only_if_they_have_nulls():
    pandas, polars = map(pytest.importorskip, ("pandas", "polars"))
    for column in (lambda items: pandas.Series(items, dtype="Int64"), polars.Series):
        with pytest.raises(ValueError, match="null"):
            tp.encode_example({"x": column([1, None])})
        assert tp.encode_example({"x": column([2**60 + 1])}) == tp.encode_example({"x": 2**60 + 1})


def test_the_value_that_is_too_large_is_named():
    with pytest.raises(ValueError, match=r"'x': -1e\+39 is too large"):
        tp.encode_example({"x": [1.0] * 99 + [float("inf"), float("nan"), -1e39]})


def test_nan_among_floats_is_a_value():
    decoded = tp.decode_example(tp.encode_example({"x": [0.1, 1e9 + 1, float("nan")]}))
    np.testing.assert_array_equal(decoded["x"], np.float32([0.1, 1e9, "nan"]))


def test_varints_of_every_length_are_canonical():
    values = [v for bits in range(63) for v in (2**bits - 1, 2**bits, -(2**bits))] + [1] * 20
    for start in range(9):
        assert tp.encode_example({"x": values[start:]}) == wire.example(x=wire.ints(values[start:]))


def test_a_record_past_the_limit_is_not_written():
    with pytest.raises(ValueError, match="limit"):
        tp.encode_example({"x": [bytes(2**20)] * 2048})


ONE = wire.example(x=wire.ints([1]))
OTHER_MESSAGES = {
    "a list of Examples": wire.field(1, ONE) * 2 + wire.field(2, ONE),
    "a list of one Example": wire.field(1, ONE),
    "an event": b"\x09" + bytes(8) + wire.field(3, b"brain.Event:2"),
    "a tensor": b"\x08\x01" + wire.field(2, b"") + wire.field(4, bytes(4)),
    "a name": wire.field(1, b"someone"),
    "text": b'{"x": 1}',
}
X = {"x": tp.FixedLenFeature([], "int64", 0)}
READERS = [
    tp.Parser(X),
    tp.SequenceParser(X),
    tp.decode_example,
    decode_strictly,
    tp.infer_features,
    lambda record: find_present(record, ["x"]),
]


@pytest.mark.parametrize("record", OTHER_MESSAGES.values(), ids=OTHER_MESSAGES)
def test_other_messages_are_called_what_they_are(record):
    for read in READERS:
        with pytest.raises(tp.ParseError, match=r"not a tf\.Example"):
            read(record)


@needs_public
def test_a_ranking_file_is_no_file_of_examples():
    for record in tp.read_records(PUBLIC / "records" / "ranking_elwc.tfrecord"):
        for read in READERS:
            with pytest.raises(tp.ParseError, match=r"not a tf\.Example.*ExampleListWithContext"):
                read(record)


def test_a_message_of_unknown_fields_alone_does_not_decode_as_empty():
    with pytest.raises(tp.ParseError, match=r"not a tf\.Example"):
        tp.decode_example(wire.field(7, b"text"))


UNKNOWN = b"\x48\x01"


@pytest.mark.parametrize(
    "record",
    [
        ONE + UNKNOWN,
        wire.field(1, UNKNOWN),
        wire.field(1, wire.field(1, wire.field(1, b"x") + UNKNOWN)),
        wire.example(x=UNKNOWN + wire.ints([1])),
        *(wire.example(x=wire.field(kind, UNKNOWN)) for kind in (1, 2, 3)),
        wire.field(2, wire.entry("x", UNKNOWN)),
        wire.field(2, wire.entry("x", wire.field(1, UNKNOWN))),
    ],
)
def test_strict_decoding_drops_no_field(record):
    tp.decode_sequence_example(record)
    for read in (decode_strictly, Survey(strict=True).add):
        with pytest.raises(tp.ParseError, match="would be lost"):
            read(record)


def test_missing_is_told_from_empty():
    records = [
        tp.encode_sequence_example({"a": np.empty(0), "b": None}, {"a": []}),
        tp.encode_example({"a": 1, "b": "x"}) + tp.encode_example({"a": None}),
        b"",
    ]
    assert find_present(records, "aba").tolist() == [[1, 0, 0], [0, 1, 0], [1, 0, 0]]
    assert find_present(records, "ab", in_lists=True).tolist() == [[1, 0, 0], [0, 0, 0]]


@given(jobs(sequences=True, sizes=(1, 1)))
def test_decoding_undoes_encoding(job):
    assert_same(tp.decode_sequence_example(job.records[0]), job.contents[0])
    assert_same(decode_strictly(job.records[0]), job.contents[0])


def test_inference():
    contents = [
        {"one": 1, "pair": [0.5, 1], "uneven": ["a"], "absent": 1, "kindless": 1, "never": None},
        {"one": 2, "pair": [2.0, 3], "uneven": ["b", "c"], "kindless": None, "empty": np.empty(0)},
    ]
    records = list(map(tp.encode_example, contents))
    records[0] = tp.encode_example({"one": "replaced"}) + records[0]
    expected = {
        "absent": tp.VarLenFeature("int64"),
        "empty": tp.VarLenFeature("float32"),
        "kindless": tp.VarLenFeature("int64"),
        "one": tp.FixedLenFeature([], "int64"),
        "pair": tp.FixedLenFeature([2], "float32"),
        "uneven": tp.VarLenFeature("string"),
    }
    assert tp.infer_features(records) == tp.infer_features(iter(records * 300)) == expected


@given(jobs(sequences=True, sizes=(1, 4)))
def test_inferred_specs_parse_their_records(job):
    context, lists = tp.infer_sequence_features([*job.records])
    if context or lists:
        assert tp.parse_sequence_example(job.records, context, lists)[0].keys() == context.keys()


def test_conflicting_types_are_all_reported():
    records = [tp.encode_example({"a": 1, "b": "x"})] * 300 + [
        tp.encode_example({"a": 0.5, "b": 1})
    ]
    message = "'a' is float32 in record 300 but int64 in record 0; 'b' is int64 in record 300"
    with pytest.raises(tp.SpecError, match=message):
        tp.infer_features(iter(records))
