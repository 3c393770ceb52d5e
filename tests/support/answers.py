"""Kernel tests that ask TensorFlow where it is installed, and replay its answers everywhere.

A recording holds the calls as well as the answers, so it does not depend on what hypothesis draws.
"""

import importlib.util
import itertools
import json
import lzma
import os
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import DATA, models, oracle
from support.results import assert_same
from support.strategies import SETUPS

RECORDING = "TFLITE_PARSE_RECORD_ANSWERS"
RECORDED_CALLS = 40
EVERY_SETUP = list(itertools.product(["flex", "plain"], models.ROUTES, [False, True]))


def matches_tensorflow(*ops, compare=assert_same):
    """Makes a test for each op from `make(draw, op)`, which returns the op's arguments.

    For ops that work together it returns a list of (op, arguments), joined by `oracle.Result`s.
    """

    def decorate(make):
        @pytest.mark.parametrize("op", ops)
        def test(request, op):
            path = DATA / "answers" / f"{make.__name__.removeprefix('test_')}-{op}.json.xz"
            if os.environ.get(RECORDING) or importlib.util.find_spec("tensorflow"):
                cases = _ask(request.getfixturevalue("tf"), make, op, compare)
                if os.environ.get(RECORDING):
                    _record(path, cases)
            assert path.exists(), f"run this test once with TensorFlow and {RECORDING}=1"
            for (nodes, expected), setup in zip(_read(path), itertools.cycle(EVERY_SETUP)):
                oracle.assert_answers(nodes, expected, setup, compare)

        return test

    return decorate


def _ask(tf, make, op, compare):
    cases = []
    # The recorded calls are run too, and cost far less.
    examples = settings().max_examples // (1 if os.environ.get(RECORDING) else 4)

    @settings(max_examples=examples)
    @given(st.data(), SETUPS)
    def check(data, setup):
        made = make(data.draw, op)
        calls = made if isinstance(made, list) else [(op, made)]
        cases.append((oracle.as_nodes(tf, calls), oracle.answers_of(tf, calls)))
        oracle.assert_answers(*cases[-1], setup, compare)

    check()
    return cases


def _store(value):
    if isinstance(value, bytes):
        return value.decode("latin-1")
    data = list(value.flat) if value.dtype == object else value.tobytes()
    return {"dtype": value.dtype.name, "shape": value.shape, "data": data}


def _record(path, cases):
    distinct = {json.dumps(case, default=_store): case for case in cases}
    # Hypothesis draws runs of similar calls, so take them from all over.
    kept = random.Random(0).sample(list(distinct), min(len(distinct), RECORDED_CALLS))
    answered = sum(distinct[text][1] is not None for text in kept)
    assert 4 * answered >= len(kept), "TensorFlow refuses nearly all of these calls"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(lzma.compress(("[" + ",\n".join(kept) + "]").encode()))


def _array(stored):
    if stored["dtype"] == "object":
        flat = models.strings([text.encode("latin-1") for text in stored["data"]])
    else:
        flat = np.frombuffer(stored["data"].encode("latin-1"), stored["dtype"])
    return flat.reshape(stored["shape"])


def _node(op, node_def, attributes, inputs, outputs):
    inputs = [_array(i) if isinstance(i, dict) else oracle.Result(*i) for i in inputs]
    outputs = [models.Open(dtype, tuple(shape)) for dtype, shape in outputs]
    return oracle.Node(op, node_def.encode("latin-1"), attributes, inputs, outputs)


def _read(path):
    for nodes, answers in json.loads(lzma.decompress(path.read_bytes())):
        yield [_node(*node) for node in nodes], answers and list(map(_array, answers))
