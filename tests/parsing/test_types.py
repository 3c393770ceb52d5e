"""The public types, as a user's type checker sees them."""

import ast
import re
import textwrap

import pytest
from support import ROOT

PROGRAM = """
    from typing import Any, assert_type

    import numpy.typing as npt

    import tflite_parse as tp

    Array = npt.NDArray[Any]
    Batch = dict[str, Any]
    spec = {"x": tp.VarLenFeature("int64")}

    assert_type(tp.Parser(spec)([b""]), Batch)
    assert_type(tp.Parser(spec, strings="arrow")([b""]), tp.ArrowBatch)
    assert_type(tp.SequenceParser(spec)(b""), tuple[Batch, Batch, Batch])
    assert_type(tp.SequenceParser(spec, strings="arrow")(b"")[0], tp.ArrowBatch)
    assert_type(tp.parse_example([b""], spec), Batch)
    assert_type(tp.parse_single_example(b"", spec, strings="arrow"), tp.ArrowBatch)
    assert_type(tp.parse_single_sequence_example(b"", spec), tuple[Batch, Batch])
    assert_type(next(tp.read_batches("a", spec, 8)), Batch)
    assert_type(next(tp.read_batches("a", spec, 8, strings="arrow")), tp.ArrowBatch)
    assert_type(next(tp.read_batches("a", tp.Parser(spec, strings="arrow"), 8)), tp.ArrowBatch)
    assert_type(tp.decode_example(b""), dict[str, Array | None])

    def use(
        parser: tp.Parser, sparse: tp.SparseTensor, text: tp.RaggedTensor[tp.StringArray]
    ) -> None:
        assert_type(parser([b""]), Batch)
        assert_type(sparse.values, Array)
        assert_type(text.flat_values.offsets, Array)

    # Strict mode reports any of these that is not needed.
    tp.Parser(spec, strings="text")  # type: ignore[call-overload]
    tp.Parser(spec)([b""]).to_pyarrow()  # type: ignore[attr-defined]
    tp.no_such_name  # type: ignore[attr-defined]
"""


def test_public_types(monkeypatch, tmp_path):
    api = pytest.importorskip("mypy.api")
    monkeypatch.chdir(ROOT)
    (tmp_path / "program.py").write_text(textwrap.dedent(PROGRAM))
    report, errors, status = api.run(["--follow-imports=silent", str(tmp_path / "program.py")])
    assert status == 0, report + errors


def test_the_stub_has_each_builtin_with_its_arguments():
    rows = "".join(path.read_text() for path in ROOT.glob("csrc/python/api/*.def"))
    built = {(name, int(count)) for name, count in re.findall(r"BUILTIN\((\w+), (\d+)\)", rows)}
    stub = ast.parse((ROOT / "tflite_parse" / "_native" / "builtins.pyi").read_text())
    functions = [node for node in stub.body if isinstance(node, ast.FunctionDef)]
    assert {(function.name, len(function.args.posonlyargs)) for function in functions} == built
