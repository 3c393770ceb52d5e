"""LiteRT kernels whose work is a Python function."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from tflite_parse._native import TYPE_NAMES, address_of, builtins, ffi
from tflite_parse._native.options import read_value
from tflite_parse._values import Array, as_values, encode_text

# (inputs, attributes as they are stored, the name of each output's type) -> outputs
NodeFunction: TypeAlias = Callable[[list[Array], dict[str, Any], list[str]], Sequence[Any]]

# By op, for the nodes that an op in C passes on because they need a library.
library_functions: dict[str, NodeFunction] = {}

# A node knows its function only by number, so it can neither keep it alive nor outlive it unsafely.
_kernels: weakref.WeakValueDictionary[int, PythonKernel] = weakref.WeakValueDictionary()
_numbers = itertools.count(1)
# Interpreters keep pointers to an op's name and registration, so a name keeps its slot for good.
_slots: dict[str, tuple[int, bytes]] = {}
_free_slots = itertools.count()


class PythonKernel:
    """One function under one name. Interpreters can use it for as long as this object lives."""

    def __init__(self, name: str, function: NodeFunction) -> None:
        self.function = function
        self._name = name
        self._number = next(_numbers)
        _kernels[self._number] = self

    @property
    def registration(self) -> Any:
        """For LiteRT's lookup. The next nodes of this name on this thread get this kernel."""
        if self._name not in _slots:
            _slots.setdefault(self._name, (next(_free_slots), encode_text(self._name)))
        address = builtins.register_kernel(*_slots[self._name], self._number)
        return ffi.cast("struct TfLiteRegistration *", address)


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


def _function_of(node: Any) -> NodeFunction:
    kernel = _kernels.get(address_of(node.op.variant))
    if kernel is None:
        raise ReferenceError("the OpResolver or delegate that supplied this op no longer exists")
    return kernel.function


def _run_node(address: int, library_op: str | None) -> None:
    node = ffi.cast("tp_Node *", address)
    function = library_functions[library_op] if library_op else _function_of(node)
    types = [TYPE_NAMES.get(node.outputs[i].type, "") for i in range(node.output_count)]
    if "" in types:
        raise ValueError(f"output {types.index('')} is of a type that NumPy lacks")
    outputs = function(builtins.read_node_inputs(address), read_value(node.options), types)
    if not isinstance(outputs, list | tuple):
        raise TypeError(f"an op must return a list of arrays, not {type(outputs).__name__}")
    if len(outputs) != len(types):
        raise ValueError(f"the op returned {len(outputs)} outputs, not {len(types)}")
    for index, output in enumerate(outputs):
        builtins.write_node_output(address, index, as_tensor(output, types[index]))


builtins.set_node_runner(_run_node)


def take_python_failure() -> BaseException | None:
    """What a Python op raised, if that was this thread's last kernel error."""
    exception: BaseException | None = builtins.take_kernel_exception()
    return exception
