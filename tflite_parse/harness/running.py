"""A model's outputs, record by record."""

from __future__ import annotations

from collections.abc import Iterable

from tflite_parse.errors import ModelError, ParseError
from tflite_parse.graph.reach import reached_nodes
from tflite_parse.parsing.plans import Spec
from tflite_parse.records.blocks import RecordBatch
from tflite_parse.records.outputs import Results
from tflite_parse.runtime.by_record import run_by_record
from tflite_parse.runtime.model import Model


def model_specs(model: Model) -> list[Spec] | None:
    """What the model's signature parses, or None where the file cannot tell."""
    file = model.file
    specs = []
    for subgraph, node in reached_nodes(file, file.signature(model.signature).subgraph):
        if node.is_parsing:
            features = file.node_features(subgraph, node)
            if features is None:
                return None
            specs += [feature.spec for feature in features]
    return specs or None


def run_batches(model: Model, batches: Iterable[RecordBatch]) -> Results:
    """Yields counts of records, and their rows. An error names the file and the record."""
    for batch in batches:
        done = 0
        with batch.locating():
            try:
                for count, rows in run_by_record(model, batch.records):
                    yield count, rows
                    done += count
            except ModelError as error:
                raise ParseError(str(error), done) from error
