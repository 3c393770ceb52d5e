"""Reports as lines of text."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tflite_parse.cli.console import table
from tflite_parse.harness.checking import OutputReport
from tflite_parse.records.json_values import dump_line


def _shape(shape: list[int | None] | None) -> str:
    return "" if shape is None else f"[{', '.join('?' if s is None else str(s) for s in shape)}]"


def _cut(text: str, size: int) -> str:
    return text if len(text) <= size else text[: size - 3] + "..."


def _feature_row(feature: dict[str, Any]) -> list[str]:
    default = "" if feature["default"] is None else _cut(dump_line(feature["default"]), 30)
    form = feature["form"] + " list" * feature["feature_list"]
    users = ", ".join(feature["consumers"]) or "nothing"
    default = "required" if feature["required"] else default
    return [feature["key"], form, feature["dtype"], _shape(feature["shape"]), default, users]


def model_lines(model: dict[str, Any]) -> Iterator[str]:
    for signature in model["signatures"]:
        yield "No signature" if signature["key"] is None else f"Signature {signature['key']}"
        rows = [
            (side, name, tensor["dtype"], _shape(tensor["shape"]))
            for side in ("input", "output")
            for name, tensor in signature[f"{side}s"].items()
        ]
        yield from table(("", "name", "type", "shape"), rows)
        yield ""
    for op in model["parse_ops"]:
        yield f"{op['op']} (subgraph {op['subgraph']}, node {op['node']})"
        if op["features"] is None:
            yield "  The model computes its keys as it runs."
        else:
            header = ("key", "form", "type", "shape", "default", "used by")
            yield from table(header, map(_feature_row, op["features"]))
        yield ""
    yield f"Ops provided: {', '.join(model['provided_ops']) or 'none'}"
    yield f"Ops missing: {', '.join(model['missing_ops']) or 'none'}"


def _key_row(key: str, counts: dict[str, Any], records: int) -> list[object]:
    lengths, span = counts["lengths"], ""
    if lengths and lengths["min"] == lengths["max"]:
        span = lengths["min"]
    elif lengths:
        span = f"{lengths['min']} to {lengths['max']}, mean {lengths['mean']:.4g}"
    dtype = f"CONFLICT: {counts['conflict']}" if counts["conflict"] else "".join(counts["dtypes"])
    presence = f"{counts['records']} of {records}"
    return [key, dtype or "unknown", presence, counts["without_kind"] or "", span]


def records_lines(survey: dict[str, Any]) -> Iterator[str]:
    yield f"{survey['records']} records"
    for group, title, unit in (
        ("features", "Features", ""),
        ("feature_lists", "Feature lists", " a step"),
    ):
        if survey[group]:
            yield from ("", title)
            rows = [
                _key_row(key, counts, survey["records"]) for key, counts in survey[group].items()
            ]
            yield from table(("key", "type", "present in", "no kind", f"values{unit}"), rows)


def check_lines(records: int, reports: list[OutputReport]) -> Iterator[str]:
    for report in reports:
        yield f"{'ok  ' if report.passed else 'FAIL'}  {report.name}: {report.summary()}"
        yield from (f"        {difference}" for difference in report.worst)
    passed = sum(report.passed for report in reports)
    yield f"{passed} of {len(reports)} outputs match on {records} records"


def bench_lines(result: dict[str, Any]) -> Iterator[str]:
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
