"""TfliteParseFeatures on programs that the optimizer would not write."""

import numpy as np
import pytest
from support.models import ModelWriter, Open, plain_options

import tflite_parse as tp

IDS = ["list", b"i", b"int64"]


def model(steps, dtype="int64", width=1, constants=(), **options):
    writer = ModelWriter()
    stored = {"version": 1, "steps": steps, "outputs": [len(steps) - 1]} | options
    inputs, outputs = [Open("string", (-1,)), *constants], [Open(dtype, (-1, width))]
    writer.node("TfliteParseFeatures", inputs, outputs, plain_options(stored))
    writer.signature("serving_default", ["records"], ["out"])
    return tp.Model(writer.finish())


def run(made, *rows):
    return made([tp.encode_example(row) for row in rows])["out"]


@pytest.mark.parametrize(
    ("steps", "options", "message"),
    [
        ([IDS, ["sum", 0]], {"version": 2}, "version 2, but this release runs 1 to 1"),
        ([IDS, ["sum", 1]], {}, "step 1 is of no known kind"),
        ([IDS, ["log", 0]], {}, "step 1 is of no known kind"),
        ([IDS], {}, "output 0 does not fit"),
        ([IDS, ["sum", 0]], {"outputs": [1, 1]}, "they list 2 outputs"),
        ([IDS, ["length", 0], ["add", 0, 1]], {}, "step 2 has inputs that do not line up"),
        ([IDS, ["pad", 0, [0.5], 1]], {}, "needs one value of its own type"),
        ([IDS, ["pad", 0, [0], 2**40]], {}, "width that is out of range"),
        ([IDS, ["slice", 0, 0, 2]], {}, "lies outside its input"),
        ([IDS, ["regroup", 0, -2]], {}, "does not divide"),
        ([IDS, ["gather", 0, 0, 0, 0]], {}, "step 1 is of no known kind"),
        ([["list", b"i", b"int8"]], {}, "names no type"),
    ],
)
def test_a_malformed_program_is_refused(steps, options, message):
    with pytest.raises(tp.ModelError, match=message):
        run(model(steps, **options), {})


def test_new_text_cannot_be_an_output():
    with pytest.raises(tp.ModelError, match="output 0 does not fit"):
        run(model([IDS, ["sum", 0], ["decimal", 1]], "string"), {})


def test_a_cross_that_explodes_is_refused_and_the_model_goes_on():
    made = model([IDS, ["cross", 7, 1, 0, 0, 0, 0], ["length", 1]])
    with pytest.raises(tp.ParseError, match="past the size limit") as caught:
        run(made, {"i": [1]}, {"i": list(range(200))})
    assert (caught.value.record, caught.value.key) == (1, "i")
    assert run(made, {"i": [1, 2]}, {}).tolist() == [[16], [0]]


def test_lists_that_go_together_must_be_as_long():
    made = model([IDS, ["list", b"w", b"int64"], ["align", 1, 0], ["multiply", 0, 2], ["sum", 3]])
    assert run(made, {"i": [1, 2], "w": [3, 4]}).tolist() == [[11]]
    with pytest.raises(tp.ParseError, match=r"record 0, feature 'w': expected 2 values.* found 1"):
        run(made, {"i": [1, 2], "w": [3]}, {"i": [1], "w": [3, 4]})


def test_a_bag_of_a_million_ids_does_not_drift():
    table = np.full((1, 1), 0.1, np.float32)
    made = model([IDS, ["bag", 0, 1, 1, 0, 0]], "float32", constants=[table])
    np.testing.assert_allclose(run(made, {"i": np.zeros(10**6, np.int64)}), [[1e5]], rtol=1e-4)


