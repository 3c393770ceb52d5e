"""Timing a model on this device."""

from __future__ import annotations

import itertools
import math
import resource
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from tflite_parse.records.blocks import RecordBatch
from tflite_parse.runtime.model import Model

_FEWEST_CALLS = 5
_MOST_CALLS = 2_000_000  # so that the samples do not dominate the memory figure


def _time_calls(model: Model, batches: Sequence[RecordBatch], seconds: float) -> tuple[Any, int]:
    """Returns each call's seconds, and how many records ran."""
    latencies, calls, records = np.empty(_MOST_CALLS), 0, 0
    deadline = time.perf_counter() + seconds
    for batch in itertools.cycle(batches):
        start = time.perf_counter()
        model(batch.records)
        end = time.perf_counter()
        latencies[calls], calls, records = end - start, calls + 1, records + len(batch.records)
        if calls == _MOST_CALLS or (end > deadline and calls >= _FEWEST_CALLS):
            break
    return latencies[:calls], records


def _node_summary(
    model: Model, batches: Sequence[RecordBatch], seconds: float
) -> list[dict[str, Any]]:
    model.delegate.set_timing(True)
    try:
        latencies, _ = _time_calls(model, batches, seconds)
        nodes = [node for node in model.delegate.node_times() if node.calls]
    finally:
        model.delegate.set_timing(False)
    total, summary = float(latencies.sum()), []
    for node in sorted(nodes, key=lambda node: -node.seconds):
        mean = node.seconds / node.calls
        spread = math.sqrt(max(node.squared_seconds / node.calls - mean**2, 0))
        place = {"op": node.op, "subgraph": node.subgraph, "node": node.node, "count": node.calls}
        summary.append(
            place
            | {"mean_us": 1e6 * mean, "spread_us": 1e6 * spread, "share": node.seconds / total}
        )
    rest = total - sum(node.seconds for node in nodes)
    place = {"op": "remainder", "subgraph": None, "node": None, "count": len(latencies)}
    return [
        *summary,
        place | {"mean_us": 1e6 * rest / len(latencies), "spread_us": None, "share": rest / total},
    ]


def benchmark(model: Model, batches: Sequence[RecordBatch], seconds: float) -> dict[str, Any]:
    """Latency is measured with the node timers off; they get the last third of the time."""
    if not batches:
        raise ValueError("there are no records to run")
    for batch in batches:  # warms up, and finds bad records
        with batch.locating():
            model(batch.records)
    latencies, records = _time_calls(model, batches, seconds * 2 / 3)
    percentiles = {f"p{p}": 1e6 * float(np.percentile(latencies, p)) for p in (50, 90, 99)}
    return {
        "batch_size": len(batches[0].records),
        "calls": len(latencies),
        "latency_us": {
            "mean": 1e6 * float(latencies.mean()),
            **percentiles,
            "max": 1e6 * float(latencies.max()),
        },
        "records_per_second": records / float(latencies.sum()),
        "nodes": _node_summary(model, batches, seconds / 3),
        "peak_memory_bytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024,
    }
