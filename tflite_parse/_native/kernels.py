"""LiteRT kernels whose work is a Python function."""

from __future__ import annotations

import functools
import itertools
import re
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from tflite_parse._native import TYPE_NAMES, address_of, builtins, ffi, lib, read_span
from tflite_parse._values import Array, as_values, decode_text, encode_text
from tflite_parse.errors import printable

OpFunction: TypeAlias = Callable[[list[Array], dict[str, Any]], Sequence[Any]]

# A node knows its function only by number, so it can neither keep it alive nor outlive it unsafely.
_functions: weakref.WeakValueDictionary[int, PythonKernel] = weakref.WeakValueDictionary()
_numbers = itertools.count(1)
_failures = threading.local()
_FROM_PYTHON = -2  # in place of a record, marks the error that stands for a thread's exception

# A plain op's options store a type as the file format's int, so types are known only by name.
_TYPE_ATTRIBUTE = re.compile(
    r"T(in|out|idx|index|indices|shape|splits)?|(Src|Dst)T|(d|out_|output_)type"
)
FILE_TYPE_NAMES = {
    0: "float32",
    1: "float16",
    2: "int32",
    3: "uint8",
    4: "int64",
    5: "string",
    6: "bool",
    7: "int16",
    8: "complex64",
    9: "int8",
    10: "float64",
    11: "complex128",
    12: "uint64",
    15: "uint32",
    16: "uint16",
}


@functools.cache
def _lasting_name(name: str) -> Any:
    """Interpreters keep pointers to op names, so these are never freed."""
    return ffi.new("char[]", encode_text(name))


class PythonKernel:
    """One function under one name. Interpreters can use it for as long as this object lives."""

    def __init__(self, name: str, function: OpFunction) -> None:
        self.function = function
        number, c_name = next(_numbers), _lasting_name(name)
        _functions[number] = self
        op = ffi.new(
            "tp_Op *", {"run": lib.run_python_kernel, "variant": ffi.cast("void *", number)}
        )
        op.input_count = op.output_count = lib.TP_ANY_COUNT
        # LiteRT does not tell init which op it is for, so each needs a closure.
        self._init = ffi.callback(
            "void *(LiteContext *, const char *, size_t)",
            lambda _, options, size: lib.tp_kernel_new(op, c_name, options, size),
        )
        self.registration = ffi.new("struct TfLiteRegistration *")
        self.registration.init = self._init
        for step in ("free", "prepare", "invoke"):
            setattr(self.registration, step, ffi.addressof(lib, f"tp_kernel_{step}"))
        self.registration.builtin_code = lib.kLiteCustomOp
        self.registration.custom_name = c_name
        self.registration.version = 1


def _numpy_type(name: str | None) -> np.dtype[Any] | None:
    return None if name is None else np.dtype(object if name == "string" else name)


def _read_value(value: Any, name: str = "") -> Any:
    kind = value.kind
    if kind == lib.TP_VALUE_INT:
        is_type = _TYPE_ATTRIBUTE.fullmatch(name) and value.integer in FILE_TYPE_NAMES
        return _numpy_type(FILE_TYPE_NAMES[value.integer]) if is_type else value.integer
    if kind == lib.TP_VALUE_TYPE:
        return _numpy_type(TYPE_NAMES.get(value.integer))
    if kind == lib.TP_VALUE_FLOAT:
        return value.real
    if kind == lib.TP_VALUE_BOOL:
        return bool(value.integer)
    if kind == lib.TP_VALUE_STRING:
        return decode_text(read_span(value.bytes))
    items = [value.items[i] for i in range(value.count)]
    if kind == lib.TP_VALUE_MAP:
        return {
            (key := decode_text(read_span(item.name))): _read_value(item, key) for item in items
        }
    return [_read_value(item) for item in items] if kind == lib.TP_VALUE_LIST else None


def as_tensor(value: Any, dtype: str) -> Array:
    """A contiguous array of a tensor's type. Floats do not become ints, and ints do not wrap."""
    if dtype == "string":
        return as_values(value, dtype)
    array = np.asarray(value)
    is_integral = array.dtype.kind in "iu" and np.dtype(dtype).kind in "iu"
    if array.size and not is_integral and not np.can_cast(array.dtype, dtype, "same_kind"):
        raise TypeError(f"expected {dtype} values, found {array.dtype}")
    tensor = array.astype(dtype, order="C", copy=False)
    if is_integral and tensor is not array and not np.array_equal(tensor, array):
        raise ValueError(f"the values do not fit in {dtype}")
    return tensor


def _run(node: Any) -> None:
    kernel = _functions.get(address_of(node.op.variant))
    if kernel is None:
        raise ReferenceError("the OpResolver or delegate that supplied this op no longer exists")
    address = address_of(node)
    outputs = kernel.function(builtins.read_node_inputs(address), _read_value(node.options))
    if not isinstance(outputs, list | tuple):
        raise TypeError(f"an op must return a list of arrays, not {type(outputs).__name__}")
    if len(outputs) != node.output_count:
        raise ValueError(f"the op returned {len(outputs)} outputs, not {node.output_count}")
    for index, output in enumerate(outputs):
        if node.outputs[index].type not in TYPE_NAMES:
            raise TypeError(f"output {index} is of a type that NumPy lacks")
        builtins.write_node_output(
            address, index, as_tensor(output, TYPE_NAMES[node.outputs[index].type])
        )


def _run_for_c(node: Any) -> bool:
    try:
        _run(node)
    except BaseException as error:
        _failures.exception = error
        text = printable(f"{type(error).__name__}: {error}").encode("ascii", "backslashreplace")
        node.error = {"status": lib.TP_BAD_SPEC, "record": _FROM_PYTHON, "key": (ffi.NULL, 0)}
        node.error.detail = text[: len(node.error.detail) - 1]
        return False
    return True


ffi.def_extern(name="run_python_kernel")(_run_for_c)


def take_python_failure(error: Any) -> BaseException | None:
    """What a Python kernel raised, if it caused this error; LiteRT passes on only its text."""
    exception: BaseException | None = vars(_failures).pop("exception", None)
    return exception if error.status and error.record == _FROM_PYTHON else None
