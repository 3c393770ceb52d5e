"""The conformance cases of tests/data/cases.jsonl."""

import json
import random

import numpy as np

import tflite_parse as tp
from support import DATA, wire
from support.results import decode_array, encode
from tflite_parse.parsing.specs import read_all_specs

CASES = [json.loads(line) for line in (DATA / "cases.jsonl").read_text().splitlines()]


def long_list_cases():
    """Lists of varints of each width, long enough for the vector code, in the form of CASES."""
    rng = random.Random(1)
    for bits in (1, 7, 8, 14, 21, 28, 35, 49, 56, 57, 63, 64):
        rows = [
            [rng.getrandbits(rng.choice([bits, rng.randint(1, bits)])) for _ in range(size)]
            for size in (1, 15, 64, 130, rng.randint(2, 300))
        ]
        flat = np.array([value for row in rows for value in row], np.uint64).view(np.int64)
        splits = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        for write in (wire.ints, wire.unpacked_ints):
            yield {
                "name": f"long_lists/{bits}_bit_{write.__name__}",
                "function": "parse_example",
                "serialized": [wire.example(x=write(row)).hex() for row in rows],
                "features": {"x": {"kind": "RaggedFeature", "dtype": "int64"}},
                "verdict": "result",
                "result": encode({"x": tp.RaggedTensor(flat, [splits])}),
            }


def _feature(stored, namespace=tp):
    arguments = dict(stored)
    kind = getattr(namespace, arguments.pop("kind"))
    if arguments.get("default_value") is not None:
        arguments["default_value"] = decode_array(arguments["default_value"])
    if "partitions" in arguments:
        arguments["partitions"] = [_feature(p, tp.RaggedFeature) for p in arguments["partitions"]]
    return kind(**arguments)


def arguments(case):
    """The records, then the features or the context and the feature lists."""
    stored = case["serialized"]
    records = bytes.fromhex(stored) if isinstance(stored, str) else list(map(bytes.fromhex, stored))
    groups = ["features"] if "features" in case else ["context_features", "sequence_features"]
    return records, *({key: _feature(f) for key, f in case[group].items()} for group in groups)


def as_call(case):
    """The specs, whether they are a sequence's, a list of the records, and whether it is single."""
    records, *groups = arguments(case)
    single = isinstance(records, bytes)
    return read_all_specs(*groups), len(groups) == 2, [records] if single else records, single


def assert_verdict(case, run):
    """`run` returns what the case's function would, or raises."""
    try:
        result = run()
    except (tp.ParseError, tp.SpecError):
        assert case["verdict"] != "result", f"{case['name']} must be accepted"
        return
    assert case["verdict"] != "error", f"{case['name']} must be refused"
    if case["verdict"] == "any":
        return
    if "features" in case:
        assert encode(result) == case["result"], case["name"]
    else:
        parts = ["context", "sequence"] + ["lengths"] * ("single" not in case["function"])
        assert encode(result[: len(parts)]) == [case["result"][p] for p in parts], case["name"]
