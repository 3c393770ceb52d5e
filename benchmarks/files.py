"""From a file to arrays, beside tf.data with autotuning, on all cores."""

import collections
import tempfile
from pathlib import Path

import rivals
import tensorflow as tf
import workloads
from timing import assert_same, flatten, race

import tflite_parse as tp

BATCH_SIZE, BATCHES = 1024, 32


def read_batches(compression):
    for kind in workloads.MAIN:
        workload = workloads.make(kind, BATCH_SIZE)
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder, "data"))
            with tf.io.TFRecordWriter(path, compression) as writer:
                for record in workload.records * BATCHES:
                    writer.write(record)
            parse, features = rivals.parse_function(workload), workload.features(tp)
            dataset = tf.data.TFRecordDataset(path, compression).batch(BATCH_SIZE)
            dataset = dataset.map(lambda x: tuple(flatten(parse(x))), tf.data.AUTOTUNE)
            dataset = dataset.prefetch(tf.data.AUTOTUNE)
            assert_same(
                list(tp.read_batches(path, features, BATCH_SIZE)), list(dataset.as_numpy_iterator())
            )
            times = race(
                rounds=5,
                ours=lambda: collections.deque(tp.read_batches(path, features, BATCH_SIZE), 0),
                theirs=lambda: collections.deque(dataset.as_numpy_iterator(), 0),
            )
        yield kind.__name__, times["ours"] / BATCHES, times["theirs"] / BATCHES
