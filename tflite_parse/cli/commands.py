"""The subcommands: their arguments, and which part of the harness each one calls."""

from __future__ import annotations

import contextlib
import math
import os
import pkgutil
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from tflite_parse.cli import console, reports
from tflite_parse.conversion.saved_model import SavedModel
from tflite_parse.errors import SpecError
from tflite_parse.graph.model_builder import build_model
from tflite_parse.graph.model_file import ModelFile, is_model
from tflite_parse.harness import checking, inspection, running
from tflite_parse.harness.benchmark import benchmark
from tflite_parse.harness.golden import GoldenBatch, GoldenFile, write_golden
from tflite_parse.harness.json_specs import read_spec_file
from tflite_parse.parsing.inference import infer_from_survey
from tflite_parse.records.atomic import replacing
from tflite_parse.records.blocks import RecordBatch
from tflite_parse.records.inputs import read_inputs
from tflite_parse.records.json_examples import JsonEncoder, record_to_json
from tflite_parse.records.json_values import dump_line
from tflite_parse.runtime.model import Model
from tflite_parse.runtime.resolver import OpResolver

_SCAN_BATCH_SIZE = 256
_PATH = click.Path(path_type=Path)
_COUNT = click.IntRange(min=1)


def _finite(_context: click.Context, _option: click.Parameter, value: float) -> float:
    if not 0 <= value < math.inf:
        raise click.BadParameter("it must be a finite number that is not negative")
    return value


def _import_resolver(
    _context: click.Context, _option: click.Parameter, name: str | None
) -> OpResolver:
    if name is None:
        return OpResolver()
    sys.path.append(os.getcwd())
    try:
        resolver = pkgutil.resolve_name(name)
    except (AttributeError, ImportError, ValueError) as error:
        raise click.BadParameter(str(error)) from None
    if not isinstance(resolver, OpResolver):
        raise click.BadParameter(f"{name!r} is not an OpResolver")
    return resolver


_records = click.argument("records", nargs=-1, required=True)
_json = click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
_limit = click.option("--limit", type=_COUNT, help="Read only this many records.")
_resolver = click.option(
    "--resolver",
    metavar="MODULE:NAME",
    callback=_import_resolver,
    help="An OpResolver with more ops.",
)


def _batch_size(default: int) -> Callable[[Any], Any]:
    return click.option("--batch-size", type=_COUNT, default=default, show_default=True)


def _model_options(command: Any) -> Any:
    """These reach a command as the arguments of Model."""
    signature = click.option("--signature", help="Needed if several exist and none is the default.")
    threads = click.option("--threads", "num_threads", type=_COUNT, help="For the interpreter.")
    return click.argument("model", type=_PATH)(signature(threads(_resolver(command))))


def _model_inputs(
    model: Model, paths: Sequence[str], batch_size: int, limit: int | None
) -> Iterator[RecordBatch]:
    encode = JsonEncoder(running.model_specs(model))
    try:
        yield from console.with_progress(read_inputs(paths, batch_size, limit, encode))
    finally:
        if encode.unused_keys:
            console.note(f"Note: the model does not read {sorted(encode.unused_keys)!r:.300}")


def _scan(paths: Sequence[str], limit: int | None) -> Iterator[RecordBatch]:
    return console.with_progress(read_inputs(paths, _SCAN_BATCH_SIZE, limit))


def _refuse_overwriting(output: Path | None, *inputs: str | Path) -> None:
    for path in inputs:
        with contextlib.suppress(OSError):
            if output and output.is_file() and output.samefile(path):
                raise click.UsageError(f"the output {str(output)!r} is also an input")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="tflite-parse")
@click.option("--verbose", is_flag=True, help="Show the runtime's own log.")
def cli(verbose: bool) -> None:
    """Look at tf.Example records, and run, check and time .tflite models on them.

    RECORDS are TFRecord files (plain, gzip or zlib), globs, name@N shard sets, JSON Lines files,
    or - for standard input. The exit code is 1 if a check fails, and 2 for bad input.
    """
    if not verbose:
        console.silence_native_logs()


@cli.command()
@click.argument("paths", metavar="MODEL | RECORDS...", nargs=-1, required=True)
@_limit
@_resolver
@_json
def inspect(paths: tuple[str, ...], limit: int | None, resolver: OpResolver, as_json: bool) -> None:
    """Describe a model's signatures, features and ops, or the features of records."""
    head = b""
    if len(paths) == 1 and os.path.isfile(paths[0]):
        with open(paths[0], "rb") as file:
            head = file.read(8)
    if is_model(head):
        model = inspection.describe_model(ModelFile(paths[0]), resolver)
        console.report(model, as_json, reports.model_lines)
    else:
        console.report(
            inspection.describe_records(_scan(paths, limit)), as_json, reports.records_lines
        )


