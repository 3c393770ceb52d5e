"""Shuffled batches from cached files, beside reading in order and beside the tfrecord package."""

import collections
import tempfile
from pathlib import Path

import numpy as np
import workloads
from timing import assert_same, race

import tflite_parse as tp

BATCH_SIZE, BATCHES, SHARDS = 256, 32, 8


def _datasets():
    """Each workload's name, files, parser and source, and an order in which to read it."""
    for kind in workloads.MAIN:
        workload = workloads.make(kind, 1024)
        records = workload.records * (BATCH_SIZE * BATCHES // 1024)
        with tempfile.TemporaryDirectory() as folder:
            tp.write_records(Path(folder, f"data@{SHARDS}"), records)
            source, parser = tp.RecordSource(folder), tp.Parser(workload.features(tp), 1)
            order = np.random.default_rng(0).permutation(len(source)).reshape(BATCHES, -1).tolist()
            assert_same(
                parser(source.__getitems__(order[0])), parser([records[n] for n in order[0]])
            )
            yield kind, folder, parser, source, order


def _epoch(parser, source, order):
    for numbers in order:
        parser(source.__getitems__(numbers))


def beside_reading_in_order():
    for kind, folder, parser, source, order in _datasets():
        times = race(
            rounds=5,
            ours=lambda: _epoch(parser, source, order),
            theirs=lambda: collections.deque(tp.read_batches(folder, parser, BATCH_SIZE), 0),
        )
        yield kind.__name__, times["ours"] / BATCHES, times["theirs"] / BATCHES


def beside_the_tfrecord_package():
    """It has no random access, so it is timed reading in order, and it makes no batches."""
    from tfrecord.reader import tfrecord_loader

    for kind, folder, parser, source, order in _datasets():
        first = str(min(Path(folder).iterdir()))
        keys = list(parser([]))
        found = next(tfrecord_loader(first, None, keys))
        for key, values in tp.decode_example(source[0]).items():
            assert key not in keys or np.ravel(found[key]).tolist() == values.tolist()
        times = race(
            rounds=3,
            ours=lambda: _epoch(parser, source, order),
            theirs=lambda: collections.deque(tfrecord_loader(first, None, keys), 0),
        )
        yield kind.__name__, times["ours"] / BATCHES, times["theirs"] / (BATCHES / SHARDS)
