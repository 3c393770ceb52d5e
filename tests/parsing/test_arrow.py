"""Packed strings, and batches as Arrow tables."""

import pickle

import numpy as np
import pyarrow as pa
import pytest

import tflite_parse as tp

CONTENTS = [
    {"id": 1, "m": [1.0, 2, 3, 4], "s": ["a\0", ""], "v": [7, 8], "n": [1, 1], "i": [3, 0]},
    {"id": 2, "m": [5.0, 6, 7, 8], "s": ["b", "cd"]},
]
RECORDS = list(map(tp.encode_example, CONTENTS))
SPECS = {
    "id": tp.FixedLenFeature([], "int64"),
    "m": tp.FixedLenFeature([2, 2], "float32"),
    "s": tp.FixedLenFeature([2], "string"),
    "v": tp.VarLenFeature("int64"),
    "nested": tp.RaggedFeature("int64", "v", [tp.RaggedFeature.RowLengths("n")]),
    "indexed": tp.SparseFeature("i", "v", "int64", 4),
}
COLUMNS = {
    "id": [1, 2],
    "m": [[[1, 2], [3, 4]], [[5, 6], [7, 8]]],
    "s": [[b"a\0", b""], [b"b", b"cd"]],
    "v": [[7, 8], []],
    "nested": [[[7], [8]], []],
    "indexed": [{"index_0": [0, 3], "values": [8, 7]}, {"index_0": [], "values": []}],
}


@pytest.fixture
def batch():
    return tp.parse_example(RECORDS, SPECS, strings="arrow")


def test_strings_are_offsets_and_bytes(batch):
    strings = pickle.loads(pickle.dumps(batch))["s"]
    assert (strings.shape, strings.offsets.tolist()) == ((2, 2), [0, 2, 2, 3, 5])
    assert strings.data.tobytes() == b"a\0bcd"


def test_pyarrow_reads_either_kind_of_batch_without_copying(batch):
    for each in (batch, tp.ArrowBatch(tp.parse_example(RECORDS, SPECS))):
        table = pa.table(each)
        table.validate(full=True)
        assert table.to_pydict() == COLUMNS
        assert np.shares_memory(table["id"].chunk(0).to_numpy(), each["id"])
    assert pa.array(batch["nested"]).to_pylist() == COLUMNS["nested"]


def test_the_schema_does_not_depend_on_the_records(batch):
    for records in ([], RECORDS[1:]):
        table = pa.table(tp.parse_example(records, SPECS, strings="arrow"))
        assert table.schema == pa.table(batch).schema


@pytest.mark.parametrize("dtype", ["int64", "string"])
def test_padding_does_not_change_the_schema(dtype):
    spec = {"x": tp.FixedLenSequenceFeature([2], dtype, True)}
    parser, tables = tp.SequenceParser(spec, spec, strings="arrow"), []
    for steps in range(3):
        values = np.ones((steps, 2), int).astype(bytes if dtype == "string" else int)
        results = parser([tp.encode_sequence_example({"x": values}, {"x": values}), b""])
        tables += map(pa.table, results[:2])
    joined = pa.concat_tables(tables)
    joined.validate(full=True)
    assert list(map(len, joined["x"].to_pylist())) == [0] * 4 + [1] * 4 + [2] * 4


def test_a_lone_record_does_not_export_as_several_rows():
    specs = {"v": SPECS["v"], "matrix": tp.SparseFeature(["i", "n"], "v", "int64", [4, 2])}
    results = tp.parse_single_example(RECORDS[0], specs).values()
    for result in *results, tp.parse_single_example(RECORDS[0], {"s": SPECS["s"]}, strings="arrow"):
        with pytest.raises(ValueError, match="lone record"):
            result.__arrow_c_array__()


def test_rows_padded_to_nothing_are_still_rows():
    specs = {"x": tp.FixedLenSequenceFeature([], "int64", True)}
    assert pa.table(tp.parse_example([b"", b""], specs, strings="arrow")).to_pydict() == {
        "x": [[], []]
    }


def test_pandas_polars_and_duckdb(batch):
    pandas, polars, duckdb = map(pytest.importorskip, ("pandas", "polars", "duckdb"))
    assert pandas.DataFrame.from_arrow(batch)["s"][1].tolist() == COLUMNS["s"][1]
    assert polars.DataFrame(batch).to_dict(as_series=False) == COLUMNS
    assert duckdb.sql("select sum(id), max(s[2]), sum(len(v)) from batch").fetchall() == [
        (3, b"cd", 2)
    ]
