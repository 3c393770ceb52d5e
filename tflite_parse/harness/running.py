"""A model's outputs, record by record."""

from __future__ import annotations

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from tflite_parse._native.plans import Spec
from tflite_parse._values import Array
from tflite_parse.records.atomic import replacing
from tflite_parse.records.blocks import RecordBatch
from tflite_parse.records.json_values import dump_line, dump_rows
from tflite_parse.runtime.model import Model

# Each output, with one row a record.
Rows = dict[str, Array]


def model_specs(model: Model) -> list[Spec] | None:
    """What the model's signature parses, or None where the file cannot tell."""
    file = model.file
    subgraph = file.signature(model.signature).subgraph
    elsewhere = len(file.signatures) == 1  # in the body of a loop, for instance
    specs = []
    for index, graph in enumerate(file.subgraphs):
        for node in graph.nodes:
            if node.is_parsing and (index == subgraph or elsewhere):
                features = file.node_features(index, node)
                if features is None:
                    return None
                specs += [feature.spec for feature in features]
    return specs or None


def _outputs_with_rows(model: Model, batch: RecordBatch) -> set[str]:
    """The outputs whose first dimension follows the batch, unlike a sparse tensor's parts."""
    names, records = set(model.output_names), batch.records.cut(slice(8)).to_list()
    with batch.locating():
        model(records)  # so that an error names the right record
    for probe in (*([record] for record in records), records[:1] * 3):
        outputs = model(probe)
        names = {name for name in names if outputs[name].shape[:1] == (len(probe),)}
    return names


def run_by_record(model: Model, batches: Iterable[RecordBatch]) -> Iterator[tuple[int, Rows]]:
    """Yields counts of records, and their rows.

    If any output has no row for each record, records run one at a time, and a record's row is the
    whole of that output.
    """
    with_rows = None
    for batch in batches:
        if with_rows is None:
            with_rows = _outputs_with_rows(model, batch)
        count = len(batch.records)
        if len(with_rows) == len(model.output_names):
            with batch.locating():
                outputs = model(batch.records)
            if all(output.shape[:1] == (count,) for output in outputs.values()):
                yield count, outputs
                continue
        for row, record in enumerate(batch.records):
            with batch.locating(row):
                outputs = model([record])
            yield (
                1,
                {
                    name: output if name in with_rows and len(output) == 1 else output[np.newaxis]
                    for name, output in outputs.items()
                },
            )


def json_lines(count: int, rows: Rows) -> bytes:
    members = [dump_line(name).replace("%", "%%") + ": %b" for name in rows]
    line = f"{{{', '.join(members)}}}\n".encode()
    records = zip(*map(dump_rows, rows.values()), strict=True) if rows else [()] * count
    return b"".join([line % values for values in records])


def _npz_arrays(name: str, pieces: list[Array]) -> dict[str, Array]:
    arrays = {}
    if len({piece.shape[1:] for piece in pieces}) > 1:
        shapes = [piece.shape[1:] for piece in pieces for _ in range(len(piece))]
        arrays[f"{name}/shapes"] = np.array(shapes, np.int64)
        pieces = [piece.ravel() for piece in pieces]
    values: Array = np.concatenate(pieces) if pieces else np.empty(0)
    if values.dtype == object:  # which would need pickle to load
        lengths = np.fromiter(map(len, values.flat), np.int64, values.size)
        arrays[f"{name}/lengths"] = lengths.reshape(values.shape)
        values = values.astype(bytes)
    return {name: values, **arrays}


def write_npz(path: Path, names: list[str], results: Iterable[Rows]) -> None:
    pieces: dict[str, list[Array]] = {name: [] for name in names}
    for rows in results:
        for name, output in rows.items():
            pieces[name].append(output)
    members = [item for name in names for item in _npz_arrays(name, pieces[name]).items()]
    if len(dict(members)) < len(members):
        raise ValueError("the names of two outputs collide in an .npz; write JSON Lines instead")
    # np.savez would take outputs named "file" or "allow_pickle" for its own arguments.
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, values in members:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, values, allow_pickle=False)
