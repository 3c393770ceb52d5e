"""Writes the fuzzers' first inputs, in the layouts that records.c and ops.c read."""

import struct
import sys
from pathlib import Path

import numpy as np
from support import cases
from support.models import flex_options, plain_options, tensor_bytes

from tflite_parse._native import TYPE_NUMBERS, lib, read_names
from tflite_parse._native.plans import PARTITION_KINDS, Layout
from tflite_parse.errors import SpecError


def span(data):
    return struct.pack("<H", len(data)) + data


def feature_seed(spec):
    dims = [(size % 256, 0, b"") for size in spec.shape]
    if spec.layout == Layout.INDEXED:
        dims = [(min(s, 255), 0, key) for s, key in zip(spec.shape, spec.index_keys, strict=True)]
    for kind, argument in spec.partitions:
        length, key = (0, argument) if isinstance(argument, bytes) else (argument % 256, b"")
        dims.append((length, PARTITION_KINDS[kind], key))
    flags = spec.in_list + 2 * spec.allow_missing + 16 * (spec.default is not None)
    dtype = ["float32", "int64", "string"].index(spec.dtype)
    seed = span(spec.key) + bytes([dtype, spec.layout, flags, len(dims[:3])])
    return seed + b"".join(bytes([size, kind]) + span(key) for size, kind, key in dims[:3])


def record_seeds():
    for case in [*cases.CASES, *cases.long_list_cases()]:
        try:
            specs, is_sequence, records, single = cases.as_call(case)
        except SpecError:
            continue
        head = bytes([is_sequence + (2 if single else 4 * (len(records) % 2)), len(specs[:6])])
        yield head + b"".join(map(feature_seed, specs[:6])) + b"".join(map(span, records[:5]))


def text(*values):
    return np.array(values, object)


def op_calls():
    """(op, attributes, inputs, each output's type and shape), all of which run."""
    record = np.array(
        bytes.fromhex("0a0c0a0a0a017812051a030a0101120e0a0c0a017912070a051a030a0102"), object
    )
    records, none, x, y, z = record.reshape(1), text(), text(b"x"), text(b"y"), text(b"z")
    indices, shape, ints = np.array([[0, 0], [0, 1], [2, 0]]), np.array([3, 2]), np.array([5, 6, 7])
    words, floats = text(b"ab", b"cd", b"ef"), np.arange(6, dtype=np.float32).reshape(3, 2)
    i64, f32, string = ("int64", ()), ("float32", ()), ("string", ())
    sparse, dense, lists = [i64] * 3, ("int64", (-1, 1)), ("int64", (-1, -1, 1))
    keys = {"context_dense_keys": ["x"], "feature_list_dense_keys": ["y"]}
    counts = {"Ncontext_dense": 1, "Nfeature_list_sparse": 1}
    yield (
        "ParseExample",
        {"Nsparse": 1, "Ndense": 1},
        [records, none, y, x, ints[:1]],
        [*sparse, dense],
    )
    yield (
        "ParseExampleV2",
        {"num_sparse": 1},
        [records, none, y, x, z, ints[:1]],
        [*sparse, dense, string, i64],
    )
    yield (
        "ParseSingleExample",
        {"sparse_keys": ["y"], "dense_keys": ["x"]},
        [record, ints[:1]],
        [*sparse, i64],
    )
    yield "ParseSequenceExample", keys, [records, none, ints[:1]], [dense, lists, i64]
    inputs = [records, none, none, x, none, z, y, x, np.array([True]), ints[:1]]
    yield "ParseSequenceExampleV2", {}, inputs, [dense, *sparse, lists, i64, *sparse]
    yield "ParseSingleSequenceExample", counts, [record, y, x, y, ints[:1], x], [i64, *sparse]
    for op in ("LowerBound", "UpperBound"):
        yield op, {}, [floats, floats], [i64]
    for types, partitions in (
        (["ROW_SPLITS", "ROW_SPLITS"], [np.array([0, 2]), np.array([0, 1, 3])]),
        (["FIRST_DIM_SIZE", "VALUE_ROWIDS"], [np.array(3), indices[:, 0]]),
    ):
        inputs = [np.array(-1), floats, floats[0], *partitions]
        yield "RaggedTensorToTensor", {"row_partition_types": types}, inputs, [f32]
    for output in (i64, string):
        attributes = {"N": 1, "num_buckets": 9, "hash_key": 1}
        yield "SparseCross", attributes, [indices, words, shape, indices], [i64, output, i64]
    outputs = [i64, string, ("bool", ()), i64]
    yield "SparseFillEmptyRows", {}, [indices, words, shape, x], outputs
    yield "SparseReshape", {}, [indices, shape, np.array([-1, 3, 1])], [i64, i64]
    for op in ("SparseSegmentMean", "SparseSegmentSqrtN", "SparseSegmentSum"):
        yield op, {}, [floats, indices[:, 1], indices[:, 0]], [f32]
    yield "SparseToDense", {"validate_indices": True}, [indices, shape, words, x], [string]
    yield (
        "AsString",
        {"width": 9, "precision": 2, "fill": "0", "shortest": False},
        [floats],
        [string],
    )
    yield "DecodePaddedRaw", {"little_endian": False}, [words, np.array(4, np.int32)], [f32]
    yield "DecodeRaw", {"little_endian": False}, [words], [("int16", ())]
    yield "StringToHashBucketFast", {"num_buckets": 7}, [text(b"a", b"long " * 30)], [i64]


def declaration(dtype, shape):
    return bytes([TYPE_NUMBERS[dtype], 1, len(shape), *(size % 256 for size in shape)])


def op_seeds():
    names = read_names(lib.tp_op_name)[::2]
    calls = list(op_calls())
    assert {op for op, *_ in calls} == set(names), "every op needs a seed"
    for op, attributes, inputs, outputs in calls:
        tensors = bytes([len(inputs)])
        for array in inputs:
            dtype = "string" if array.dtype == object else array.dtype.name
            tensors += declaration(dtype, array.shape) + span(tensor_bytes(array))
        tensors += bytes([len(outputs)]) + b"".join(declaration(*output) for output in outputs)
        for options in (plain_options(attributes), flex_options(op, attributes)):
            yield bytes([names.index(op)]) + span(options) + tensors


if __name__ == "__main__":
    for target, seeds in {"records": record_seeds(), "ops": op_seeds()}.items():
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(seeds):
            (folder / f"seed-{index}").write_bytes(seed)
