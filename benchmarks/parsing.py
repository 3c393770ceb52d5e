"""The parser, the op and the functions beside TensorFlow. Each section yields rows of a table."""

import numpy as np
import rivals
import tensorflow as tf
import workloads
from ai_edge_litert.interpreter import Interpreter
from timing import assert_same, race

import tflite_parse as tp


def compile_parser(workload, threads=1, **options):
    if workload.lists:
        return tp.SequenceParser(workload.features(tp), workload.lists(tp), threads, **options)
    return tp.Parser(workload.features(tp), threads, **options)


def parse_only_model(workload):
    return tp.build_model(workload.features(tp), workload.lists and workload.lists(tp))


def bare_invoke(content, records):
    interpreter = Interpreter(
        model_content=content, experimental_delegates=[tp.load_delegate()], num_threads=1
    )
    source = interpreter.get_input_details()[0]["index"]
    interpreter.resize_tensor_input(source, [len(records)])
    interpreter.allocate_tensors()
    interpreter.set_tensor(source, np.array(records, object))
    return interpreter


def parser_row(name, workload, threads=1):
    parser, records = compile_parser(workload, threads), workload.records
    forms = rivals.fastest_forms(rivals.parse_function(workload), records)
    for form in forms.values():
        assert_same(parser(records), form())
    times = race(ours=lambda: parser(records), **forms)
    return name, times.pop("ours"), min(times.values())


def parser(kinds, size, threads=1):
    for kind in kinds:
        yield parser_row(kind.__name__, workloads.make(kind, size), threads)


def real_files(paths):
    """Up to 1,024 records of each, with the spec that they imply."""
    for path in paths:
        records = list(tp.read_records(path))[:1024]
        context, lists = tp.infer_sequence_features(records)

        def spec(features):
            return lambda io: {
                key: getattr(io, type(f).__name__)(*f) for key, f in features.items()
            }

        workload = workloads.Workload(records, spec(context), spec(lists) if lists else None)
        yield parser_row(f"{path.name} ({len(records)})", workload)


def op(kinds, size):
    for kind in kinds:
        workload = workloads.make(kind, size)
        interpreter = bare_invoke(parse_only_model(workload), workload.records)
        interpreter.invoke()
        details = interpreter.get_signature_runner().get_output_details()
        outputs = {
            name: interpreter.get_tensor(detail["index"]) for name, detail in details.items()
        }
        assert_same(assemble(outputs), rivals.parse_function(workload)(workload.records))
        times = race(ours=interpreter.invoke, theirs=rivals.bare_kernel(workload, workload.records))
        yield kind.__name__, times["ours"], times["theirs"]


def assemble(outputs):
    """A parse-only model's outputs, grouped by feature in the order of TensorFlow's parts."""
    features = {}
    for part in ("/indices", "/values", "/dense_shape", "/row_splits", ""):
        for name in [name for name in outputs if name.endswith(part)]:
            features.setdefault(name.removesuffix(part), []).append(outputs.pop(name))
    return features


def copies(size):
    for kind in workloads.COPIES:
        workload = workloads.make(kind, size)
        records, source = workload.records, np.frombuffer(b"".join(workload.records), np.uint8)
        parser, target = compile_parser(workload), np.empty_like(source)
        assert_same(parser(records), rivals.parse_function(workload)(records))
        times = race(ours=lambda: parser(records), theirs=lambda: np.copyto(target, source))
        yield kind.__name__, times["ours"], times["theirs"]


def functions(beside_eager):
    """The spec is given on every call, for one record."""
    for kind in workloads.MAIN:
        workload = workloads.make(kind, 1)
        ours, theirs, parser = (
            workload.features(tp),
            workload.features(tf.io),
            compile_parser(workload),
        )
        for name, given in (
            ("parse_example", workload.records),
            ("parse_single_example", workload.records[0]),
        ):
            function, eager = getattr(tp, name), getattr(tf.io, name)
            assert_same(function(given, ours), eager(given, theirs))
            rival = (lambda: eager(given, theirs)) if beside_eager else (lambda: parser(given))
            times = race(ours=lambda: function(given, ours), theirs=rival)
            yield f"{kind.__name__}, {name}", times["ours"], times["theirs"]


def decoding():
    """decode_example beside protobuf, which makes no Python object for a key or a value."""
    for kind in workloads.MAIN:
        (record,) = workloads.make(kind, 1).records
        read = tf.train.Example.FromString
        assert read(tp.encode_example(tp.decode_example(record))) == read(record)
        times = race(ours=lambda: tp.decode_example(record), theirs=lambda: read(record))
        yield kind.__name__, times["ours"], times["theirs"]


def dense_forms(size):
    """to_dense, to_tensor and to_list beside eager TensorFlow's, on one feature of a batch."""
    for kind, key, dtype in (
        (workloads.histories, "user/history_0", "int64"),
        (workloads.short_lists, "weights_0", "float32"),
        (workloads.words, "query", "string"),
    ):
        records = workloads.make(kind, size).records
        (sparse, ragged), (tf_sparse, tf_ragged) = (
            [
                io.parse_example(records, {key: f(dtype)})[key]
                for f in (io.VarLenFeature, io.RaggedFeature)
            ]
            for io in (tp, tf.io)
        )
        for ours, theirs in (
            (sparse.to_dense, lambda: tf.sparse.to_dense(tf_sparse).numpy()),
            (ragged.to_tensor, lambda: tf_ragged.to_tensor().numpy()),
            (ragged.to_list, tf_ragged.to_list),
        ):
            np.testing.assert_equal(ours(), theirs())
            times = race(ours=ours, theirs=theirs)
            yield f"{kind.__name__}, {ours.__name__}", times["ours"], times["theirs"]


def scaling():
    """A job of ten times the size beside the job itself, so 10 is linear."""

    def job(records=256, features=1000, values=4):
        keys = [f"{'a/long/shared/prefix/' * 4}{i}" for i in range(features)]
        record = tp.encode_example(dict.fromkeys(keys, np.arange(values) * 1000))
        specs = dict.fromkeys(keys, tp.RaggedFeature("int64"))
        parser, batch = tp.Parser(specs, 1), [bytes(bytearray(record)) for _ in range(records)]
        assert parser(batch)[keys[-1]].to_list()[-1] == list(range(0, values * 1000, 1000))
        return lambda: parser(batch), lambda: tp.Parser(specs)

    pairs = {
        "records, 1,024 to 10,240": [job(n, 40)[0] for n in (1024, 10240)],
        "values a feature, 100 to 1,000": [job(256, 40, n)[0] for n in (100, 1000)],
        "features, 1,000 to 10,000": [job(32, n)[0] for n in (1000, 10000)],
        "compiling those features": [job(1, n)[1] for n in (1000, 10000)],
    }
    for name, (small, large) in pairs.items():
        times = race(ours=large, theirs=small)
        yield name, times["ours"], times["theirs"]
