"""Streaming records, or parsed batches of them, from TFRecord files."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, TypeVar, overload

from tflite_parse._native.frames import RecordBlock
from tflite_parse.errors import ParseError
from tflite_parse.parsing.arrow import ArrowBatch
from tflite_parse.parsing.parser import Parser, Strings
from tflite_parse.parsing.specs import Features
from tflite_parse.records.blocks import Damage, OnError, Piece, PieceQueue, RecordBatch, raise_error
from tflite_parse.records.paths import Paths, Shard, Share, label, list_shares, open_file
from tflite_parse.records.sifting import sift
from tflite_parse.records.streams import Stream, read_head
from tflite_parse.records.tfrecord import TFRecordSource

_Result = TypeVar("_Result")


def _take_turns(source: TFRecordSource, share: Share, on_error: OnError) -> Iterator[Piece]:
    def on_own_error(error: Damage) -> None:
        if on_error is raise_error or (error.record or 0) % share.step == share.first:
            on_error(error)

    for piece in source.pieces(on_own_error):
        own = piece.cut(slice((share.first - piece.numbers.start) % share.step, None, share.step))
        # A copy, or a batch would keep the other shards' records in memory too.
        yield own._replace(records=RecordBlock.of(own.records.to_list()))


def read_pieces(
    shares: Iterable[Share], verify: bool = True, on_error: OnError | None = None
) -> Iterator[Piece]:
    report = raise_error if on_error is None else on_error
    for share in shares:
        with open_file(share.file) as file:
            source = TFRecordSource(Stream(file, read_head(file), label(share.file)), verify)
            yield from (
                _take_turns(source, share, report) if share.step > 1 else source.pieces(report)
            )


def _check_callable(on_error: object) -> None:
    if on_error is not None and not callable(on_error):
        raise TypeError(f"on_error must be a function that takes each error, not {on_error!r}")


def read_records(
    paths: Paths,
    *,
    shard: Shard | None = None,
    verify: bool = True,
    on_error: OnError | None = None,
) -> Iterator[bytes]:
    """Yields the records of plain, gzip or zlib TFRecord files.

    `paths` is a path or URL, a folder, a glob, a `name@N` shard set, a binary file object or a list
    of those. Between them, the shards `(0, count)` to `(count - 1, count)` yield each record once.
    `verify=False` skips the checksums of records, though not those of their lengths. With
    `on_error`, the error for each damaged record is passed to it, and reading goes on.
    """
    _check_callable(on_error)
    pieces = read_pieces(list_shares(paths, shard), verify, on_error)
    return (record for piece in pieces for record in piece.records.to_list())


def _parse_batches(
    parse: Callable[[Any], _Result],
    queue: PieceQueue,
    sizes: range,
    on_error: OnError | None,
) -> Iterator[_Result]:
    """`sizes` are those that a batch may have. Records that fail make way for the next ones."""
    while pieces := queue.take(sizes[-1]):
        if len((batch := RecordBatch(pieces)).records) not in sizes:
            continue
        try:
            with batch.locating():
                result = parse(batch.records)
        except ParseError as error:
            if on_error is None or error.record is None:
                raise
            batch = sift(parse, pieces, queue, sizes[-1], on_error)
            if len(batch.records) not in sizes:
                continue
            with batch.locating():
                result = parse(batch.records)
        yield result


@overload
def read_batches(
    paths: Paths,
    features: Features,
    batch_size: int,
    *,
    shard: Shard | None = None,
    drop_remainder: bool = False,
    verify: bool = True,
    on_error: OnError | None = None,
    num_threads: int | None = None,
    strings: Literal["bytes"] = "bytes",
) -> Iterator[dict[str, Any]]: ...
@overload
def read_batches(
    paths: Paths,
    features: Features,
    batch_size: int,
    *,
    shard: Shard | None = None,
    drop_remainder: bool = False,
    verify: bool = True,
    on_error: OnError | None = None,
    num_threads: int | None = None,
    strings: Literal["arrow"],
) -> Iterator[ArrowBatch]: ...
@overload
def read_batches(
    paths: Paths,
    features: Callable[[Any], _Result],
    batch_size: int,
    *,
    shard: Shard | None = None,
    drop_remainder: bool = False,
    verify: bool = True,
    on_error: OnError | None = None,
) -> Iterator[_Result]: ...
def read_batches(
    paths: Paths,
    features: Features | Callable[[Any], Any],
    batch_size: int,
    *,
    shard: Shard | None = None,
    drop_remainder: bool = False,
    verify: bool = True,
    on_error: OnError | None = None,
    num_threads: int | None = None,
    strings: Strings = "bytes",
) -> Iterator[Any]:
    """Yields parsed batches, which run on from one file to the next. See read_records and Parser.

    In place of `features` it takes a Parser, a SequenceParser or a Model, and yields its results.
    `on_error` also gets the ParseError of each record that does not parse, which is left out.
    """
    if operator.index(batch_size) < 1:
        raise ValueError(f"batch_size must be at least 1, not {batch_size}")
    _check_callable(on_error)
    if not callable(features):
        features = Parser(features, num_threads, strings=strings)
    elif num_threads is not None or strings != "bytes":
        raise TypeError("give num_threads and strings to the Parser or Model itself")
    queue = PieceQueue(read_pieces(list_shares(paths, shard), verify, on_error))
    sizes = range(batch_size if drop_remainder else 1, batch_size + 1)
    return _parse_batches(features, queue, sizes, on_error)