@cli.command()
@_records
@_limit
def cat(records: tuple[str, ...], limit: int | None) -> None:
    """Print records as JSON Lines, which the other commands read back without loss."""
    for batch in _scan(records, limit):
        lines = []
        try:
            for row, serialized in enumerate(batch.records):
                with batch.locating(row):
                    lines.append(dump_line(record_to_json(serialized)) + "\n")
        finally:
            console.write("".join(lines).encode())


@cli.command()
@_model_options
@_records
@click.option("-o", "--output", type=_PATH, help="An .npz, or a file for the JSON Lines.")
@_batch_size(256)
@_limit
def run(
    records: tuple[str, ...],
    output: Path | None,
    batch_size: int,
    limit: int | None,
    **options: Any,
) -> None:
    """Run a model, and print a line of JSON for each record."""
    _refuse_overwriting(output, options["model"], *records)
    model = Model(**options)
    results = running.run_by_record(model, _model_inputs(model, records, batch_size, limit))
    if output is None:
        for count, rows in results:
            console.write(running.json_lines(count, rows))
    elif output.suffix.lower() == ".npz":
        running.write_npz(output, model.output_names, (rows for _, rows in results))
    else:
        with replacing(output) as file:
            file.writelines(running.json_lines(count, rows) for count, rows in results)


@cli.command()
@_model_options
@_records
@click.option("-o", "--output", type=_PATH, required=True, help="The golden file to write.")
@_batch_size(32)
@_limit
def record(
    records: tuple[str, ...], output: Path, batch_size: int, limit: int | None, **options: Any
) -> None:
    """Store a model's outputs as a golden file. MODEL is a .tflite, or a SavedModel folder."""
    path = options["model"]
    _refuse_overwriting(output, path, *records)
    model: Model | SavedModel
    if path.is_dir():
        model = SavedModel(path, options["signature"])
        batches = console.with_progress(read_inputs(records, batch_size, limit))
    else:
        model = Model(**options)
        batches = _model_inputs(model, records, batch_size, limit)

    def run_batch(batch: RecordBatch) -> GoldenBatch:
        with batch.locating():
            return GoldenBatch(batch.records.to_list(), model(batch.records))

    count = write_golden(output, path.resolve().name, model.signature, map(run_batch, batches))
    console.note(f"Stored the outputs for {count} records in {output}")


@cli.command()
@_model_options
@click.argument("golden", type=_PATH)
@click.option(
    "--rtol", default=1e-4, show_default=True, callback=_finite, help="Relative tolerance."
)
@click.option(
    "--atol", default=1e-5, show_default=True, callback=_finite, help="Absolute tolerance."
)
@click.option(
    "--worst",
    type=click.IntRange(min=0),
    default=3,
    show_default=True,
    help="Differences to show for each output.",
)
@click.option("--junit", type=_PATH, help="Also write JUnit XML to this file.")
@_json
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
    _refuse_overwriting(junit, options["model"], golden)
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
    console.report(result, as_json, lambda _: reports.check_lines(count, outputs))
    return 0 if passed else 1


@cli.command()
@_model_options
@_records
@_batch_size(1)
@click.option(
    "--limit", type=_COUNT, help="Records to hold and cycle through. [default: 1024, or one batch]"
)
@click.option("--seconds", default=3.0, show_default=True, callback=_finite)
@_json
def bench(
    records: tuple[str, ...],
    batch_size: int,
    limit: int | None,
    seconds: float,
    as_json: bool,
    **options: Any,
) -> None:
    """Measure a model's latency, throughput and memory, and the time in each of our kernels."""
    model = Model(**options)
    batches = list(_model_inputs(model, records, batch_size, limit or max(1024, batch_size)))
    if len(batches) > 1 and len(batches[-1].records) < batch_size:
        batches.pop()  # a change of size would time the runtime's reallocation
    if not as_json:
        console.note(f"Timing for {seconds:g} s")
    console.report(benchmark(model, batches, seconds), as_json, reports.bench_lines)


@cli.command()
@click.argument("records", nargs=-1)
@click.option("--spec", type=_PATH, help="A JSON spec, in place of RECORDS.")
@click.option("-o", "--output", type=_PATH, required=True, help="The .tflite to write.")
@_limit
def build(records: tuple[str, ...], spec: Path | None, output: Path, limit: int | None) -> None:
    """Write a .tflite that only parses, for a spec or for the features that RECORDS have."""
    if bool(records) == bool(spec):
        raise click.UsageError("give either RECORDS or --spec")
    _refuse_overwriting(output, *([spec] if spec else records))
    if spec:
        features, lists = read_spec_file(spec)
    else:
        features, lists = infer_from_survey(inspection.survey_batches(_scan(records, limit)))
    try:
        content = build_model(features, lists or None)
    except SpecError as error:
        raise SpecError(f"{spec or ', '.join(records)}: {error}") from None
    with replacing(output) as file:
        file.write(content)
    console.note(f"Wrote {output}, which parses {len(features) + len(lists)} features")
