"""Other processes: pickling, fork and spawn, PyTorch and Ray."""

import importlib.util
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


@needs("torch")
def test_a_data_loader_with_two_workers_sees_each_record_once(tmp_path):
    tp.write_records(tmp_path / "file", [tp.encode_example({"x": n}) for n in range(101)])
    code = """
        import sys, torch, tflite_parse as tp
        sys.path.append(sys.argv[1])
        from torch_loader import Examples
        dataset = Examples(sys.argv[2], {"x": tp.FixedLenFeature([], "int64")}, 8)
        for context in ("fork", "spawn"):
            workers = {"num_workers": 2, "multiprocessing_context": context}
            loader = torch.utils.data.DataLoader(dataset, None, **workers)
            print(sorted(torch.cat([batch["x"] for batch in loader]).tolist()) == list(range(101)))
    """
    assert run_python(code, ROOT / "examples", tmp_path / "file").split() == ["True", "True"]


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
    code = """
        import os, sys, numpy as np, tflite_parse as tp
        from support.local_ray import start_ray
        ray = start_ray()
        from tflite_parse.ray import ModelStage, read_examples

        specs = {"miles": tp.FixedLenFeature([], "float32"), "extras": tp.RaggedFeature("string")}
        rows = sorted(read_examples(sys.argv[1], specs).take_all(), key=lambda row: row["miles"])
        assert [row["miles"] for row in rows] == list(range(200))
        assert list(rows[2]["extras"]) == [b"a\\0", b"a\\0"]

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
