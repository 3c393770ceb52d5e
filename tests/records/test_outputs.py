"""A model's outputs as files."""

import io

import numpy as np
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from support.command import lines

from tflite_parse.records import json_values
from tflite_parse.records.outputs import write_outputs


def written(path, *batches):
    results = [(len(next(iter(b.values()))), {name: [b[name]] for name in b}) for b in batches]
    write_outputs(file := io.BytesIO(), path, list(batches[0]), results)
    return file.getvalue()


@given(st.sampled_from(["float32", "float16", "float64", "int64", "uint8", "bool"]), st.data())
def test_lines_hold_their_values_under_any_name(dtype, data):
    output = data.draw(arrays(dtype, array_shapes(min_side=0, max_side=3)))
    name = data.draw(st.sampled_from(["%s", "100%", '{"\n']))
    printed = lines(written("-", {name: output}).decode())
    assert printed == [{name: row} for row in json_values.to_json(output)]


def test_a_float_that_rounds_wrongly_by_way_of_float64_survives():
    output = np.uint32([0x15AE43FD, 0x95AE43FD, 0x15AE43FE]).view(np.float32)
    printed = lines(written("-", {"x": output}).decode())
    assert np.float32([line["x"] for line in printed]).tobytes() == output.tobytes()


def test_an_npz_needs_no_pickle_and_loses_nothing():
    first = {"file": np.array([b"a\0"], object), "v": np.array([[1, 2]])}
    second = {"file": np.array([b"bcd"], object), "v": np.array([[3]])}
    with np.load(io.BytesIO(written("a.NPZ", first, second))) as stored:
        assert {name: stored[name].tolist() for name in stored} == {
            "file": [b"a", b"bcd"],
            "file/lengths": [2, 3],
            "v": [1, 2, 3],
            "v/shapes": [[2], [1]],
        }


def test_one_long_string_does_not_pad_an_npz_without_limit():
    strings = np.array([bytes(1_000_000)] + [b"a"] * 1000, object)
    with pytest.raises(ValueError, match="past the limit; write JSON Lines or Parquet"):
        written("a.npz", {"x": strings})


def test_parquet_has_a_row_for_each_record_whatever_its_shape():
    def rows(n):
        return {"s": np.array([b"\0"], object), "m": np.full((1, n % 3, 2), n), "c": np.array([2j])}

    data = written("a.parquet", *map(rows, range(600)))
    assert pyarrow.parquet.read_table(pyarrow.BufferReader(data)).to_pylist() == [
        {"s": b"\0", "m": [[n, n]] * (n % 3), "c": [0, 2]} for n in range(600)
    ]


@given(st.lists(st.tuples(st.integers(1, 2), st.integers(0, 2), st.integers(0, 2)), min_size=1))
def test_rows_of_different_shapes_in_one_batch_keep_their_order(shapes):
    pieces = [np.full(shape, n) for n, shape in enumerate(shapes)]
    expected = [{"x": row} for piece in pieces for row in piece.tolist()]
    results = [(len(expected), {"x": pieces})]
    write_outputs(text := io.BytesIO(), "-", ["x"], results)
    write_outputs(table := io.BytesIO(), "a.parquet", ["x"], results)
    assert lines(text.getvalue()) == expected
    assert (
        pyarrow.parquet.read_table(pyarrow.BufferReader(table.getvalue())).to_pylist() == expected
    )
