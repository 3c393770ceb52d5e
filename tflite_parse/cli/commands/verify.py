"""tflite-parse verify"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import click

from tflite_parse.cli import console
from tflite_parse.cli.exits import BAD_INPUT, describe
from tflite_parse.cli.options import json_option, records_argument
from tflite_parse.errors import printable
from tflite_parse.records.blocks import Piece
from tflite_parse.records.inputs import list_inputs, read_any_format
from tflite_parse.records.paths import File, label
from tflite_parse.records.sifting import check_examples, sound_pieces


class _Findings:
    """Problems are printed as they are found, unless they are kept for JSON."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self.count = 0
        self.kept: list[dict[str, Any]] = []

    def add(self, error: Exception, path: str | None = None) -> None:
        self.count += 1
        if not self._as_json:
            console.write(f"{printable(describe(error))}\n".encode())
            return
        places = {name: getattr(error, name, None) for name in ("record", "offset", "line")}
        problem = getattr(error, "detail", None) or describe(error)
        self.kept.append({"path": getattr(error, "path", path), **places, "problem": problem})


def _read_all(files: Iterable[File], examples: bool, findings: _Findings) -> Iterator[Piece]:
    for file in files:
        pieces = read_any_format([file], on_error=findings.add)
        try:
            yield from sound_pieces(check_examples, pieces, findings.add) if examples else pieces
        except (OSError, ValueError) as error:  # a file that cannot be read at all
            findings.add(error, label(file))


@click.command()
@records_argument
@click.option("--examples", is_flag=True, help="Also check that each record is a tf.Example.")
@json_option
def verify(records: tuple[str, ...], examples: bool, as_json: bool) -> int:
    """List all the damage in record files. The exit code is 2 if there is any."""
    files, findings = list_inputs(records), _Findings(as_json)
    pieces = console.with_progress(_read_all(files, examples, findings))
    sound = sum(len(piece.records) for piece in pieces)
    result = {"files": len(files), "sound_records": sound, "problems": findings.kept}
    summary = f"Files: {len(files)}, sound records: {sound}, problems: {findings.count}"
    console.report(result, as_json, lambda _: [summary])
    return BAD_INPUT if findings.count else 0
