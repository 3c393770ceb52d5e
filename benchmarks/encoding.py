"""A batch of columns as records, beside the protobuf library row by row."""

import tensorflow as tf
import workloads
from timing import race

import tflite_parse as tp

_LISTS = {"i": "int64_list", "f": "float_list", "O": "bytes_list"}


def with_protobuf(rows):
    """Each row has the name of each feature's kind, and its values as a ready Python list."""
    records = []
    for row in rows:
        example = tf.train.Example()
        features = example.features.feature
        for key, kind, values in row:
            getattr(features[key], kind).value.extend(values)
        records.append(example.SerializeToString())
    return records


def encode_examples():
    for kind in (workloads.clicks, workloads.tokens, workloads.words, workloads.histories):
        workload = workloads.make(kind, 1024)
        table = tp.Parser(workload.features(tp), strings="arrow")(workload.records).to_pyarrow()
        rows = [
            [(key, _LISTS[values.dtype.kind], values.tolist()) for key, values in row.items()]
            for row in map(tp.decode_example, workload.records)
        ]
        read = tf.train.Example.FromString
        assert list(map(read, tp.encode_examples(table))) == list(map(read, with_protobuf(rows)))
        times = race(
            rounds=5, ours=lambda: tp.encode_examples(table), theirs=lambda: with_protobuf(rows)
        )
        yield kind.__name__, times["ours"], times["theirs"]
