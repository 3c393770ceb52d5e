"""Timing calls of a model in this process. csrc/runner/main.c does the same on a device."""

from __future__ import annotations

import itertools
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tflite_parse._native import lib
from tflite_parse._native.litert import NodeTimes
from tflite_parse._values import Array
from tflite_parse.parsing.batches import Records
from tflite_parse.runtime.model import Model

_FEWEST_CALLS = 5
_MOST_CALLS = 2_000_000  # so that the samples do not dominate the memory figure


class Timing(NamedTuple):
    latencies: Array  # the seconds of each call, which cycled through the batches
    nodes: list[NodeTimes]
    peak_memory_bytes: int


def time_calls(
    model: Model, batches: Sequence[Records], seconds: float, times_nodes: bool
) -> Timing:
    latencies, calls = np.empty(_MOST_CALLS), 0
    deadline = time.perf_counter() + seconds
    model.delegate.set_timing(times_nodes)
    try:
        for batch in itertools.cycle(batches):
            start = time.perf_counter()
            model(batch)
            end = time.perf_counter()
            latencies[calls], calls = end - start, calls + 1
            if calls == _MOST_CALLS or (end > deadline and calls >= _FEWEST_CALLS):
                break
        return Timing(latencies[:calls], model.delegate.node_times(), lib.tp_peak_memory_bytes())
    finally:
        model.delegate.set_timing(False)
