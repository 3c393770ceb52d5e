"""Calls that run, for the fuzzer to start from. Each group of ops has a module here.

A module's `calls()` yields (op, attributes, inputs, each output's type and shape), or a list
of those, in which an input may be the `Result` of an earlier one.
"""

import importlib
import pkgutil

import numpy as np


def text(*values):
    return np.array(values, object)


INDICES, SHAPE, INTS = np.array([[0, 0], [0, 1], [2, 0]]), np.array([3, 2]), np.array([5, 6, 7])
WORDS, FLOATS = text(b"ab", b"cd", b"ef"), np.arange(6, dtype=np.float32).reshape(3, 2)
I64, F32, STRING = ("int64", ()), ("float32", ()), ("string", ())


def int32(value):
    return np.array(value, np.int32)


def all_calls():
    names = (f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__))
    return [call for name in names for call in importlib.import_module(name).calls()]
