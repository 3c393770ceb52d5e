"""tflite-parse bench"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import click

from tflite_parse.cli import console
from tflite_parse.cli.console import table
from tflite_parse.cli.devices import device_options, open_model
from tflite_parse.cli.files import model_inputs
from tflite_parse.cli.options import (
    COUNT,
    batch_size_option,
    finite,
    json_option,
    model_options,
    records_argument,
)
from tflite_parse.harness.benchmark import benchmark


def _bench_lines(result: dict[str, Any]) -> Iterator[str]:
    latencies = ", ".join(f"{name} {value:.1f}" for name, value in result["latency_us"].items())
    yield f"{result['calls']} calls, with batches of {result['batch_size']}"
    yield f"Latency (us): {latencies}"
    yield f"Throughput: {result['records_per_second']:,.0f} records/s"
    yield f"Peak memory of the process: {result['peak_memory_bytes'] / 2**20:.1f} MiB"
    yield ""
    rows = [
        (
            node["op"],
            "" if node["node"] is None else f"{node['subgraph']}:{node['node']}",
            node["count"],
            f"{node['mean_us']:.2f}",
            "" if node["spread_us"] is None else f"{node['spread_us']:.2f}",
            f"{node['share']:.1%}",
        )
        for node in result["nodes"]
    ]
    yield from table(("op", "node", "count", "mean (us)", "spread (us)", "share"), rows)


@click.command()
@model_options
@device_options
@records_argument
@batch_size_option(1)
@click.option(
    "--limit", type=COUNT, help="Records to hold and cycle through. [default: 1024, or one batch]"
)
@click.option("--seconds", default=3.0, show_default=True, callback=finite)
@json_option
def bench(
    records: tuple[str, ...],
    batch_size: int,
    limit: int | None,
    seconds: float,
    as_json: bool,
    **options: Any,
) -> None:
    """Measure a model's latency, throughput and memory, and the time in each of our kernels."""
    model = open_model(**options)
    batches = list(model_inputs(model, records, batch_size, limit or max(1024, batch_size)))
    if len(batches) > 1 and len(batches[-1].records) < batch_size:
        batches.pop()  # a change of size would time the runtime's reallocation
    if not as_json:
        console.note(f"Timing for {seconds:g} s")
    console.report(benchmark(model, batches, seconds), as_json, _bench_lines)
