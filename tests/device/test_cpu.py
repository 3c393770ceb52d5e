"""Choosing the vector code that the processor can run."""

import os
import platform
import shutil

import pytest
from support import run_python

import tflite_parse as tp


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64") or "LD_PRELOAD" in os.environ,
    reason="needs qemu-x86_64, and no sanitizer",
)
@pytest.mark.parametrize(
    ("processor", "variant"), [("Haswell", "avx2"), ("Haswell,-abm", "portable")]
)
def test_a_variant_needs_every_instruction_that_it_uses(processor, variant):
    code = """
        import tflite_parse as tp
        values = [7**n for n in range(22)] * 9
        record = tp.encode_example({"x": values})
        parsed = tp.parse_example([record], {"x": tp.VarLenFeature("int64")})
        print(tp.cpu_variant(), parsed["x"].values.tolist() == values)
    """
    assert run_python(code, launcher=["qemu-x86_64", "-cpu", processor]) == f"{variant} True\n"


def test_an_unknown_variant_is_an_error(monkeypatch):
    monkeypatch.setenv("TFLITE_PARSE_CPU", "avx3")
    code = """
        import tflite_parse as tp
        for call in tp.cpu_variant, lambda: tp.Parser({"x": tp.VarLenFeature("int64")}):
            try:
                call()
            except ValueError as error:
                print(error)
    """
    names = ", ".join(tp._native.cpu_variants())
    message = f"TFLITE_PARSE_CPU must be one of these on this machine: {names}\n"
    assert run_python(code) == 2 * message
