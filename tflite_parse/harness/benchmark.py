"""A model's latency, throughput and memory, here or on another device."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tflite_parse.harness.remote import RemoteModel
from tflite_parse.harness.timing import Timing, time_calls
from tflite_parse.records.blocks import RecordBatch
from tflite_parse.runtime.model import Model


def _node_summary(timing: Timing) -> list[dict[str, Any]]:
    nodes, calls = [node for node in timing.nodes if node.calls], len(timing.latencies)
    total, summary = float(timing.latencies.sum()), []
    for node in sorted(nodes, key=lambda node: -node.seconds):
        mean = node.seconds / node.calls
        spread = math.sqrt(max(node.squared_seconds / node.calls - mean**2, 0))
        place = {"op": node.op, "subgraph": node.subgraph, "node": node.node, "count": node.calls}
        summary.append(
            place
            | {"mean_us": 1e6 * mean, "spread_us": 1e6 * spread, "share": node.seconds / total}
        )
    rest = total - sum(node.seconds for node in nodes)
    place = {"op": "remainder", "subgraph": None, "node": None, "count": calls}
    return [
        *summary,
        place | {"mean_us": 1e6 * rest / calls, "spread_us": None, "share": rest / total},
    ]


def benchmark(model: Model, batches: Sequence[RecordBatch], seconds: float) -> dict[str, Any]:
    """Latency is measured with the node timers off; they get the last third of the time."""
    if not batches:
        raise ValueError("there are no records to run")
    for batch in batches:  # warms up, and finds bad records
        with batch.locating():
            model(batch.records)
    records = [batch.records for batch in batches]
    timer = (
        model.time_calls if isinstance(model, RemoteModel) else functools.partial(time_calls, model)
    )
    latencies = timer(records, seconds * 2 / 3, False).latencies
    by_node = timer(records, seconds / 3, True)
    record_count = int(np.resize(list(map(len, records)), len(latencies)).sum())
    percentiles = {f"p{p}": 1e6 * float(np.percentile(latencies, p)) for p in (50, 90, 99)}
    return {
        "batch_size": len(records[0]),
        "calls": len(latencies),
        "latency_us": {
            "mean": 1e6 * float(latencies.mean()),
            **percentiles,
            "max": 1e6 * float(latencies.max()),
        },
        "records_per_second": record_count / float(latencies.sum()),
        "nodes": _node_summary(by_node),
        "peak_memory_bytes": by_node.peak_memory_bytes,
    }
