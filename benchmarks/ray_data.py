"""Reading eight shards into Ray's object store with two workers, beside ray.data.read_tfrecords."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import workloads
from timing import race

import tflite_parse as tp

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.local_ray import start_ray

SHARDS, RECORDS_A_SHARD = 8, 2048


def read():
    ray = start_ray()
    from tflite_parse.ray import read_examples

    # Ray's own reader fails on a feature that has one value in some records and more in others.
    for kind in (workloads.clicks, workloads.tokens):
        workload = workloads.make(kind, 1024)
        features = workload.features(tp)
        with tempfile.TemporaryDirectory() as folder:
            for shard in range(SHARDS):
                tp.write_records(
                    Path(folder, f"{shard}.tfrecords"), workload.records * (RECORDS_A_SHARD // 1024)
                )
            readers = {
                "ours": lambda: read_examples(folder, features).materialize(),
                "theirs": lambda: ray.data.read_tfrecords(folder).materialize(),
            }
            ours, theirs = (reader() for reader in readers.values())
            assert ours.count() == theirs.count() == SHARDS * RECORDS_A_SHARD
            for mine, other in zip(ours.take(500), theirs.take(500), strict=True):
                assert all(listed(mine[key]) == listed(other[key]) for key in features)
            times = race(rounds=3, **readers)
        yield kind.__name__, times["ours"], times["theirs"]


def listed(value):
    return [] if value is None else np.ravel(np.array(value, object)).tolist()
