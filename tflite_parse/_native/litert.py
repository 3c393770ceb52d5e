"""The two routes by which an interpreter gets our kernels."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

from tflite_parse._native import address_of, builtins, ffi, lib, read_names, to_exception
from tflite_parse._native.kernels import PythonKernel, take_python_failure
from tflite_parse._values import Array, decode_text

Outputs: TypeAlias = dict[str, Array]

C_OP_NAMES = frozenset(read_names(lib.tp_op_name))

# (context, tensor, records): fills a string input, in one copy where set_tensor makes three
write_input: Callable[[int, int, Any], None] = builtins.write_input
# (context, tensor, data): makes a tensor a constant over memory that the caller keeps alive
bind_constant: Callable[[int, int, memoryview], None] = builtins.bind_constant
# (context, tensor): makes an input a scalar
resize_to_scalar: Callable[[int, int], None] = builtins.resize_to_scalar


class SubgraphCall(NamedTuple):
    context: int
    record_input: int
    lends_records: bool  # to our kernels, in place of copying them to that input
    invoke: Callable[..., None]
    invoke_arguments: tuple[Any, ...]
    outputs: dict[str, int]
    explain: Callable[[BaseException], None]  # may raise the cause of a failure in its place


# (call, records) -> copies of the outputs; it starts with `forget_failure`
run_subgraph: Callable[[SubgraphCall, Any], Outputs] = builtins.run_subgraph

# () -> a lock for `call_in_turn`
new_turns: Callable[[], object] = builtins.new_turns
# (lock, calls that are ready by number of records, records, other inputs, otherwise) -> outputs
# It raises RuntimeError if this thread holds the lock, and empties the ready calls if one fails.
call_in_turn: Callable[
    [object, dict[int, SubgraphCall], Any, dict[str, Any], Callable[[Any, Any], Outputs]], Outputs
] = builtins.call_in_turn

# Clears what `take_failure` would give on this thread.
forget_failure: Callable[[], None] = lib.tp_py_forget_failure

_delegates: weakref.WeakValueDictionary[int, Delegate] = weakref.WeakValueDictionary()
# An interpreter is built on the thread that ran its registerers, straight after them.
_building = threading.local()


class NodeTimes(NamedTuple):
    op: str
    subgraph: int
    node: int
    calls: int
    seconds: float
    squared_seconds: float


class Delegate:
    """Our kernels as a LiteRT delegate, for an interpreter's `experimental_delegates`."""

    def __init__(self, kernels: Mapping[str, PythonKernel]) -> None:
        pointer = lib.tflite_plugin_create_delegate(ffi.NULL, ffi.NULL, 0, ffi.NULL)
        if not pointer:
            raise MemoryError
        self._pointer = ffi.gc(pointer, lib.tflite_plugin_destroy_delegate)
        self._kernels = dict(kernels)
        _delegates[address_of(pointer)] = self

    def _get_native_delegate_pointer(self) -> int:
        """All that the runtimes ask of a delegate."""
        return address_of(self._pointer)

    def context(self, index: int, tensor_count: int) -> int | None:
        """The address of the index-th delegated subgraph, if it has at least that many tensors."""
        context = lib.tp_Delegate_context(self._pointer, index)
        return address_of(context) if context and context.tensors_size >= tensor_count else None

    def runtime_ops(self) -> list[str]:
        """The custom ops that the runtime itself gave to an interpreter, which must be alive."""
        return read_names(lambda index: lib.tp_Delegate_runtime_op(self._pointer, index))

    def reset_variables(self) -> None:
        lib.tp_Delegate_reset_variables(self._pointer)

    def capture_reports(self) -> None:
        """Sends the error messages of the interpreter that has this delegate to take_failure."""
        lib.tp_py_capture_reports(self._pointer)

    def set_timing(self, is_on: bool) -> None:
        lib.tp_Delegate_set_timing(self._pointer, is_on)

    def node_times(self) -> list[NodeTimes]:
        result, times = [], ffi.NULL
        while times := lib.tp_Delegate_next_times(self._pointer, times):
            op = decode_text(ffi.string(times.name))
            sums = times.count, times.seconds, times.squared_seconds
            result.append(NodeTimes(op, times.subgraph, times.node, *sums))
        return result[::-1]


def hook_resolver(address: int, kernels: Mapping[str, PythonKernel]) -> None:
    """Adds the C ops and `kernels`, which the caller keeps alive, to a C++ op resolver."""
    is_new, error = ffi.new("bool *"), ffi.new("tp_Error *")
    if not lib.tp_hook_resolver(ffi.cast("void *", address), is_new, error):
        raise RuntimeError(
            f"{to_exception(error)}: experimental_delegates=[tflite_parse.load_delegate()]"
        )
    if is_new[0] or getattr(_building, "address", None) != address:
        _building.address, _building.kernels = address, weakref.WeakValueDictionary()
    _building.kernels.update(kernels)


def _find_kernel(owner: Any, name: Any) -> Any:
    address = address_of(owner)
    kernels: Mapping[str, PythonKernel] = {}
    if delegate := _delegates.get(address):
        kernels = delegate._kernels
    elif getattr(_building, "address", None) == address:
        kernels = _building.kernels
    kernel = kernels.get(decode_text(ffi.string(name)))
    return kernel.registration if kernel else ffi.NULL


def _keep_interrupt(_kind: Any, error: BaseException, _traceback: Any) -> None:
    """No exception can pass through the runtime, which goes on as if we had no such kernel."""
    _building.interrupt = error
    raise error  # so that cffi prints it, for whoever builds an interpreter by hand


def take_interrupt() -> BaseException | None:
    """What was raised, as by Ctrl-C, while an interpreter on this thread asked for a kernel."""
    interrupt: BaseException | None = vars(_building).pop("interrupt", None)
    return interrupt


ffi.def_extern(name="find_python_kernel", onerror=_keep_interrupt)(_find_kernel)
lib.tp_set_kernel_finder(lib.find_python_kernel)


def take_failure() -> tuple[BaseException | None, str]:
    """Since `forget_failure`: the exception behind a failure in our kernels, and the reports."""
    error = lib.tp_last_kernel_error()
    exception = take_python_failure()
    if error.status in (lib.TP_BAD_RECORD, lib.TP_NO_MEMORY):
        exception = to_exception(error)
    return exception, decode_text(ffi.string(lib.tp_py_captured_reports()))
