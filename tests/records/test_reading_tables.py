"""read_table"""

import io

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PUBLIC, needs_public
from support.frames import framed

import tflite_parse as tp

NO_INTS = np.empty(0, np.int64)


def table_of(rows, features=None):
    return tp.read_table(io.BytesIO(framed(list(map(tp.encode_example, rows)))), features)


def test_columns_are_as_plain_as_the_data_allows():
    rows = [
        {"id": 1, "name": "é", "blob": b"a", "ids": [1, 2], "maybe": 5, "none": None, "f": 0.5},
        {"id": 2, "name": None, "blob": b"\xff", "ids": NO_INTS, "maybe": NO_INTS},
        {"id": 3, "ids": None},
    ]
    table = pa.table(table_of(rows))
    table.validate(full=True)
    assert {f.name: (str(f.type), table[f.name].to_pylist()) for f in table.schema} == {
        "blob": ("binary", [b"a", b"\xff", None]),
        "f": ("float", [0.5, None, None]),
        "id": ("int64", [1, 2, 3]),
        "ids": ("list<item: int64>", [[1, 2], [], None]),
        "maybe": ("list<item: int64>", [[5], [], None]),
        "name": ("string", ["é", None, None]),
        "none": ("null", [None] * 3),
    }


@given(st.lists(st.none() | st.lists(st.binary(max_size=2), max_size=2), min_size=1, max_size=6))
def test_no_value_changes_and_missing_is_not_empty(cells):
    rows = [{"id": 0} | ({} if c is None else {"x": np.array(c, object)}) for c in cells]
    given_spec = table_of(
        rows, {"x": tp.VarLenFeature("string"), "y": tp.RaggedFeature("string", "x")}
    )
    assert given_spec.to_pyarrow().to_pydict() == {"x": cells, "y": cells}
    inferred = [row.get("x") for row in table_of(rows).to_pyarrow().to_pylist()]
    listed = [[cell] if isinstance(cell, str | bytes) else cell for cell in inferred]
    assert [c and [s.encode() if isinstance(s, str) else s for s in c] for c in listed] == cells


def test_the_last_record_counts_for_the_one_schema():
    rows = [{"x": "text", "filler": bytes(100_000)}] * 70 + [{"x": [b"\xff", b""], "late": 1}]
    table = table_of(rows)
    batches = list(table)
    assert len(batches) > 1
    assert all(batch.schema == table.schema for batch in batches)
    assert table.schema.field("x").type == pa.list_(pa.binary())
    assert pa.table(table)["late"].to_pylist() == [None] * 70 + [1]


def test_feature_lists_are_lists_of_steps():
    lists = [{"s": [["a"], ["b", "c"]]}, {"s": []}, {}]
    data = framed([tp.encode_sequence_example({"id": 1}, each) for each in lists])
    assert pa.table(tp.read_table(io.BytesIO(data)))["s"].to_pylist() == [lists[0]["s"], [], None]


def test_a_schema_needs_no_first_pass_and_is_enforced():
    rows = [{"x": "a", "y": 1}, {}, {"x": ["b", "c"]}]
    assert table_of(rows[:2], pa.schema({"x": pa.string()})).to_pyarrow().to_pydict() == {
        "x": ["a", None]
    }
    table = table_of(rows, pa.schema({"x": pa.string()}))
    with pytest.raises(tp.ParseError, match="record 2, feature 'x': a scalar column cannot hold 2"):
        table.to_pyarrow()
    with pytest.raises(tp.SpecError, match="not double"):
        table_of(rows, pa.schema({"x": pa.float64()}))


def test_what_makes_no_table():
    with pytest.raises(tp.SpecError, match=r"'x' is .*int64 in record 1"):
        table_of([{"x": "a"}, {"x": 1}])
    with pytest.raises(tp.ParseError, match=r"record 1: .*not a tf\.Example"):
        tp.read_table(io.BytesIO(framed([b"", b"\x1a\x01a"])))
    assert pa.table(table_of([])).shape == (0, 0)


def test_a_stream_that_cannot_seek_may_be_read_twice():
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    table = tp.read_table(Pipe(framed([tp.encode_example({"x": 1})])))
    assert pa.table(table).to_pylist() == pa.table(table).to_pylist() == [{"x": 1}]


@needs_public
def test_sql_on_the_taxi_file():
    duckdb, path = pytest.importorskip("duckdb"), PUBLIC / "records/tfx_taxi.tfrecord.gz"
    rows = list(map(tp.decode_example, tp.read_records(path)))
    fares = [float(row["fare"][0]) for row in rows if row["company"] is None]
    trips = tp.read_table(path)  # noqa: F841 (DuckDB finds it by its name)
    query = "select count(*), avg(fare) from trips where company is null"
    assert duckdb.sql(query).fetchall()[0] == (131, pytest.approx(np.mean(fares)))
    query = "select count(*) from trips where payment_type like 'Ca%'"
    assert duckdb.sql(query).fetchall()[0] == (sum(r["payment_type"][0] == b"Cash" for r in rows),)


def test_features_that_are_neither_a_spec_nor_a_schema():
    with pytest.raises(TypeError, match=r"a spec or a pyarrow\.Schema, found list"):
        tp.read_table([], ["miles"])
