"""Giving our ops, and ops written in Python, to an interpreter."""

from __future__ import annotations

import functools
from typing import Any

from tflite_parse._native.kernels import OpFunction, PythonKernel
from tflite_parse._native.litert import C_OP_NAMES, Delegate, hook_resolver
from tflite_parse.runtime.text_ops import TEXT_OPS

_FLEX = "Flex"


def _both_names(name: str, function: OpFunction) -> dict[str, PythonKernel]:
    plain = name.removeprefix(_FLEX) if name.removeprefix(_FLEX)[:1].isupper() else name
    return {each: PythonKernel(each, function) for each in (plain, _FLEX + plain)}


@functools.cache
def _text_kernels() -> dict[str, PythonKernel]:
    return {n: k for name, op in TEXT_OPS.items() for n, k in _both_names(name, op).items()}


class OpResolver:
    """A set of ops that starts with ours. It is itself a registerer, and makes delegates.

    An interpreter gets the ops that the resolver has when the interpreter is made, and needs the
    resolver or delegate to live as long as it does; LiteRT's Python classes see to that.
    """

    def __init__(self) -> None:
        self._added: list[tuple[str, OpFunction]] = []
        self._kernels = dict(_text_kernels())
        self._replaced: list[PythonKernel] = []  # earlier interpreters may still use these

    def add_custom(self, name: str, fn: OpFunction) -> None:
        """Supplies an op under its plain and its Flex name, in place of any that has that name.

        `fn(inputs, attrs)` gets a list of arrays, which are its own to keep, and a dict of the
        node's attributes. It returns a list with an array of any shape for each output.
        """
        if not isinstance(name, str) or not name or "\0" in name:
            raise ValueError(f"{name!r} is no name for an op")
        if not callable(fn):
            raise TypeError(f"the op {name!r} must be callable, not {type(fn).__name__}")
        kernels = _both_names(name, fn)
        self._replaced += [self._kernels[each] for each in kernels if each in self._kernels]
        self._kernels |= kernels
        self._added.append((name, fn))

    def __contains__(self, name: object) -> bool:
        return name in self._kernels or name in C_OP_NAMES

    def python_op(self, name: str) -> OpFunction | None:
        """The function behind an op, unless it is written in C or missing."""
        return self._kernels[name].function if name in self._kernels else None

    def __call__(self, resolver_address: int) -> None:
        """Registers the ops; InterpreterWithCustomOps calls this with its C++ resolver."""
        hook_resolver(resolver_address, self._kernels)

    def load_delegate(self) -> Delegate:
        """The ops as a delegate, for an Interpreter's `experimental_delegates`."""
        return Delegate(self._kernels)

    def __getstate__(self) -> Any:
        return {"added": self._added}

    def __setstate__(self, state: Any) -> None:
        OpResolver.__init__(self)
        for name, function in state["added"]:
            self.add_custom(name, function)


def register(resolver_address: int) -> None:
    """Our ops as a registerer, for InterpreterWithCustomOps's `custom_op_registerers`."""
    OpResolver()(resolver_address)


def load_delegate(resolver: OpResolver | None = None) -> Delegate:
    """Our ops, or those of `resolver`, as a delegate for `experimental_delegates`."""
    return (OpResolver() if resolver is None else resolver).load_delegate()
