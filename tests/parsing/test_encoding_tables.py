"""encode_examples, beside encode_example row by row."""

import datetime

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support.results import assert_same
from support.strategies import jobs

import tflite_parse as tp
from tflite_parse.parsing.tables import encode_examples

COLUMNS = {
    "id": [2**60 + 1, None, -3, 4],
    "flag": [True, False, None, True],
    "real": [0.1, None, -2.5, 1e30],
    "text": ["é", "", None, "a\0"],
    "blob": [None, b"\xff\0", b"", b"b"],
    "ids": [[1, 2**40], [], None, [3]],
    "words": [["a", "bc"], None, [], [""]],
    "never": [None] * 4,
}
EMPTY = {"ids": np.empty(0, int), "words": np.empty(0, object)}
RECORDS = [
    tp.encode_example(
        {k: EMPTY[k] if v[i] == [] else v[i] for k, v in COLUMNS.items() if v[i] is not None}
    )
    for i in range(4)
]


def test_mappings_and_arrow_tables():
    table = pa.table(COLUMNS)
    columns = dict(zip(table.column_names, table.columns, strict=True))
    for each in COLUMNS, table, table.to_batches()[0], table.to_reader(3), columns:
        assert encode_examples(each) == RECORDS
    assert encode_examples(table.slice(2)) == RECORDS[2:]
    assert encode_examples(table.slice(4)) == encode_examples({"x": []}) == []


def test_data_frames():
    pandas, polars = map(pytest.importorskip, ("pandas", "polars"))
    frame = pandas.DataFrame(COLUMNS | {"id": pandas.array(COLUMNS["id"], "Int64")}, list("wxyz"))
    arrow_backed = pa.table(COLUMNS).to_pandas(types_mapper=pandas.ArrowDtype)
    for each in frame, frame.astype({"text": "category"}), arrow_backed:
        assert encode_examples(each) == RECORDS
    frame = polars.DataFrame(COLUMNS)
    for each in frame, frame.cast({"text": polars.Categorical}), frame.to_dict():
        assert encode_examples(each) == RECORDS
    with pytest.raises(ValueError, match=r"'id'.*would round"):
        encode_examples(pandas.DataFrame({"id": [2**24 + 1, None]}))


MATRICES = np.arange(12).reshape(2, 2, 3)


@pytest.mark.parametrize(
    ("column", "rows"),
    [
        (np.uint8([1, 2]), [1, 2]),
        (np.arange(4.0)[::2], [0.0, 2.0]),
        (np.float32(["nan"]), [np.float32(["nan"])]),
        (np.array(["a", "bc"]), ["a", "bc"]),
        (np.ma.array([1, 2], mask=[True, False]), [None, 2]),
        (np.ma.array([[1, 2], [3, 4]], mask=[[0, 0], [0, 0]]), [[1, 2], [3, 4]]),
        (MATRICES, MATRICES),
        (MATRICES.tolist(), MATRICES),
        ([MATRICES[0], MATRICES[1, :1]], [MATRICES[0], MATRICES[1, :1]]),
        ([np.int32([1]), None, np.int64([2, 3]), 4], [1, None, [2, 3], 4]),
        ([[], []], [[], []]),
        ([bytearray(), bytearray(b"a")], [b"", b"a"]),
        (pa.FixedShapeTensorArray.from_numpy_ndarray(MATRICES), MATRICES),
        (pa.array([[0, 0], None, [1, 2]], pa.list_(pa.int8(), 2))[1:], [None, [1, 2]]),
        (pa.array(["a", None, "a"]).dictionary_encode(), ["a", None, "a"]),
        (pa.array([b"ab", None], pa.binary(2)), [b"ab", None]),
        (pa.array([[]], pa.list_(pa.string())), [np.empty(0, object)]),
        (pa.chunked_array([[1], [None, 3]]), [1, None, 3]),
        (tp.SparseTensor(np.array([[1, 0]]), np.array([5]), np.array([2, 1])), [MATRICES[:0], 5]),
    ],
)
def test_forms_of_a_column(column, rows):
    expected = [tp.encode_example({} if row is None else {"x": row}) for row in rows]
    assert encode_examples({"x": column}) == expected


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (np.uint64([2**63]), "expected int64"),
        (pa.array([2**63, None], pa.uint64()), "expected int64"),
        (np.array([1e300]), "too large"),
        (np.array([1_700_000_001.0]), "would round"),
        ([2**24 + 1, 0.5], "would round"),
        ([1, "a"], "expected a string"),
        ([[1, None]], "holds a null"),
        (pa.array([[1, None]]), "holds a null"),
        (np.ma.array([[1, 2]], mask=[[0, 1]]), "holds a null"),
        (pa.array([[[1], [2, 3]]]), "feature_lists"),
        (pa.array([datetime.date.min]), "no feature holds date32"),
        (pa.array([{"a": 1}]), "no feature holds struct"),
        (np.array([0], "datetime64[s]"), "expected numbers or strings"),
        (tp.SparseTensor(np.array([[0, 1]]), np.array([5]), np.array([1, 2])), "indices would"),
        (b"text", "a scalar"),
    ],
)
def test_what_would_be_lost_is_refused(column, message):
    with pytest.raises((TypeError, ValueError), match=f"feature 'x': .*{message}"):
        encode_examples({"x": column})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"a": [1], "b": [1, 2]}, "'b': expected 1 rows, found 2"),
        (pa.table([[1], [2]], ["a", "a"]), "two columns"),
        ({"a": tp.RaggedTensor(np.arange(2), [np.array([0, 3])])}, "row splits"),
        ({}, "no columns"),
        ([{"a": 1}], "expected a table"),
    ],
)
def test_what_is_no_table_is_refused(table, message):
    with pytest.raises((TypeError, ValueError), match=message):
        encode_examples(table)


def test_feature_lists():
    table = {"id": [1, 2, 3], "tags": [[[1, 2], None, [3]], None, []], "at": [[0.5], [], None]}
    expected = [
        tp.encode_sequence_example({"id": 1}, {"tags": table["tags"][0], "at": [0.5]}),
        tp.encode_sequence_example({"id": 2}, {"at": []}),
        tp.encode_sequence_example({"id": 3}, {"tags": []}),
    ]
    for each in table, pa.table(table):
        assert encode_examples(each, feature_lists=["tags", "at"]) == expected
    for name, message in ("id", "list of steps"), ("other", "no column"):
        with pytest.raises(ValueError, match=message):
            encode_examples({"id": [1]}, feature_lists=[name])


@given(jobs(sequences=False), st.sampled_from(["bytes", "arrow", "table"]))
def test_a_parsed_batch_comes_back(job, form):
    assume(job.contents)
    parser = tp.Parser(job.features, strings="bytes" if form == "bytes" else "arrow")
    batch = parser(job.records)
    assert_same(parser(encode_examples(pa.table(batch) if form == "table" else batch)), batch)
