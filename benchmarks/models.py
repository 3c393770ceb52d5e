"""Whole models: beside TensorFlow, and beside the bare invoke that they wrap."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rivals
import tensorflow as tf
import workloads
from parsing import bare_invoke, parse_only_model
from timing import assert_same, race

import tflite_parse as tp

COLUMNS = [f"column_{i}" for i in range(10)] + ["query"]


def feature_column_model(examples):
    """Eleven string features, each hashed, embedded and averaged, into two dense layers."""
    rng = np.random.default_rng(0)

    def weights(*shape):
        return tf.constant(rng.normal(0, 0.1, shape), tf.float32)

    parsed = tf.io.parse_example(examples, dict.fromkeys(COLUMNS, tf.io.VarLenFeature(tf.string)))
    embedded = []
    for column in parsed.values():
        ids = column.with_values(tf.strings.to_hash_bucket_fast(column.values, 1000))
        embedded.append(tf.nn.safe_embedding_lookup_sparse(weights(1000, 16), ids))
    hidden = tf.nn.relu(tf.concat(embedded, 1) @ weights(16 * len(COLUMNS), 64))
    return tf.sigmoid(hidden @ weights(64, 1))


def convert(function):
    concrete = tf.function(function, autograph=False).get_concrete_function(
        tf.TensorSpec([None], tf.string)
    )
    converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete], tf.Module())
    converter.target_spec.supported_ops = [
        tf.lite.OpsSet.TFLITE_BUILTINS,
        tf.lite.OpsSet.SELECT_TF_OPS,
    ]
    return converter.convert()


def our_share(model, batches):
    model.delegate.set_timing(True)
    start = time.perf_counter()
    for records in batches * 50:
        model(records)
    share = sum(node.seconds for node in model.delegate.node_times()) / (
        time.perf_counter() - start
    )
    model.delegate.set_timing(False)
    return share


def beside_tensorflow():
    model = tp.Model(convert(feature_column_model), num_threads=1)
    # Sparse shapes that change make LiteRT prepare and plan its graph again, as real traffic does.
    for name, size, seeds in (
        ("batch 1", 1, (0, 1)),
        ("batch 1, shapes that repeat", 1, (0, 0)),
        ("batch 256", 256, (0, 1)),
    ):
        batches = [workloads.make(workloads.words, size, seed).records for seed in seeds]
        forms = [rivals.fastest_forms(feature_column_model, records) for records in batches]
        for records, form in zip(batches, forms, strict=True):
            assert_same(model(records), form["session"](), tolerance=1e-5)
        theirs = {kind: lambda kind=kind: [form[kind]() for form in forms] for kind in forms[0]}
        times = race(ours=lambda: list(map(model, batches)), **theirs)
        label = f"{name} ({our_share(model, batches):.0%} in our kernels)"
        yield label, times.pop("ours") / 2, min(times.values()) / 2


def beside_the_bare_invoke():
    cases = [
        (kind.__name__, kind, None)
        for kind in (workloads.clicks, workloads.tokens, workloads.words)
    ]
    for name, kind, content in [
        *cases,
        ("feature columns", workloads.words, convert(feature_column_model)),
    ]:
        for size in (1, 1024):
            workload = workloads.make(kind, size)
            file = content or parse_only_model(workload)
            model, interpreter = tp.Model(file, num_threads=1), bare_invoke(file, workload.records)
            interpreter.invoke()
            expected = [
                interpreter.get_tensor(d["index"]) for d in interpreter.get_output_details()
            ]
            assert_same(list(model(workload.records).values()), expected)
            times = race(ours=lambda: model(workload.records), theirs=interpreter.invoke)
            yield f"{name}, batch {size}", times["ours"], times["theirs"]


def command_line():
    """The whole process, start-up included, beside the bare invokes of the same batches."""
    words, clicks = (workloads.make(kind, 256) for kind in (workloads.words, workloads.clicks))
    cases = {
        "feature columns, 1 output": (convert(feature_column_model), words.records),
        "clicks, 40 outputs": (parse_only_model(clicks), clicks.records),
    }
    repeats = 1000
    with tempfile.TemporaryDirectory() as folder:
        model, data = Path(folder, "model"), Path(folder, "data")
        for name, (content, records) in cases.items():
            model.write_bytes(content)
            tp.write_records(data, records * repeats)
            interpreter, expected = bare_invoke(content, records), tp.Model(content)(records)
            for output in (Path(folder, "out.jsonl"), Path(folder, "out.npz")):
                command = [sys.executable, "-m", "tflite_parse", "run", model, data, "-o", output]
                times = race(
                    rounds=3,
                    ours=lambda: subprocess.run(command, check=True, capture_output=True),
                    theirs=lambda: [interpreter.invoke() for _ in range(repeats)],
                )
                assert_same(first_rows(output, expected), expected)
                yield f"{name}, 256,000 records to {output.suffix}", times["ours"], times["theirs"]


def first_rows(path, like):
    count = len(next(iter(like.values())))
    if path.suffix == ".npz":
        return {name: rows[:count] for name, rows in np.load(path).items()}
    with path.open() as file:
        lines = [json.loads(file.readline()) for _ in range(count)]
    return {name: np.array([line[name] for line in lines], like[name].dtype) for name in like}
