"""Ray Data: reading and parsing TFRecords in parallel, and running a Model on them.

This module needs the `ray` extra.
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tflite_parse._extras import import_extra
from tflite_parse.graph.model_file import ModelSource
from tflite_parse.parsing.parser import Parser
from tflite_parse.parsing.specs import Features
from tflite_parse.records import remote
from tflite_parse.records.blocks import RecordBatch, batch_by_bytes, raise_error
from tflite_parse.records.paths import is_sidecar, list_files, shard_names
from tflite_parse.records.streams import Stream, read_head
from tflite_parse.records.tfrecord import TFRecordSource
from tflite_parse.runtime.by_record import check_runs_by_record, rows_by_record
from tflite_parse.runtime.model import Model

_data = import_extra("ray.data", "ray", "tflite_parse.ray")
_pyarrow = import_extra("pyarrow", "ray", "tflite_parse.ray")

RECORD_COLUMN = "record"
_BLOCK_BYTES = 16 * 1024 * 1024


def _no_sidecars(given: list[str], other_filter: Any) -> Callable[[list[str]], list[str]]:
    named = set(map(posixpath.basename, given))

    def keep(paths: list[str]) -> list[str]:
        names = map(posixpath.basename, paths)
        kept = [p for p, n in zip(paths, names, strict=True) if n in named or not is_sidecar(n)]
        return other_filter(kept) if other_filter else kept

    return keep


class ExampleDatasource(_data.datasource.FileBasedDatasource):  # type: ignore[misc, name-defined]
    """TFRecord files as a table with a column for each feature, or else one of whole records.

    Further arguments, such as `filesystem`, are those of Ray's own file readers.
    """

    def __init__(self, paths: Any, features: Features | None = None, **arguments: Any) -> None:
        each = paths if isinstance(paths, list | tuple) else [paths]
        names = list(map(str, each))
        if "filesystem" in arguments or any(map(remote.is_url, names)):
            # Ray reaches these by its own means, and lists folders, but knows no shard sets.
            names = [shard for name in names for shard in list(shard_names(name)) or [name]]
            arguments["partition_filter"] = _no_sidecars(names, arguments.get("partition_filter"))
        else:
            names = list(map(str, list_files(names)))
        super().__init__(names, **arguments)
        self._parser = None if features is None else Parser(features, 1, strings="arrow")

    def _open_input_source(self, filesystem: Any, path: str, **_: Any) -> Any:
        # The content tells the compression, as the suffix may mislead.
        return filesystem.open_input_stream(path, compression=None, buffer_size=remote.BLOCK_BYTES)

    def _read_stream(self, f: Any, path: str) -> Iterator[Any]:
        source = TFRecordSource(Stream(f, read_head(f), path))
        for batch in batch_by_bytes(source.pieces(raise_error), _BLOCK_BYTES):
            with batch.locating():
                yield self._to_table(batch)

    def _to_table(self, batch: RecordBatch) -> Any:
        if self._parser:
            return _pyarrow.table(self._parser(batch.records))
        records = _pyarrow.array(batch.records.to_list(), _pyarrow.large_binary())
        return _pyarrow.table({RECORD_COLUMN: records})


def read_examples(paths: Any, features: Features | None = None, **read_arguments: Any) -> Any:
    """A Dataset of an ExampleDatasource. Further arguments go to ray.data.read_datasource."""
    return _data.read_datasource(ExampleDatasource(paths, features), **read_arguments)


class ModelStage:
    """A class for `map_batches` that runs a model on a column of records, and gives its outputs.

    A Model travels to the workers with its file's bytes; a path must exist on each of them. `keep`
    names further columns to pass through.
    """

    def __init__(
        self, model: Model | ModelSource, column: str = RECORD_COLUMN, keep: Sequence[str] = ()
    ) -> None:
        self._model = model if isinstance(model, Model) else Model(model)
        check_runs_by_record(self._model)
        self._column, self._keep = column, keep

    def __call__(self, batch: Any) -> dict[str, Any]:
        outputs = rows_by_record(self._model, batch[self._column])
        return {name: np.asarray(batch[name]) for name in self._keep} | outputs
