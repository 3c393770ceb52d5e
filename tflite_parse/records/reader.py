"""Streaming records, or parsed batches of them, from TFRecord files."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tflite_parse.parsing.parser import Parser, Strings
from tflite_parse.parsing.specs import Features
from tflite_parse.records.blocks import RecordBatch, batch_pieces, read_pieces
from tflite_parse.records.sources import Shard, Sources, list_shares


def read_records(
    paths: Sources, *, shard: Shard | None = None, verify: bool = True
) -> Iterator[bytes]:
    """Yields the records of plain, gzip or zlib TFRecord files.

    `paths` is a path, a glob, a `name@N` shard set, a binary file object or a list of those.
    Between them, the shards `(0, count)` to `(count - 1, count)` yield each record once.
    `verify=False` skips the checksums of records, though not those of their lengths.
    """
    pieces = read_pieces(list_shares(paths, shard), verify)
    return (record for piece in pieces for record in piece.records.to_list())


def _apply(function: Callable[[Any], Any], batches: Iterable[RecordBatch]) -> Iterator[Any]:
    for batch in batches:
        with batch.locating():
            result = function(batch.records)
        yield result


def read_batches(
    paths: Sources,
    features: Features | Callable[[Any], Any],
    batch_size: int,
    *,
    shard: Shard | None = None,
    drop_remainder: bool = False,
    verify: bool = True,
    num_threads: int | None = None,
    strings: Strings = "bytes",
) -> Iterator[Any]:
    """Yields parsed batches, which run on from one file to the next. See read_records and Parser.

    In place of `features` it takes a Parser, a SequenceParser or a Model, and yields its results.
    """
    if operator.index(batch_size) < 1:
        raise ValueError(f"batch_size must be at least 1, not {batch_size}")
    if not callable(features):
        features = Parser(features, num_threads, strings=strings)
    elif num_threads is not None or strings != "bytes":
        raise TypeError("give num_threads and strings to the Parser or Model itself")
    batches = batch_pieces(read_pieces(list_shares(paths, shard), verify), batch_size)
    if drop_remainder:
        batches = (batch for batch in batches if len(batch.records) == batch_size)
    return _apply(features, batches)
