"""Writes the fuzzers' first inputs, in the layouts that records.c and ops.c read."""

import struct
import sys
from pathlib import Path

import op_seeds
from support import cases
from support.models import flex_options, plain_options, tensor_bytes
from support.oracle import Result

from tflite_parse._native import TYPE_NUMBERS, lib, read_names
from tflite_parse.errors import SpecError
from tflite_parse.parsing.plans import PARTITION_KINDS, Layout

REUSE = 128  # as in ops.c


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


def declaration(dtype, shape):
    number = {**TYPE_NUMBERS, "resource": 14, "variant": 15}[dtype]
    return bytes([number, 1, len(shape), *(size % 256 for size in shape)])


def graph_seed(calls, names, is_flex):
    seed, first_outputs, tensor_count = b"", [], 0
    for op, attributes, inputs, outputs in calls:
        options = flex_options(op, attributes) if is_flex else plain_options(attributes)
        seed += bytes([names.index(op)]) + span(options) + bytes([len(inputs)])
        for value in inputs:
            if isinstance(value, Result):
                seed += bytes([REUSE + first_outputs[value.call] + value.output])
                continue
            dtype = "string" if value.dtype == object else value.dtype.name
            seed += declaration(dtype, value.shape) + span(tensor_bytes(value))
            tensor_count += 1
        seed += bytes([len(outputs)]) + b"".join(declaration(*output) for output in outputs)
        first_outputs.append(tensor_count)
        tensor_count += len(outputs)
    return seed


def kernel_seeds():
    names = read_names(lib.tp_op_name)[::2]
    graphs = [call if isinstance(call, list) else [call] for call in op_seeds.all_calls()]
    missing = set(names) - {op for calls in graphs for op, *_ in calls}
    assert not missing, f"every op needs a seed: {missing}"
    flex = [calls for calls in graphs if calls[0][0] != "TfliteParseFeatures"]  # ours has no Flex
    return [graph_seed(c, names, group is flex) for group in (graphs, flex) for c in group]


if __name__ == "__main__":
    for target, seeds in {"records": record_seeds(), "ops": kernel_seeds()}.items():
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(seeds):
            (folder / f"seed-{index}").write_bytes(seed)
