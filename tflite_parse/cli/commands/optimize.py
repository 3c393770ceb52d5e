"""tflite-parse optimize"""

from __future__ import annotations

from pathlib import Path

import click

from tflite_parse.cli import console
from tflite_parse.cli.files import open_output, output_option
from tflite_parse.cli.options import PATH
from tflite_parse.graph import optimizer
from tflite_parse.graph.model_file import ModelFile


def _node_count(file: ModelFile) -> int:
    return sum(len(subgraph.nodes) for subgraph in file.subgraphs)


@click.command()
@click.argument("model", type=PATH)
@output_option("The .tflite to write.", required=True)
def optimize(model: Path, output: str) -> None:
    """Fuse a model's feature columns into one op, for devices and other interpreters."""
    with open_output(output, model) as target:
        file = ModelFile(model)
        content = optimizer.optimize(file)
        target.write(content)
    report = optimizer.fusion_report(file)
    fused = sum(feature.stopped_at is None for feature in report)
    console.note(
        f"Wrote {output}: {fused} of {len(report)} features are fused, and "
        f"{_node_count(file)} nodes became {_node_count(ModelFile(content))}"
    )
    if fused < len(report):
        console.note(f"`tflite-parse inspect {model}` shows what stopped the others")
