"""What only tflite-runtime 2.14 can show. It needs NumPy 1, so .ci/lowest runs this."""

import ctypes
from pathlib import Path

import numpy as np
import pytest
from support import DATA, ROOT
from support.builds import INCLUDE, WARNINGS, run

import tflite_parse as tp

runtime = pytest.importorskip("tflite_runtime.interpreter")


@pytest.mark.parametrize("route", ["delegate", "resolver"])
def test_a_resize_that_xnnpack_would_ignore_is_an_error(route):
    path = str(DATA / "models/module_fixedlen/flex.tflite")
    records = list(tp.read_records(DATA / "records.tfrecord"))
    if route == "delegate":
        interpreter = runtime.Interpreter(path, experimental_delegates=[tp.load_delegate()])
    else:
        interpreter = runtime.InterpreterWithCustomOps([tp.register], model_path=path)

    def call(count):
        interpreter.resize_tensor_input(0, [count])
        interpreter.allocate_tensors()
        interpreter.set_tensor(0, np.array(records[:count], object))
        interpreter.invoke()
        return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])

    expected = tp.Model(path)(records[:3])["y"]
    np.testing.assert_allclose(call(3), expected, atol=1e-5)
    with pytest.raises(RuntimeError, match="fixed at batches of 3; for 2, use a new interpreter"):
        call(2)
    np.testing.assert_allclose(call(3), expected, atol=1e-5)


class Span(ctypes.Structure):
    _fields_ = (("data", ctypes.c_char_p), ("size", ctypes.c_size_t))


@pytest.fixture(scope="module")
def cpp_tests(host):
    """A library, so that the runtime's own imports find this process's Python."""
    (extension,) = Path(runtime.__file__).parent.glob("_pywrap_tensorflow_interpreter_wrapper*.so")
    source, built = ROOT / "tests/device/cpp_api.cc", host / "cpp_api.so"
    options = "-std=c++17", "-shared", "-fPIC", "-fno-rtti", "-fno-sized-deallocation", *WARNINGS
    libraries = host / "libtflite_parse.a", extension, f"-Wl,-rpath,{extension.parent}"
    run("c++", *options, f"-I{INCLUDE}", source, *libraries, "-o", built)
    return ctypes.CDLL(built)


def test_cpp_keeps_the_applications_own_op(cpp_tests):
    assert cpp_tests.keeps_the_applications_own_op() == 0


def test_cpp_ops_survive_add_all(cpp_tests):
    path = ROOT / "examples/fares.tflite"
    model, records = tp.Model(path), list(tp.read_records(ROOT / "examples/trips.tfrecord"))
    spans = (Span * 3)(*((record, len(record)) for record in records))
    name, index = next(iter(model.file.signatures[0].outputs.items()))
    values = (ctypes.c_float * 3)()
    assert cpp_tests.runs_from_a_merged_resolver(bytes(path), spans, 3, index, values) == 0
    assert list(values) == pytest.approx(model(records)[name].tolist())
