"""A model's outputs as a file with a row for each record: JSON Lines, .npz or Parquet."""

from __future__ import annotations

import collections
import itertools
import zipfile
from collections.abc import Iterable, Sequence
from typing import IO, Any, TypeAlias

import numpy as np

from tflite_parse._values import Array
from tflite_parse.parsing.columns import flat_column, import_pyarrow, list_column
from tflite_parse.records.compression import format_suffix
from tflite_parse.records.json_values import dump_line, dump_rows
from tflite_parse.records.parquet import write_parquet

# Each output's rows, one a record. They come in several arrays only if their shapes differ.
RowPieces: TypeAlias = dict[str, list[Array]]
# Counts of records, each with their rows.
Results: TypeAlias = Iterable[tuple[int, RowPieces]]

# An .npz pads each string to the longest. An output may take this much, and grow this many times.
_PADDED_ALLOWANCE = 2**28
_PADDED_GROWTH = 16


def _dump_pieces(pieces: list[Array]) -> list[bytes]:
    """Those of one shape are converted together, as each conversion has a high fixed cost."""
    if len(pieces) == 1:
        return dump_rows(pieces[0])
    groups = collections.defaultdict(list)
    for piece in pieces:
        groups[piece.shape].append(piece)
    dumped = {shape: iter(dump_rows(np.concatenate(group))) for shape, group in groups.items()}
    return [next(dumped[piece.shape]) for piece in pieces for _ in range(len(piece))]


def _row_shapes(pieces: list[Array]) -> Array:
    shapes = np.array([piece.shape for piece in pieces], np.int64)
    return shapes[:, 1:].repeat(shapes[:, 0], axis=0)


def _json_lines(count: int, rows: RowPieces) -> bytes:
    members = [dump_line(name).replace("%", "%%") + ": %b" for name in rows]
    line = f"{{{', '.join(members)}}}\n".encode()
    records = zip(*map(_dump_pieces, rows.values()), strict=True) if rows else [()] * count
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
        arrays[f"{name}/shapes"] = _row_shapes(pieces)
        pieces = [piece.ravel() for piece in pieces]
    values: Array = np.concatenate(pieces) if pieces else np.empty(0)
    # An array of objects would need pickle to load.
    return (_padded_strings(name, values) if values.dtype == object else {name: values}) | arrays


def _write_npz(file: IO[bytes], names: Sequence[str], results: Results) -> None:
    pieces: RowPieces = {name: [] for name in names}
    for _, rows in results:
        for name, more in rows.items():
            pieces[name] += more
    members = [item for name in names for item in _npz_arrays(name, pieces[name]).items()]
    if len(dict(members)) < len(members):
        raise ValueError("the names of two outputs collide in an .npz; write JSON Lines instead")
    # np.savez would take outputs named "file" or "allow_pickle" for its own arguments.
    with zipfile.ZipFile(file, "w") as archive:
        for name, values in members:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, values, allow_pickle=False)


def _column(pieces: list[Array]) -> Any:
    """A row's dimensions are lists of any length, as a later batch may have other sizes."""
    if pieces[0].dtype.kind == "c":
        pieces = [np.stack([piece.real, piece.imag], -1) for piece in pieces]
    column, shapes = flat_column(np.concatenate(pieces, axis=None)), _row_shapes(pieces)
    for axis in reversed(range(shapes.shape[1])):
        lengths = shapes[:, axis].repeat(shapes[:, :axis].prod(axis=1))
        column = list_column(np.append(np.int64(0), lengths.cumsum()), column)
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
