"""tflite-parse convert"""

from __future__ import annotations

import contextlib
import os
from pathlib import Path
from typing import Any

import click

from tflite_parse.cli import console
from tflite_parse.cli.files import open_output, output_option, refuse_overwriting, spec_inputs
from tflite_parse.cli.options import COUNT, PATH, json_option, resolver_option
from tflite_parse.cli.tolerances import tolerance_options
from tflite_parse.conversion import report
from tflite_parse.conversion.folder import saved_model_root
from tflite_parse.conversion.pipeline import (
    MOST_RECORDS,
    QUANTIZATIONS,
    Conversion,
    Converter,
    Options,
    OutputsDifferError,
)
from tflite_parse.errors import ModelError
from tflite_parse.harness.golden import write_golden


def _check_outputs(saved_model: Path, outputs: list[str], records: tuple[str, ...]) -> None:
    """Before the slow work, so that a slip costs no time."""
    if len(set(map(os.path.realpath, outputs))) < len(outputs):
        raise click.UsageError("--golden and --output name the same file")
    root = saved_model_root(saved_model)
    own_files = [*root.glob("*.pb*"), *root.glob("variables/*"), *root.glob("assets/**/*")]
    for output in outputs:
        refuse_overwriting(output, *own_files, *records)


def _run(converter: Converter, paths: tuple[str, ...], limit: int) -> Conversion:
    if not paths:
        return converter.run(None)
    batches = list(spec_inputs(converter.main.specs, paths, batch_size=limit, limit=limit))
    if not batches:
        return converter.run([])
    with batches[0].locating():
        return converter.run(batches[0].records.to_list())


@click.command()
@click.argument("saved_model", type=PATH)
@output_option("The .tflite to write.", required=True)
@click.option(
    "--signature",
    "signatures",
    multiple=True,
    help="One to convert; may be repeated.  [default: those that take records]",
)
@click.option(
    "--records",
    metavar="RECORDS",
    multiple=True,
    help="Records to prove the result on; may be repeated.  [default: made-up ones]",
)
@click.option(
    "--limit", type=COUNT, default=MOST_RECORDS, show_default=True, help="Records to read."
)
@click.option("--golden", metavar="PATH", help="Also write the proof as a golden file for `check`.")
@click.option("--quantize", type=click.Choice(QUANTIZATIONS), help="int8 needs --records.")
@click.option("--optimize/--no-optimize", default=True, help="Fuse the feature graph.")
@tolerance_options
@resolver_option
@json_option
@click.option("--verbose", is_flag=True, help="If it fails, show TensorFlow's whole report.")
def convert(
    saved_model: Path,
    output: str,
    records: tuple[str, ...],
    limit: int,
    golden: str | None,
    as_json: bool,
    verbose: bool,
    **chosen: Any,
) -> int:
    """Convert a SavedModel to a .tflite, and prove that it gives TensorFlow's answers."""
    options = Options(**chosen, progress=lambda step: console.note(f"{step}..."))
    options.check(has_records=bool(records))
    outputs = [output, *filter(None, [golden])]
    _check_outputs(saved_model, outputs, records)
    try:
        with contextlib.ExitStack() as stack:
            files = [stack.enter_context(open_output(each)) for each in outputs]
            conversion = _run(Converter(saved_model, options), records, limit)
            files[0].write(conversion.file.content)
            if golden:
                key = conversion.proofs[0].model.signature
                write_golden(files[1], saved_model.resolve().name, key, conversion.golden_batches())
    except OutputsDifferError as error:
        for line in (*str(error).splitlines(), "Nothing was written."):
            console.note(line)
        return 1
    except ModelError as error:
        verbose |= click.get_current_context().find_root().params["verbose"]
        if verbose and error.__cause__:
            for line in str(error.__cause__).splitlines():
                console.note(line)
        raise
    described = report.describe(conversion)
    if "-" in outputs:
        for line in report.lines(described):
            console.note(line)
    else:
        console.report(described, as_json, report.lines)
    return 0
