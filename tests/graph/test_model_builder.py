"""build_model writes what LiteRT's schema, and our own, say that it should."""

import json
import shutil
import subprocess

import pytest
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers
from support import ROOT

import tflite_parse as tp

SCHEMA = ROOT / "schema/model.fbs"
CONTENT = tp.build_model(
    {
        "age": tp.FixedLenFeature([2], "float32", [1, 2]),
        "steps": tp.FixedLenSequenceFeature([3], "int64", True),
        "tags": tp.VarLenFeature("string"),
        "ids": tp.RaggedFeature("int64"),
    }
)


def test_literts_schema_reads_it():
    assert schema.Model.ModelBufferHasIdentifier(CONTENT, 0)
    model = schema.ModelT.InitFromPackedBuf(CONTENT, 0)
    (graph,), (code,), (signature,) = model.subgraphs, model.operatorCodes, model.signatureDefs
    (node,) = graph.operators
    assert (model.version, code.builtinCode) == (3, schema.BuiltinOperator.CUSTOM)
    assert (code.customCode, signature.signatureKey) == (b"ParseExampleV2", b"serving_default")
    assert flexbuffers.Loads(bytes(node.customOptions)) == {"num_sparse": 1}
    assert bytes(model.buffers[graph.tensors[node.inputs[5]].buffer].data) == b"\0\0\x80?\0\0\0@"

    def describe(entry):
        tensor = graph.tensors[entry.tensorIndex]
        shape = tensor.shape if tensor.shapeSignature is None else tensor.shapeSignature
        return entry.name.decode(), tensor.type, shape.tolist()

    kinds = schema.TensorType
    assert list(map(describe, signature.inputs)) == [("examples", kinds.STRING, [-1])]
    assert list(map(describe, signature.outputs)) == [
        ("tags/indices", kinds.INT64, [-1, 2]),
        ("tags/values", kinds.STRING, [-1]),
        ("tags/dense_shape", kinds.INT64, [2]),
        ("age", kinds.FLOAT32, [-1, 2]),
        ("steps", kinds.INT64, [-1, -1, 3]),
        ("ids/values", kinds.INT64, [-1]),
        ("ids/row_splits", kinds.INT32, [-1]),
    ]


@pytest.mark.skipif(not shutil.which("flatc"), reason="flatc is not installed")
def test_flatc_reads_it_with_our_schema(tmp_path):
    (tmp_path / "model.tflite").write_bytes(CONTENT)
    subprocess.run(
        ["flatc", "--json", "--strict-json", SCHEMA, "--", "model.tflite"], cwd=tmp_path, check=True
    )
    model = json.loads((tmp_path / "model.json").read_text())
    assert model["operator_codes"][0]["custom_code"] == "ParseExampleV2"
    assert model["subgraphs"][0]["tensors"][0]["shape_signature"] == [-1]


@pytest.mark.parametrize(
    "features",
    [
        {},
        {"s": tp.SparseFeature("i", "v", "int64", 3)},
        {"r": tp.RaggedFeature("int64", partitions=[tp.RaggedFeature.RowSplits("p")])},
        {"r": tp.RaggedFeature("int64"), "r/values": tp.FixedLenFeature([], "int64")},
        {"x": tp.FixedLenFeature([2], "int64", [1])},
    ],
)
def test_what_the_op_cannot_do_is_refused(features):
    with pytest.raises(tp.SpecError):
        tp.build_model(features)
