"""tflite-parse check"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from tflite_parse.cli import console
from tflite_parse.cli.devices import device_options, open_model
from tflite_parse.cli.files import refuse_overwriting
from tflite_parse.cli.options import PATH, json_option, model_options
from tflite_parse.cli.tolerances import tolerance_options
from tflite_parse.graph.model_file import ModelFile
from tflite_parse.harness import checking, junit
from tflite_parse.harness.golden import GoldenFile
from tflite_parse.runtime.model import Model


class _Check(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Reads --junit before all else, so that no failure leaves an older report that passed."""
        alone = click.Command(None, params=[p for p in self.params if p.name == "junit_path"])
        found = alone.make_context(
            None, [*args], resilient_parsing=True, ignore_unknown_options=True
        )
        if path := found.params.get("junit_path"):
            junit.withdraw(path)
        return super().parse_args(ctx, args)


def _open_model(stored: GoldenFile, model: Path, signature: str | None, **options: Any) -> Model:
    file = ModelFile(model)
    if signature is None and any(s.key == stored.signature for s in file.signatures):
        signature = stored.signature
    return open_model(file, signature=signature, **options)


@click.command(cls=_Check)
@model_options
@device_options
@click.argument("golden")
@tolerance_options
@click.option(
    "--worst",
    type=click.IntRange(min=0),
    default=3,
    show_default=True,
    help="Differences to show for each output.",
)
@click.option("--junit", "junit_path", type=PATH, help="Also write JUnit XML to this file.")
@json_option
def check(
    golden: str,
    rtol: float,
    atol: float | None,
    worst: int,
    junit_path: Path | None,
    as_json: bool,
    **options: Any,
) -> int:
    """Replay a golden file, and compare the model's outputs with it."""
    refuse_overwriting(junit_path, options["model"], golden)
    suite_name = str(options["model"])
    try:
        stored = GoldenFile(golden)
        model = _open_model(stored, **options)
        tolerances = checking.find_tolerances(console.with_progress(stored), rtol, atol)
        count, outputs = checking.check(model, console.with_progress(stored), tolerances, worst)
    except Exception as error:
        if junit_path:
            junit.write_error(junit_path, suite_name, str(error))
        raise
    if junit_path:
        junit.write_results(junit_path, suite_name, outputs)
    passed = all(output.passed for output in outputs)
    result = {
        "passed": passed,
        "records": count,
        "outputs": [output.to_json() for output in outputs],
    }
    console.report(result, as_json, lambda _: checking.report_lines(count, outputs))
    return 0 if passed else 1
