"""Compares answers, then times rivals in turns within one run."""

import math
import statistics
import time

import numpy as np

ROUNDS = 15
ROUND_SECONDS = 0.015


def flatten(result):
    """The arrays of our results or TensorFlow's, in one order."""
    if isinstance(result, dict):
        return [array for key in sorted(result) for array in flatten(result[key])]
    if hasattr(result, "dense_shape"):
        return flatten([result.indices, result.values, result.dense_shape])
    if hasattr(result, "nested_row_splits"):
        return flatten([result.flat_values, *result.nested_row_splits])
    if isinstance(result, list | tuple):
        return [array for part in result for array in flatten(part)]
    return [result]


def assert_same(ours, theirs, tolerance=0.0):
    for mine, other in zip(flatten(ours), flatten(theirs), strict=True):
        mine, other = (
            np.asarray(x, object if isinstance(x, bytes) else None) for x in (mine, other)
        )
        if tolerance and mine.dtype.kind == "f":
            np.testing.assert_allclose(mine, other, tolerance, tolerance, strict=True)
        else:
            np.testing.assert_array_equal(mine, other, strict=True)


def _seconds_a_call(function, calls):
    start = time.perf_counter()
    for _ in range(calls):
        function()
    return (time.perf_counter() - start) / calls


def race(rounds=ROUNDS, **rivals):
    """The median microseconds a call of each rival, whose rounds are interleaved."""
    calls = {}
    for name, function in rivals.items():
        function()
        calls[name] = max(1, int(ROUND_SECONDS / _seconds_a_call(function, 1)))
    times = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, function in rivals.items():
            times[name].append(_seconds_a_call(function, calls[name]))
    return {name: 1e6 * statistics.median(samples) for name, samples in times.items()}


def geometric_mean(values):
    return math.exp(statistics.fmean(map(math.log, values)))
