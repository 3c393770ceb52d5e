"""TensorFlow, imported on first use. Each of its private modules that we rely on is named here."""

from __future__ import annotations

from typing import Any

from tflite_parse._extras import import_extra
from tflite_parse.errors import printable

_MOST_CHARACTERS = 300


class _LazyModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        import_extra("tensorflow", "convert", "reading a SavedModel")
        value = getattr(import_extra(self._name, "convert", "reading a SavedModel"), attribute)
        setattr(self, attribute, value)
        return value


tf = _LazyModule("tensorflow")
any_pb2 = _LazyModule("google.protobuf.any_pb2")
calibrator = _LazyModule("tensorflow.lite.python.optimize.calibrator")
descriptor_pb2 = _LazyModule("google.protobuf.descriptor_pb2")
descriptor_pool = _LazyModule("google.protobuf.descriptor_pool")
kernels = _LazyModule("tensorflow.python.framework.kernels")
lite = _LazyModule("tensorflow.lite.python.lite")
lite_convert = _LazyModule("tensorflow.lite.python.convert")
loader = _LazyModule("tensorflow.python.saved_model.loader_impl")
meta_graph_pb2 = _LazyModule("tensorflow.core.protobuf.meta_graph_pb2")
op_registry = _LazyModule("tensorflow.python.framework.op_def_registry")
saved_model_pb2 = _LazyModule("tensorflow.core.protobuf.saved_model_pb2")


def brief(error: BaseException) -> str:
    """An error's cause in one short line. A session wraps the kernel's message in stack traces."""
    if isinstance(error, UnicodeDecodeError):  # TensorFlow's, on a message that quotes a record
        return shorten(error.object.decode(errors="backslashreplace"))
    while isinstance(error.__context__, tf.errors.OpError):
        error = error.__context__
    return shorten(error.message if isinstance(error, tf.errors.OpError) else str(error))


def shorten(text: str) -> str:
    line = " ".join(text.split())
    return printable(line[:_MOST_CHARACTERS] + "..." * (len(line) > _MOST_CHARACTERS))
