"""Other processes: pickling, fork and spawn, PyTorch and Ray."""

import importlib.util
import json
import pickle

import pytest
from support import DATA, ROOT, local_ray, run_python

import tflite_parse as tp

X = {"x": tp.FixedLenFeature([], "int64", -1)}


def needs(module):
    return pytest.mark.skipif(
        not importlib.util.find_spec(module), reason=f"{module} is not installed"
    )


def lengths(inputs, _):
    return [list(map(len, inputs[0]))]


def test_pickles_need_no_files_and_keep_their_options(tmp_path):
    (tmp_path / "model").write_bytes(tp.build_model(X))
    resolver = tp.OpResolver()
    resolver.add_custom("ParseExampleV2", lengths)
    originals = (
        tp.Parser(X, strings="arrow"),
        tp.SequenceParser(X),
        tp.Model(tmp_path / "model", resolver=resolver),
    )
    data = pickle.dumps(originals)
    (tmp_path / "model").unlink()
    parser, sequence_parser, model = pickle.loads(data)
    assert isinstance(parser([b""]), tp.ArrowBatch)
    assert sequence_parser([b""])[0]["x"].tolist() == [-1]
    assert model([b"abc"])["x"].tolist() == [3]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_children_work_while_the_parents_threads_are_busy(tmp_path, method):
    script = tmp_path / "script.py"
    script.write_text(
        """
import multiprocessing, sys, threading
import tflite_parse as tp

def work(parser, model, records, expected):
    assert len(parser(records)["age"].dense_shape) == 2
    assert all((output == expected[name]).all() for name, output in model(records).items())

if __name__ == "__main__":
    records = list(tp.read_records(sys.argv[2] + "/records.tfrecord")) * 300
    model = tp.Model(sys.argv[2] + "/models/estimator_dnn_numeric/flex.tflite", num_threads=2)
    arguments = tp.Parser({"age": tp.VarLenFeature("float32")}, 2), model, records, model(records)
    stop = threading.Event()
    def keep_busy():
        while not stop.is_set():
            work(*arguments)
    (busy := threading.Thread(target=keep_busy)).start()
    for _ in range(3):
        context = multiprocessing.get_context(sys.argv[1])
        child = context.Process(target=work, args=arguments, daemon=True)
        child.start()
        child.join(60)
        print(child.exitcode)
    stop.set()
"""
    )
    code = "import runpy, sys; sys.argv.pop(0); runpy.run_path(sys.argv[0], run_name='__main__')"
    assert run_python(code, script, method, DATA).split() == ["0"] * 3


def numbered_shards(folder):
    tp.write_records(folder / "data@3", [tp.encode_example({"x": n}) for n in range(101)])
    return ROOT / "examples", folder / "data@3"


def assert_a_shuffled_epoch(ranks, records):
    """`ranks` has the batches of each."""
    assert len({tuple(map(len, batches)) for batches in ranks}) == 1
    seen = [number for batches in ranks for batch in batches for number in batch]
    assert (len(seen), len(set(seen))) == records
    assert seen != sorted(seen)


@needs("torch")
def test_pytorch_ranks_take_equal_steps_and_resume_exactly(tmp_path):
    code = """
        import json, sys, tflite_parse as tp
        sys.path.append(sys.argv[1])
        from torch_loader import make_loader
        source = tp.RecordSource(sys.argv[2])
        parser = tp.Parser({"x": tp.FixedLenFeature([], "int64")})
        def run(rank, epoch=0, step=0, **options):
            loader = make_loader(source, parser, 8, rank, 3, epoch, step, **options)
            return [batch["x"].tolist() for batch in loader]
        resumed = [
            run(1, step=2, num_workers=1 + (context == "fork"), multiprocessing_context=context)
            for context in ("fork", "spawn")
        ]
        print(json.dumps([[run(rank) for rank in range(3)], resumed, run(0, epoch=1)]))
    """
    ranks, resumed, next_epoch = json.loads(run_python(code, *numbered_shards(tmp_path)))
    assert_a_shuffled_epoch(ranks, (102, 101))  # one record is repeated, to even the ranks
    assert resumed == [ranks[1][2:]] * 2
    assert next_epoch != ranks[0]


@needs("grain")
def test_grain_ranks_take_equal_steps_and_resume_exactly(tmp_path):
    code = """
        import json, sys, tflite_parse as tp
        sys.path.append(sys.argv[1])
        from grain_loader import make_dataset
        parser = tp.Parser({"x": tp.FixedLenFeature([], "int64")})
        start = lambda rank: iter(make_dataset(tp.RecordSource(sys.argv[2]), parser, 8, rank, 3))
        rest = lambda batches: [batch["x"].tolist() for batch in batches]
        stopped, resumed = start(1), start(1)
        next(stopped), next(stopped)
        resumed.set_state(json.loads(json.dumps(stopped.get_state())))
        print(json.dumps([[rest(start(rank)) for rank in range(3)], rest(resumed)]))
    """
    ranks, resumed = json.loads(run_python(code, *numbered_shards(tmp_path)))
    assert_a_shuffled_epoch(ranks, (99, 99))  # two are left out
    assert resumed == ranks[1][2:]


@needs("ray")
@pytest.mark.skipif(not local_ray.can_isolate(), reason="Ray needs a network namespace")
def test_ray_reads_shards_and_runs_a_model_on_two_workers(tmp_path):
    for shard in range(4):
        contents = (
            {"miles": float(shard * 50 + n), "extras": ["a\0"] * (n % 3)} for n in range(50)
        )
        tp.write_records(
            tmp_path / f"trips-{shard:05}-of-00004.gz",
            map(tp.encode_example, contents),
            "none" if shard % 2 else "gzip",
        )
    (tmp_path / "info.json").write_text("{}")
    code = """
        import os, sys, numpy as np, tflite_parse as tp
        from support.local_ray import start_ray
        ray = start_ray()
        from tflite_parse.ray import ModelStage, read_examples

        specs = {"miles": tp.FixedLenFeature([], "float32"), "extras": tp.RaggedFeature("string")}
        rows = sorted(read_examples(sys.argv[1], specs).take_all(), key=lambda row: row["miles"])
        assert [row["miles"] for row in rows] == list(range(200))
        assert list(rows[2]["extras"]) == [b"a\\0", b"a\\0"]

        assert read_examples("file://" + os.path.dirname(sys.argv[1])).count() == 200

        model, dataset = tp.Model(sys.argv[2]), read_examples(sys.argv[1]).materialize()
        rows = dataset.map_batches(
            ModelStage, fn_constructor_args=[model], fn_constructor_kwargs={"keep": ["record"]},
            batch_size=16, compute=ray.data.ActorPoolStrategy(size=2),
        ).take_all()
        assert sorted(row["record"] for row in rows) == sorted(tp.read_records(sys.argv[1]))
        expected = model([row["record"] for row in rows])["fare"]
        assert [row["fare"] for row in rows] == expected.tolist()
        print("rows:", len(rows))
    """
    arguments = tmp_path / "trips@4.gz", ROOT / "examples/fares.tflite"
    assert "rows: 200" in run_python(code, *arguments, launcher=local_ray.ISOLATED)
