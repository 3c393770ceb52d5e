"""tflite-parse check"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from tflite_parse.cli import console
from tflite_parse.cli.files import refuse_overwriting
from tflite_parse.cli.options import (
    PATH,
    finite,
    json_option,
    model_options,
)
from tflite_parse.graph.model_file import ModelFile
from tflite_parse.harness import checking
from tflite_parse.harness.checking import OutputReport
from tflite_parse.harness.golden import GoldenFile
from tflite_parse.records.atomic import replacing
from tflite_parse.runtime.model import Model


def _check_lines(records: int, reports: list[OutputReport]) -> Iterator[str]:
    for report in reports:
        yield f"{'ok  ' if report.passed else 'FAIL'}  {report.name}: {report.summary()}"
        yield from (f"        {difference}" for difference in report.worst)
    passed = sum(report.passed for report in reports)
    yield f"{passed} of {len(reports)} outputs match on {records} records"


@click.command()
@model_options
@click.argument("golden", type=PATH)
@click.option(
    "--rtol", default=1e-4, show_default=True, callback=finite, help="Relative tolerance."
)
@click.option(
    "--atol", default=1e-5, show_default=True, callback=finite, help="Absolute tolerance."
)
@click.option(
    "--worst",
    type=click.IntRange(min=0),
    default=3,
    show_default=True,
    help="Differences to show for each output.",
)
@click.option("--junit", type=PATH, help="Also write JUnit XML to this file.")
@json_option
def check(
    golden: Path,
    rtol: float,
    atol: float,
    worst: int,
    junit: Path | None,
    as_json: bool,
    **options: Any,
) -> int:
    """Replay a golden file, and compare the model's outputs with it."""
    refuse_overwriting(junit, options["model"], golden)
    stored, file = GoldenFile(golden), ModelFile(options.pop("model"))
    if options["signature"] is None and any(s.key == stored.signature for s in file.signatures):
        options["signature"] = stored.signature
    model, tolerance = Model(file, **options), checking.Tolerance(rtol, atol)
    count, outputs = checking.check(model, console.with_progress(stored), tolerance, worst)
    if junit:
        with replacing(junit) as xml:
            xml.write(checking.junit_xml(file.label, outputs))
    passed = all(output.passed for output in outputs)
    result = {
        "passed": passed,
        "records": count,
        "outputs": [output.to_json() for output in outputs],
    }
    console.report(result, as_json, lambda _: _check_lines(count, outputs))
    return 0 if passed else 1
