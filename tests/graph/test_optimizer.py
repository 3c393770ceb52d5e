"""The optimizer on stored models: what it fuses, what it leaves, and what it keeps of a file."""

import functools
import io
import zipfile

import numpy as np
import pytest
from ai_edge_litert.schema_py_generated import BuiltinOperator
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DATA, measures_memory, run_python
from support.command import cli
from support.fusing import assert_same_outcome, both_ways
from support.models import ModelWriter, Open, add_parse_node, plain_options, records_file, strings
from support.strategies import damaged

import tflite_parse as tp
from tflite_parse.graph.model_file import ModelFile
from tflite_parse.graph.optimizer import fusion_report

MODELS = sorted(DATA.glob("*/*/flex.tflite")) + sorted(DATA.glob("*/*/custom.tflite"))
WIDE_DEEP = DATA / "models/estimator_wide_deep/flex.tflite"
RECORDS = list(tp.read_records(records_file(WIDE_DEEP.parent)))
ODD_VALUES = {
    "i": [-1, 0, 1, 10**6, -(2**40)],
    "f": [0.0, -1.0, 3.5],
    "O": [b"", b"unknown"],
}


def ops(content):
    return [node.op for node in ModelFile(content).subgraphs[0].nodes]


@functools.cache
def loaded(path):
    records = list(tp.read_records(records_file(path.parent)))[:8]
    return both_ways(path.read_bytes()), [tp.decode_sequence_example(each) for each in records]


@st.composite
def changed(draw, features, lists):
    """A record with some features absent, empty, or given an odd first value."""
    features = dict(features)
    for key in draw(st.sets(st.sampled_from(sorted(features)), max_size=2)) if features else ():
        values = features.pop(key)
        if values is not None and draw(st.booleans()):
            odd = np.array([draw(st.sampled_from(ODD_VALUES[values.dtype.kind]))], values.dtype)
            features[key] = values[:0] if draw(st.booleans()) else np.concatenate([odd, values[1:]])
    return tp.encode_sequence_example(features, lists)


def is_fused(path):
    report = fusion_report(ModelFile(path))
    return any(feature.stopped_at is None for feature in report)


