"""Whole models: beside TensorFlow and their unfused graphs, and from the command line."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
import workloads
from parsing import bare_invoke, parse_only_model
from tensorflow.core.protobuf.config_pb2 import CallableOptions
from timing import assert_same, race

import tflite_parse as tp

OWN = Path(__file__).with_name("whole_models")
PUBLIC = Path(os.environ.get("TFLITE_PARSE_PUBLIC_FILES") or OWN, "speed_models")
FOLDERS = sorted(path.parent for each in (OWN, PUBLIC) for path in each.glob("*/flex.tflite"))
BATCHES = 32  # different ones, so that sparse shapes change as they do in real traffic


def draw_batches(folder, sizes):
    records, rng = list(tp.read_records(folder / "records.tfrecord.gz")), np.random.default_rng(0)
    return [[records[i] for i in rng.integers(len(records), size=size)] for size in sizes]


def tensorflow_callable(folder, threads):
    """The SavedModel as TensorFlow Serving runs it."""
    v1 = tf.compat.v1
    config = v1.ConfigProto(
        intra_op_parallelism_threads=threads,
        inter_op_parallelism_threads=-1 if threads == 1 else threads,
    )
    session = v1.Session(graph=tf.Graph(), config=config)
    graph = v1.saved_model.loader.load(session, ["serve"], str(folder / "saved_model"))
    signature = graph.signature_def["serving_default"]
    options = CallableOptions(
        feed=[tensor.name for tensor in signature.inputs.values()],
        fetch=[signature.outputs[name].name for name in sorted(signature.outputs)],
    )
    return session._make_callable_from_options(options)


def race_batches(folder, ours, theirs):
    """Each side is a function and its batches."""
    for mine, other in zip(*(map(*side) for side in (ours, theirs)), strict=True):
        assert_same(mine, other, tolerance=1e-4)
    times = race(ours=lambda: list(map(*ours)), theirs=lambda: list(map(*theirs)))
    return folder.name, times["ours"] / BATCHES, times["theirs"] / BATCHES


def load(folder, threads=1, **options):
    return tp.Model(folder / "flex.tflite", num_threads=threads, **options)


def beside_tensorflow(size, threads=1):
    for folder in FOLDERS:
        batches = draw_batches(folder, [size] * BATCHES)
        theirs = tensorflow_callable(folder, threads), [np.array(each, object) for each in batches]
        yield race_batches(folder, (load(folder, threads), batches), theirs)


def beside_unfused(size):
    for folder in FOLDERS:
        batches = draw_batches(folder, [size] * BATCHES)
        yield race_batches(folder, (load(folder), batches), (load(folder, optimize=False), batches))


def changing_sizes():
    """The same batches, with another size on every call and in runs of one size."""
    for folder in FOLDERS:
        batches = draw_batches(folder, [1, 2, 4, 8] * 64)
        in_runs, model, unfused = (
            sorted(batches, key=len),
            load(folder),
            load(folder, optimize=False),
        )
        assert_same(list(map(model, batches)), list(map(unfused, batches)), tolerance=1e-4)
        times = race(
            ours=lambda: list(map(model, batches)), theirs=lambda: list(map(model, in_runs))
        )
        yield folder.name, times["ours"] / len(batches), times["theirs"] / len(batches)


def loading():
    for folder in FOLDERS:
        times = race(
            rounds=5, ours=lambda: load(folder), theirs=lambda: load(folder, optimize=False)
        )
        yield folder.name, times["ours"], times["theirs"]


def command_line():
    """The whole process, start-up included, beside the bare invokes of the same batches."""
    clicks, folder = workloads.make(workloads.clicks, 256), OWN / "click_through"
    cases = {
        "click_through": (tp.optimize(folder / "flex.tflite"), *draw_batches(folder, [256])),
        "clicks, 40 outputs": (parse_only_model(clicks), clicks.records),
    }
    repeats = 1000
    with tempfile.TemporaryDirectory() as scratch:
        model, data = Path(scratch, "model"), Path(scratch, "data")
        for name, (content, records) in cases.items():
            model.write_bytes(content)
            tp.write_records(data, records * repeats)
            interpreter, expected = bare_invoke(content, records), tp.Model(content)(records)
            for output in (Path(scratch, "out.jsonl"), Path(scratch, "out.npz")):
                command = [sys.executable, "-m", "tflite_parse", "run", model, data, "-o", output]
                times = race(
                    rounds=3,
                    ours=lambda: subprocess.run(command, check=True, capture_output=True),
                    theirs=lambda: [interpreter.invoke() for _ in range(repeats)],
                )
                numbers = {key: rows for key, rows in expected.items() if rows.dtype != object}
                assert_same(first_rows(output, numbers), numbers)
                yield f"{name}, 256,000 records to {output.suffix}", times["ours"], times["theirs"]


def first_rows(path, like):
    count = len(next(iter(like.values())))
    if path.suffix == ".npz":
        return {name: np.load(path)[name][:count] for name in like}
    with path.open() as file:
        lines = [json.loads(file.readline()) for _ in range(count)]
    return {name: np.array([line[name] for line in lines], like[name].dtype) for name in like}
