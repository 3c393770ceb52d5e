"""Parser beside tfx-bsl or the protobuf library:  python other_parsers.py tfx-bsl|protobuf

Run it in an environment of its own that has this package and that library (for protobuf,
TensorFlow supplies the message class).
"""

import sys

import numpy as np
import workloads
from timing import flatten, race

import tflite_parse as tp


def tfx_bsl(features):
    """Arrow columns of the wanted features."""
    from tensorflow_metadata.proto.v0 import schema_pb2
    from tfx_bsl.coders.example_coder import ExamplesToRecordBatchDecoder

    kinds = {"int64": "INT", "float32": "FLOAT", "string": "BYTES"}
    schema = schema_pb2.Schema(
        feature=[{"name": k, "type": kinds[f.dtype]} for k, f in features.items()]
    )
    decode = ExamplesToRecordBatchDecoder(schema.SerializeToString()).DecodeBatch
    return decode, lambda batch, key: batch[key].flatten().to_pylist()


def protobuf(features):
    """A flat array for each wanted feature."""
    from tensorflow.core.example.example_pb2 import Example

    lists = {"int64": "int64_list", "float32": "float_list", "string": "bytes_list"}

    def decode(records):
        maps = [Example.FromString(record).features.feature for record in records]
        return {
            key: np.array(
                [value for each in maps for value in getattr(each[key], lists[f.dtype]).value],
                object if f.dtype == "string" else f.dtype,
            )
            for key, f in features.items()
        }

    return decode, lambda batch, key: batch[key].tolist()


if __name__ == "__main__":
    for kind in workloads.MAIN:
        records, spec, _ = workloads.make(kind, 1024)
        parser = tp.Parser(spec(tp), 1)
        decode, values_of = {"tfx-bsl": tfx_bsl, "protobuf": protobuf}[sys.argv[1]](spec(tp))
        expected = decode(records)
        for key, result in parser(records).items():
            values = flatten(result)[isinstance(result, tp.SparseTensor)]
            assert values.ravel().tolist() == values_of(expected, key)
        times = race(5, ours=lambda: parser(records), theirs=lambda: decode(records))
        print(f"{kind.__name__}: {times['theirs'] / times['ours']:.0f}x")