def pairs_features(path):
    """Unfused, these hand a record's weights to the next if it lacks some; see differences.md."""
    return any(
        b"align" in bytes(node.options) for node in ModelFile(tp.optimize(path)).subgraphs[0].nodes
    )


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_fused_and_unfused_agree(path):
    if not is_fused(path):
        assert "TfliteParseFeatures" not in ops(tp.optimize(path))
        return
    models, contents = loaded(path)
    as_stored = st.sampled_from(contents).map(lambda each: tp.encode_sequence_example(*each))
    odd = st.sampled_from(contents).flatmap(lambda each: changed(*each))

    @settings(max_examples=settings().max_examples // 4)
    @given(st.lists(as_stored if pairs_features(path) else as_stored | odd, max_size=4))
    def check(batch):
        assert_same_outcome(*models, batch)

    check()


def test_an_empty_batch_scatters_nothing_fused_or_not():
    models, _ = loaded(DATA / "families/est_weighted_indicator/flex.tflite")
    assert_same_outcome(*models, [])


def test_a_wide_and_deep_estimator_keeps_only_its_dense_layers():
    dense = ["FULLY_CONNECTED", "FULLY_CONNECTED", "ADD", "CONCATENATION", "SOFTMAX"]
    assert [op for op in ops(tp.optimize(WIDE_DEEP)) if op != "CAST"][: 1 + len(dense)] == [
        "TfliteParseFeatures",
        *dense,
    ]


def test_optimizing_twice_changes_no_answer():
    assert_same_outcome(*both_ways(tp.optimize(WIDE_DEEP)), RECORDS)


def hashed_model(with_odd_column):
    """Looks `word` up by its hash; the odd column's values are an output as they are."""
    writer, none = ModelWriter(), strings([])
    keys = [none, strings([b"word"]), strings([b"odd"] * with_odd_column), np.empty(0, object)]
    outputs = [Open("string", (-1,)), *[Open("int64", (-1,))] * (2 * with_odd_column)]
    parsed = writer.node(
        "ParseExampleV2", [Open("string", (-1,)), none, *keys], outputs, plain_options({})
    )
    options = plain_options({"num_buckets": 5})
    ids = writer.node("StringToHashBucketFast", parsed[:1], [Open("int64", (-1,))], options)
    table = np.arange(10, dtype=np.float32).reshape(5, 2)
    rows = writer.node(BuiltinOperator.GATHER, [table, *ids], [Open("float32", (-1, 2))])
    writer.graph.outputs = rows + parsed[1:2]
    writer.signature("serving_default", ["records"], ["rows", "odd"][: 1 + with_odd_column])
    return writer.finish()


WORDS = [tp.encode_example({"word": word, "odd": [1, 2]}) for word in "abc"]


def test_an_odd_column_does_not_stop_the_others():
    content = hashed_model(with_odd_column=True)
    stops = {each.key: each.stopped_at for each in fusion_report(ModelFile(content))}
    assert stops["word"] is None
    assert "not dense" in stops["odd"][1]
    assert ops(tp.optimize(content))[:2] == ["TfliteParseFeatures", "ParseExampleV2"]
    assert_same_outcome(*both_ways(content), WORDS)


def test_the_report_names_the_node_that_stopped_a_column():
    file = ModelFile(DATA / "models/module_varlen_int_todense/flex.tflite")
    ((_, _, (node, op)),) = fusion_report(file)
    assert op == file.subgraphs[0].nodes[node].op == "SUM"


def test_an_op_that_the_user_replaces_is_not_fused():
    resolver = tp.OpResolver()
    resolver.add_custom("StringToHashBucketFast", lambda inputs, _: [np.full(len(inputs[0]), 4)])
    rows = tp.Model(hashed_model(with_odd_column=False), resolver=resolver)(WORDS)["rows"]
    assert rows.tolist() == [[8, 9]] * 3


def test_a_feature_that_nothing_uses_is_still_checked():
    with pytest.raises(tp.ParseError) as caught:
        tp.Model(WIDE_DEEP)([RECORDS[0], tp.encode_example({"age": "old"})])
    assert (caught.value.record, caught.value.key) == (1, "age")


def lookup_model(table):
    writer = ModelWriter()
    ids = add_parse_node(writer)
    writer.node(BuiltinOperator.GATHER, [table, ids], [Open("float32", (-1, table.shape[1]))])
    writer.signature("serving_default", ["records"], ["rows"])
    return writer.finish()


@pytest.mark.parametrize("threads", [1, 2])
def test_an_id_out_of_range_names_its_record_and_key(threads):
    model = tp.Model(lookup_model(np.eye(3, dtype=np.float32)), num_threads=threads)
    records = [tp.encode_example({"x": i % 3}) for i in range(3)] * 20_000
    with pytest.raises(tp.ParseError, match="the id 3 is outside") as caught:
        model([*records[:50_000], tp.encode_example({"x": 3}), *records[50_000:]])
    assert (caught.value.record, caught.value.key) == (50_000, "x")
    assert (model(records)["rows"] == np.tile(np.eye(3), (20_000, 1))).all()


def test_files_that_are_attached_to_a_model_stay():
    attached = io.BytesIO(WIDE_DEEP.read_bytes())
    with zipfile.ZipFile(attached, "a") as archive:
        archive.writestr("labels.txt", "no\nyes\n")
    optimized = tp.optimize(attached.getvalue())
    assert zipfile.ZipFile(io.BytesIO(optimized)).read("labels.txt") == b"no\nyes\n"
    assert_same_outcome(tp.Model(WIDE_DEEP, optimize=False), tp.Model(optimized), RECORDS)


@given(data=st.data())
def test_a_damaged_model_is_optimized_or_refused(data):
    content = data.draw(
        damaged((DATA / "models/module_varlen_embed_sparse/flex.tflite").read_bytes())
    )
    try:
        optimized = tp.optimize(content)
    except tp.ModelError:
        return
    assert ModelFile(optimized).signatures


@measures_memory
def test_a_large_table_is_held_once(tmp_path):
    (path := tmp_path / "large.tflite").write_bytes(lookup_model(np.ones((2**20, 32), np.float32)))
    code = """
        import resource, sys, tflite_parse as tp
        tp.Model(sys.argv[2])
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        model = tp.Model(sys.argv[1])
        assert model([tp.encode_example({"x": 2**20 - 1})])["rows"].sum() == 32
        assert model.program.file.subgraphs[0].nodes[0].op == "TfliteParseFeatures"
        print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024)
    """
    assert float(run_python(code, path, WIDE_DEEP)) < 128 * 1.25


def test_the_command_writes_a_model_that_runs(tmp_path):
    cli("optimize", WIDE_DEEP, "-o", tmp_path / "fused.tflite")
    assert (tmp_path / "fused.tflite").read_bytes() == tp.optimize(WIDE_DEEP)
    typed = cli("run", tmp_path / "fused.tflite", "-", text='{"age": 3}')
    assert typed == cli("run", WIDE_DEEP, "-", text='{"age": 3.0}')
    assert "also an input" in cli(
        "optimize", tmp_path / "fused.tflite", "-o", tmp_path / "fused.tflite", code=2
    )


@pytest.mark.parametrize("name", ["estimator", "idioms", "keras"])
def test_optimized_files_of_version_1_still_run(name):
    folder = DATA / "optimized-v1"
    assert "outputs match" in cli("check", folder / f"{name}.tflite", folder / f"{name}.jsonl")
