"""encode_example, decode_example and infer_features."""

import numpy as np
import pytest
from hypothesis import given
from support.results import assert_same
from support.strategies import jobs

import tflite_parse as tp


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
        (["a", "é", b"\0"], "object", [b"a", "é".encode(), b"\0"]),  # every item, not the first
        (bytearray(b"ab"), "object", [b"ab"]),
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


def test_a_feature_with_no_kind():
    assert tp.decode_example(tp.encode_example({"a": None, "b": []})) == {"a": None, "b": None}


@pytest.mark.parametrize(
    "value", [2**63, [-1, 2**63], np.uint64(2**63), 1e300, [1, "a"], [1, None], {}, 1j]
)
def test_values_that_would_be_lost_are_refused(value):
    with pytest.raises((TypeError, ValueError), match="feature 'x'"):
        tp.encode_example({"x": value})


@given(jobs(sequences=True, sizes=(1, 1)))
def test_decoding_undoes_encoding(job):
    assert_same(tp.decode_sequence_example(job.records[0]), job.contents[0])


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