@pytest.mark.parametrize("width", [1, 3, 4, 8, 16, 31, 77])
@pytest.mark.parametrize("most", [1, 4])
@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8])
def test_means_of_rows_of_any_width_and_type(width, most, dtype):
    rng = np.random.default_rng(0)
    table, scales = rng.integers(-99, 99, (9, width)).astype(dtype), rng.random(9, np.float32)
    floats = (table.astype(np.float32) - 2) * scales[:, None] if dtype == np.int8 else table
    rows = [rng.integers(9, size=rng.integers(most + 1)) for _ in range(300)]
    made = model([IDS, ["bag", 0, 1, 2, 2, 1]], "float32", width, [table, scales])
    expected = [floats[ids].sum(0, np.float64) / max(len(ids), 1) for ids in rows]
    np.testing.assert_allclose(run(made, *({"i": ids} for ids in rows)), expected, 1e-5, 1e-5)


@pytest.mark.parametrize("count", [1, 5, 32, 33, 200])
def test_buckets_are_those_of_a_search(count):
    boundaries = np.sort(np.random.default_rng(count).integers(-50, 50, count)).astype(float)
    values = np.array([*range(-52, 52), np.nan, np.inf, -np.inf], np.float32)
    made = model([["dense", b"x", b"float32", 1, []], ["buckets", 0, boundaries.tolist()]])
    found = run(made, *({"x": float(value)} for value in values))
    assert found.ravel().tolist() == np.searchsorted(boundaries, values, "right").tolist()


def test_the_steps_of_a_feature_list():
    made = model([["steps", b"i", b"int64", 2, 1], ["sum", 0]], width=2, reads_sequences=True)
    records = [
        tp.encode_sequence_example({}, {"i": steps}) for steps in ([[1, 2], [3, 4]], [], [[5, 6]])
    ]
    assert made(records)["out"].tolist() == [[4, 6], [0, 0], [5, 6]]


AT_MOST_ONE = [IDS, ["at_most", 0, 1], ["pad", 1, [7], 1]]


@pytest.mark.parametrize("more", [[], [["length", 0], ["add", 2, 3]]], ids=["alone", "shared"])
def test_a_list_of_at_most_one_value_is_padded(more):
    made = model([*AT_MOST_ONE, *more])
    found = run(made, {"i": [3]}, {}, {"i": np.empty(0, np.int64)}, {"i": None})
    assert found.ravel().tolist() == [3 + bool(more), 7, 7, 7]
    with pytest.raises(tp.ParseError, match=r"record 1, feature 'i': expected .*1 .*found 2"):
        run(made, {"i": [3]}, {"i": [3, 4]})


def test_a_cross_skips_the_records_that_lack_a_column():
    steps = [IDS, ["list", b"j", b"int64"], ["cross", 1000, 1, 0, 1], ["pad", 2, [-1], 1]]
    rows = [{"i": [1]}, {"i": [2], "j": [3]}, {"j": [4]}, {"i": [5], "j": [6]}, {"i": [7]}]
    # A record with two combinations takes its whole batch down the general path.
    expected = run(model(steps), *rows, {"i": [1, 2], "j": [3]})[:-1]
    assert (expected.ravel() >= 0).tolist() == [False, True, False, True, False]
    assert run(model(steps), *rows).tolist() == expected.tolist()


@pytest.mark.parametrize("bound", [["check", 0, 0, 2], ["cross", 3, 1, 0]], ids=["check", "hash"])
def test_ids_are_checked_against_a_table_that_is_smaller_than_their_range(bound):
    made = model([IDS, bound, ["bag", 1, 1, 1, 0, 0]], "float32", constants=[np.ones((1, 1), "f")])
    with pytest.raises(tp.ParseError, match=r"outside \[0, 0\]"):
        run(made, {"i": [0, 1, 2]})


@pytest.mark.parametrize("width", [1, 8, 19])
@pytest.mark.parametrize(("step", "reduce"), [("sum", np.sum), ("largest", np.max)])
def test_reductions_of_items_of_any_width(width, step, reduce):
    table = np.random.default_rng(0).integers(-99, 99, (5, width)).astype(np.float32)
    made = model([IDS, ["gather", 0, 1, 1, 0], [step, 1]], "float32", width, [table])
    rows = [[4, 0, 2], [1], [3, 3]]
    expected = [reduce(table[ids], 0).tolist() for ids in rows]
    assert run(made, *({"i": ids} for ids in rows)).tolist() == expected
