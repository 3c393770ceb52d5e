"""A record's result is its own, through Model and through `run`."""

import functools
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DATA, models
from support.command import cli, lines
from support.graphs import FAULTS, Graph, ints, records_of
from support.models import Open
from support.results import assert_within

import tflite_parse as tp
from tflite_parse.records.json_values import to_json
from tflite_parse.runtime.by_record import rows_by_record

LISTS = [[1]] * 8 + [[], [91, 92]]
FAULT_RECORDS = {
    "values": records_of(*LISTS, key="t"),
    "e_first": records_of([5.0, 7.0], [1.0], [2.0, 3.0, 4.0], key="f"),
    "fix1_first": records_of(1.0, 2.0, 3.0, 4.0, 5.0),
    "lstm_batch1": records_of(*np.linspace(-1, 1, 60).reshape(5, 12), key="window"),
}
PATHS = [
    *sorted(DATA.glob("**/flex.tflite")),
    *(FAULTS / f"{name}.tflite" for name in FAULT_RECORDS),
]
each_model = pytest.mark.parametrize(
    "path", PATHS, ids=lambda path: path.parent.name if path.stem == "flex" else path.stem
)


@functools.cache
def load(path):
    """A model, some records, and what it answers to each of them alone."""
    records = FAULT_RECORDS.get(path.stem) or tp.read_records(models.records_file(path.parent))
    try:
        model = tp.Model(path)
    except tp.MissingOpsError as error:
        pytest.skip(str(error))
    records, alone = list(records)[:10], []
    for record in records:
        model._forget_session()  # so that no call came before
        alone.append(model([record]))
    return model, records, alone


def own_rows(model, outputs):
    return {n: out[0, ...] if n in model.rows.batched else out for n, out in outputs.items()}


def assert_same(found, expected):
    found = np.asarray(found, expected.dtype)
    if expected.dtype.kind == "f":
        assert_within(found, expected, 1e-4, 1e-5)
    else:
        np.testing.assert_array_equal(found, expected, strict=True)


@each_model
@settings(max_examples=8)
@given(st.data())
def test_a_result_depends_on_neither_earlier_calls_nor_neighbours(path, data):
    model, records, alone = load(path)
    numbers = st.lists(st.integers(0, len(records) - 1), min_size=1, max_size=5)
    if data.draw(st.booleans()):
        with pytest.raises((tp.ParseError, tp.ModelError)):
            model([*records[:2], b"\xff"])
    chosen = data.draw(numbers)
    found = rows_by_record(model, [records[number] for number in chosen])
    for row, number in enumerate(chosen):
        for name, expected in own_rows(model, alone[number]).items():
            assert_same(found[name][row], expected)
    for name, output in model([records[chosen[0]]]).items():
        np.testing.assert_array_equal(output, alone[chosen[0]][name], strict=True)


@each_model
def test_the_lines_of_run_are_the_models_results(path, tmp_path):
    model, records, alone = load(path)
    tp.write_records(tmp_path / "records", records)
    printed = lines(cli("run", path, tmp_path / "records", "--batch-size", 4))
    assert len(printed) == len(records)
    for line, outputs in zip(printed, alone, strict=True):
        for name, expected in own_rows(model, outputs).items():
            if expected.dtype.kind == "f" and expected.size:
                assert_same(line[name], expected)
            else:
                assert line[name] == to_json(expected)


def run(path, key, values, code=0):
    text = "\n".join(json.dumps({key: value}) for value in values)
    printed = cli("run", path, "-", text=text, code=code)
    return printed if code else [list(line.values()) for line in lines(printed)]


def test_a_list_of_values_stays_with_its_record():
    assert run(FAULTS / "values.tflite", "t", LISTS) == [[[10]]] * 8 + [[[]], [[910, 920]]]


def test_an_error_in_a_builtin_names_the_record():
    message = run(FAULTS / "e_first.tflite", "f", [[5, 7], []], code=2)
    assert "line 2: " in message
    assert "STRIDED_SLICE: index 0" in message


def test_an_output_with_no_batch_axis_is_never_cut():
    path = FAULTS / "fix1_first.tflite"
    assert run(path, "x", [1, 2]) == [[[1, 2, 3]], [[2, 4, 6]]]
    with pytest.raises(tp.ModelError, match="exactly 1, and its output 'scores' has no row"):
        tp.Model(path)(records_of(1.0, 2.0))


@pytest.mark.parametrize("name", ["fix4_softmax", "fix4_version"])
def test_a_fixed_batch_that_mixes_records_is_not_padded(name):
    path = FAULTS / f"{name}.tflite"
    assert tp.Model(path)(records_of(1.0, 2.0, 3.0, 4.0))
    for count in (2, 5, 8):
        with pytest.raises(tp.ModelError, match="batches of exactly 4"):
            tp.Model(path)(records_of(*[1.0] * count))
    assert "batches of exactly 4" in run(path, "x", [1, 2, 3, 4], code=2)


def test_a_fixed_batch_with_another_input():
    path = FAULTS / "fix4_scale.tflite"
    model, records = tp.Model(path), records_of(1.0, 2.0, 3.0, 4.0, 5.0)
    (scores,) = model(records, scale=2.0).values()
    assert scores.tolist() == (np.outer(range(1, 6), [1, 2, 3]) * 2).tolist()
    with pytest.raises(tp.ModelError, match=r"exactly 4, .* must have the shape \(\)"):
        model(records, scale=np.ones((4, 1)))
    assert "besides records it takes ['scale']" in run(path, "x", [1], code=2)


def test_a_constant_output_is_neither_cut_nor_repeated(tmp_path):
    graph, levels = Graph(), np.float32([1, 2, 3, 4])
    y = graph.op("RESHAPE", graph.parse(batch=4), ints(4, 1), shape=(4, 1))
    (tmp_path / "model").write_bytes(graph.with_outputs(y=y, levels=graph.op("ABS", levels)))
    for count in (2, 5):
        outputs = tp.Model(tmp_path / "model")(records_of(*[7.0] * count))
        assert (outputs["y"].shape, outputs["levels"].tolist()) == ((count, 1), [1, 2, 3, 4])
    assert run(tmp_path / "model", "x", [7, 8]) == [[[7], [1, 2, 3, 4]], [[8], [1, 2, 3, 4]]]


def test_an_output_of_an_unknown_op_is_checked_for_its_row():
    graph, resolver = Graph(), tp.OpResolver()
    resolver.add_custom("Positive", lambda inputs, _: [inputs[0][inputs[0] > 0]])
    (y,) = graph.node("Positive", [graph.parse()], [Open("float32", (-1,))])
    model = tp.Model(graph.with_outputs(y=y), resolver=resolver)
    assert rows_by_record(model, records_of(1.0, 2.0))["y"].tolist() == [1, 2]
    with pytest.raises(tp.ModelError, match="no row for each record"):
        rows_by_record(model, records_of(-1.0, 2.0))
