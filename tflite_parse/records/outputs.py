"""A model's outputs as a file with a row for each record: JSON Lines, .npz or Parquet."""

from __future__ import annotations

import itertools
import math
import zipfile
from collections.abc import Iterable, Sequence
from typing import IO, Any, TypeAlias

import numpy as np

from tflite_parse._values import Array
from tflite_parse.parsing.columns import flat_column, import_pyarrow, list_column
from tflite_parse.records.compression import format_suffix
from tflite_parse.records.json_values import dump_line, dump_rows
from tflite_parse.records.parquet import write_parquet

# Counts of records, each with every output's rows for them.
Results: TypeAlias = Iterable[tuple[int, dict[str, Array]]]

# An .npz pads each string to the longest. An output may take this much, and grow this many times.
_PADDED_ALLOWANCE = 2**28
_PADDED_GROWTH = 16


def _json_lines(count: int, rows: dict[str, Array]) -> bytes:
    members = [dump_line(name).replace("%", "%%") + ": %b" for name in rows]
    line = f"{{{', '.join(members)}}}\n".encode()
    records = zip(*map(dump_rows, rows.values()), strict=True) if rows else [()] * count
    return b"".join([line % values for values in records])


def _write_json_lines(file: IO[bytes], _names: Sequence[str], results: Results) -> None:
    for count, rows in results:
        file.write(_json_lines(count, rows))


def _padded_strings(name: str, strings: Array) -> dict[str, Array]:
    lengths = np.fromiter(map(len, strings.flat), np.int64, strings.size)
    size = int(lengths.max(initial=0)) * strings.size
    if size > _PADDED_ALLOWANCE + _PADDED_GROWTH * int(lengths.sum()):
        raise ValueError(
            f"an .npz would pad the strings of {name!r} to {size:,} bytes, which is past the "
            "limit; write JSON Lines or Parquet instead"
        )
    return {name: strings.astype(bytes), f"{name}/lengths": lengths.reshape(strings.shape)}


def _npz_arrays(name: str, pieces: list[Array]) -> dict[str, Array]:
    arrays = {}
    if len({piece.shape[1:] for piece in pieces}) > 1:
        shapes = [piece.shape[1:] for piece in pieces for _ in range(len(piece))]
        arrays[f"{name}/shapes"] = np.array(shapes, np.int64)
        pieces = [piece.ravel() for piece in pieces]
    values: Array = np.concatenate(pieces) if pieces else np.empty(0)
    # An array of objects would need pickle to load.
    return (_padded_strings(name, values) if values.dtype == object else {name: values}) | arrays


def _write_npz(file: IO[bytes], names: Sequence[str], results: Results) -> None:
    pieces: dict[str, list[Array]] = {name: [] for name in names}
    for _, rows in results:
        for name, output in rows.items():
            pieces[name].append(output)
    members = [item for name in names for item in _npz_arrays(name, pieces[name]).items()]
    if len(dict(members)) < len(members):
        raise ValueError("the names of two outputs collide in an .npz; write JSON Lines instead")
    # np.savez would take outputs named "file" or "allow_pickle" for its own arguments.
    with zipfile.ZipFile(file, "w") as archive:
        for name, values in members:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, values, allow_pickle=False)


def _column(rows: Array) -> Any:
    """A row's dimensions are lists of any length, as a later batch may have other sizes."""
    if rows.dtype.kind == "c":
        rows = np.stack([rows.real, rows.imag], -1)
    column = flat_column(rows)
    for depth in range(rows.ndim - 1, 0, -1):
        splits = np.arange(math.prod(rows.shape[:depth]) + 1, dtype=np.int64) * rows.shape[depth]
        column = list_column(splits, column)
    return column


def _write_parquet(file: IO[bytes], names: Sequence[str], results: Results) -> None:
    pa = import_pyarrow()
    batches = (
        pa.record_batch([_column(rows[n]) for n in names], list(names)) for _, rows in results
    )
    first = next(batches, None)
    if first is None:
        write_parquet(file, pa.schema([(name, pa.null()) for name in names]), [])
    else:
        write_parquet(file, first.schema, itertools.chain([first], batches))


_WRITERS = {".npz": _write_npz, ".parquet": _write_parquet}


def write_outputs(file: IO[bytes], path: str, names: Sequence[str], results: Results) -> None:
    """Writes the form that the file's `path` promises."""
    _WRITERS.get(format_suffix(path), _write_json_lines)(file, names, results)
