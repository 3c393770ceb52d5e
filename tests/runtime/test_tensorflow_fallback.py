"""Ops that TensorFlow's own kernels run, and the advice on those that nothing runs."""

import pickle
import runpy
import sys

import numpy as np
import pytest
from support import ROOT, models, oracle
from support.models import Open, strings
from support.results import assert_same
from support.tensorflow_ops import describe_ops

import tflite_parse as tp
from tflite_parse.runtime import attributes

FLOATS = np.arange(6, dtype=np.float32).reshape(2, 3)
CALLS = {
    "Lgamma": {"x": FLOATS},
    "UniqueV2": {"x": strings([b"a\0", b"", b"a\0"]), "axis": np.int32([0]), "out_idx": "int64"},
    "EncodeBase64": {"input": strings(b"ab"), "pad": True},
    "SparseSplit": {
        "split_dim": np.array(0),
        "indices": np.array([[1]]),
        "values": FLOATS[1, :1],
        "shape": np.array([2]),
        "num_split": 2,
    },
    "DecodeCSV": {
        "records": strings([b"1;a", b";b"]),
        "record_defaults": [np.int32([7]), strings([])],
        "field_delim": ";",
    },
}


@pytest.fixture(scope="module")
def resolver(tf):
    resolver = tp.OpResolver()
    resolver.add_tensorflow_fallback()
    return resolver


def run(resolver, node, form, route):
    plain = node.op, models.plain_options(node.attributes)
    name, options = plain if form == "plain" else (f"Flex{node.op}", _flex_options(node))
    inputs = [Open(array.dtype, array.shape) for array in node.inputs]
    content = models.one_op_model(name, inputs, node.outputs, options)
    return models.invoke(models.interpreter(content, route, resolver), *node.inputs)


def _flex_options(node):
    return models.flex_options(node.op, node.node_def)


@pytest.mark.parametrize("route", models.ROUTES)
@pytest.mark.parametrize("form", ["plain", "flex"])
@pytest.mark.parametrize("op", CALLS)
def test_it_answers_as_tensorflow(tf, resolver, op, form, route):
    assert op not in tp.OpResolver()
    (node,) = oracle.as_nodes(tf, [(op, CALLS[op])])
    expected = oracle.run_theirs(tf, op, CALLS[op])
    for found, wanted in zip(run(resolver, node, form, route), expected, strict=True):
        assert_same(found, wanted)


def test_its_refusal_is_a_model_error_and_a_model_with_it_pickles(resolver):
    records = Open("string", (-1,))
    content = models.one_op_model("DecodeCompressed", [records], [records], b"")
    plain = pickle.loads(pickle.dumps(tp.Model(content, resolver=resolver)))
    assert [array.tolist() for array in plain([b"a"]).values()] == [[b"a"]]
    options = models.plain_options({"compression_type": "ZLIB"})
    content = models.one_op_model("DecodeCompressed", [records], [records], options)
    with pytest.raises(tp.ModelError, match="DecodeCompressed"):
        tp.Model(content, resolver=resolver)([b"no zlib"])


UNSAFE = """ReadFile WriteFile MatchingFiles ImmutableConst RestoreV2 GenerateVocabRemapping
    PyFunc PyFuncStateless EagerPyFunc DebugIdentity CopyHost Abort Send RandomUniform VarHandleOp
    EncodeProto StatelessIf PartitionedCall TFRecordDataset"""


@pytest.mark.parametrize("op", UNSAFE.split())
def test_it_leaves_out_what_reaches_beyond_the_model(resolver, op):
    assert op not in resolver
    assert f"Flex{op}" not in resolver
    assert "add_tensorflow_fallback" not in tp.OpResolver().advice([op])


def test_the_example_op_answers_as_tensorflow(tf):
    example = runpy.run_path(str(ROOT / "examples" / "custom_op.py"))["resolver"]
    for pad in (False, True):
        arguments = {"input": strings([[b"\xff", b"abc"]]), "pad": pad}
        (node,) = oracle.as_nodes(tf, [("EncodeBase64", arguments)])
        (expected,) = oracle.run_theirs(tf, "EncodeBase64", arguments)
        assert_same(run(example, node, "plain", "delegate")[0], expected)


def test_it_replaces_nothing(tf):
    resolver = tp.OpResolver()
    resolver.add_custom("EncodeBase64", lambda inputs, _: inputs)
    resolver.add_tensorflow_fallback()
    (node,) = oracle.as_nodes(tf, [("EncodeBase64", CALLS["EncodeBase64"])])
    assert run(resolver, node, "flex", "delegate")[0].item() == b"ab"
    parsing = tp.Model(tp.build_model({"x": tp.FixedLenFeature([], "int64")})).file
    assert resolver.runs_in_c(parsing.subgraphs[0].nodes[0])


def test_it_is_off_until_asked_for_and_names_its_extra(monkeypatch):
    assert "Lgamma" not in tp.OpResolver()
    advice = tp.OpResolver().advice(["FlexLgamma", "Mine", "Zeta"])
    assert advice.startswith("for FlexLgamma, Zeta: with TensorFlow installed, OpResolver.add_tens")
    assert "; for Mine: OpResolver.add_custom" in advice
    assert "tflite-parse convert" in tp.OpResolver().advice(["FlexMutableHashTableV2"])
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    tp.runtime.resolver._tensorflow_kernels.cache_clear()
    with pytest.raises(ImportError, match=r"tflite-parse\[convert\]"):
        tp.OpResolver().add_tensorflow_fallback()


def test_the_table_of_ops_agrees_with_tensorflow(tf):
    described = describe_ops(tf)
    shared = attributes.safe_tensorflow_ops().keys() & dir(tf.raw_ops)
    assert len(shared) > 500
    for op in shared:
        assert attributes.safe_tensorflow_ops()[op].items() <= described["safe"][op].items()
