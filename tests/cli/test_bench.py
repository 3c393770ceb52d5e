"""tflite-parse bench"""

import json

import pytest
from support import DATA
from support.command import cli


def test_bench_reports_each_of_our_nodes():
    folder = DATA / "models/module_varlen_embed_sparse"
    arguments = "bench", folder / "flex.tflite", DATA / "records.tfrecord", "--seconds", 0
    report = json.loads(cli(*arguments, "--batch-size", 4, "--json"))
    assert (report["batch_size"], report["calls"]) == (4, 5)
    counts = {node["op"]: node["count"] for node in report["nodes"]}
    assert counts == {"TfliteParseFeatures": 5, "remainder": 5}
    assert sum(node["share"] for node in report["nodes"]) == pytest.approx(1)
    assert "Throughput" in cli(*arguments)
