"""tflite-parse inspect"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from tflite_parse.cli import console
from tflite_parse.cli.console import table
from tflite_parse.cli.files import scan
from tflite_parse.cli.options import (
    json_option,
    limit_option,
    resolver_option,
)
from tflite_parse.conversion.folder import is_saved_model, saved_model_root
from tflite_parse.conversion.report import describe_saved_model, saved_model_lines
from tflite_parse.graph.model_file import ModelFile, is_model
from tflite_parse.harness import inspection, surveys
from tflite_parse.records.json_values import dump_line
from tflite_parse.runtime.resolver import OpResolver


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


def _fusion_lines(features: list[dict[str, Any]]) -> Iterator[str]:
    if not features:
        return
    unfused = [feature for feature in features if not feature["fused"]]
    yield f"The optimizer fuses {len(features) - len(unfused)} of {len(features)} features"
    if unfused:
        rows = [
            (f["key"], f["subgraph"], "" if f["node"] is None else f["node"], f["stopped_by"])
            for f in unfused
        ]
        yield from table(("not fused", "subgraph", "node", "stopped by"), rows)
    yield ""


def _model_lines(model: dict[str, Any]) -> Iterator[str]:
    for signature in model["signatures"]:
        yield "No signature" if signature["key"] is None else f"Signature {signature['key']}"
        rows = [
            (side, name, tensor["dtype"], _shape(tensor["shape"]))
            for side in ("input", "output")
            for name, tensor in signature[f"{side}s"].items()
        ]
        yield from table(("", "name", "type", "shape"), rows)
        if signature["problem"]:
            yield f"  It cannot run: {signature['problem']}"
        yield ""
    for op in model["parse_ops"]:
        yield f"{op['op']} (subgraph {op['subgraph']}, node {op['node']})"
        if op["features"] is None:
            yield "  The model computes its keys as it runs."
        else:
            header = ("key", "form", "type", "shape", "default", "used by")
            yield from table(header, map(_feature_row, op["features"]))
        yield ""
    yield from _fusion_lines(model["fusion"])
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


def _keys_lines(title: str, keys: dict[str, Any], records: int, unit: str = "") -> Iterator[str]:
    if keys:
        yield from ("", title)
        rows = [_key_row(key, counts, records) for key, counts in keys.items()]
        yield from table(("key", "type", "present in", "no kind", f"values{unit}"), rows)


def _records_lines(survey: dict[str, Any]) -> Iterator[str]:
    count = survey["records"]
    if examples := survey.get("examples"):
        yield f"{count} ranking lists (ExampleListWithContext) of {examples['records']} examples"
        yield from _keys_lines("Context features", survey["context"]["features"], count)
        yield from _keys_lines("Example features", examples["features"], examples["records"])
    else:
        yield f"{count} records"
        yield from _keys_lines("Features", survey["features"], count)
        yield from _keys_lines("Feature lists", survey["feature_lists"], count, " a step")
        if survey["other_fields"]:
            yield from ("", f"Not every field is shown: {survey['other_fields']}")


def _is_tflite(path: Path) -> bool:
    if not path.is_file():  # a pipe could not be read again
        return False
    with path.open("rb") as file:
        return is_model(file.read(8))


def _holds_saved_model(path: Path) -> bool:
    """Any other folder holds records."""
    return is_saved_model(path) and any(saved_model_root(path).glob("saved_model.pb*"))


@click.command()
@click.argument("paths", metavar="MODEL | SAVED_MODEL | RECORDS...", nargs=-1, required=True)
@limit_option
@resolver_option
@json_option
def inspect(paths: tuple[str, ...], limit: int | None, resolver: OpResolver, as_json: bool) -> None:
    """Describe a model's features and ops, how a SavedModel converts, or what records hold."""
    path = Path(paths[0])
    if len(paths) == 1 and _is_tflite(path):
        console.report(inspection.describe_model(ModelFile(path), resolver), as_json, _model_lines)
    elif len(paths) == 1 and _holds_saved_model(path):
        console.report(describe_saved_model(path, resolver), as_json, saved_model_lines)
    else:
        console.report(surveys.describe_records(scan(paths, limit)), as_json, _records_lines)
