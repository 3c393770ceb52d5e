"""tflite-parse copy"""

import gzip
import os
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.command import COMMAND, FARES, TRIPS, cli, lines
from support.frames import framed, numbered

import tflite_parse as tp
from tflite_parse.cli.commands.copy import copy


def read(path):
    return list(tp.read_records(path))


def test_resharding_keeps_the_order_and_every_byte(tmp_path):
    records = [b"not an Example", *numbered(range(99))]
    tp.write_records(tmp_path / "a@3.gz", records)
    cli("copy", tmp_path / "a@3.gz", "-o", tmp_path / "b@7")
    assert read(tmp_path / "b@7") == records
    assert {len(read(path)) for path in tmp_path.glob("b-*")} == {14, 15}
    assert "is also an input" in cli("copy", tmp_path, "-o", tmp_path / "b@7", code=2)


def test_from_a_pipe_to_shards_and_to_a_pipe(tmp_path):
    cli("copy", "-", "-o", tmp_path / "a@2.jsonl.gz", "--limit", 3, text=framed(numbered(range(9))))
    last = gzip.decompress((tmp_path / "a-00001-of-00002.jsonl.gz").read_bytes())
    assert last == b'{"x": [2]}\n'
    done = subprocess.run([*COMMAND, "copy", tmp_path, "-o", "-"], capture_output=True, check=True)
    assert done.stdout == framed(numbered(range(3)))


@pytest.mark.parametrize(("name", "count"), [("b@2", 3), ("b.jsonl", 2), ("b.parquet", 2)])
def test_salvage(tmp_path, name, count):
    data = bytearray(framed([*numbered([1, 2]), b"\xff", *numbered([3])]))
    data[14] ^= 1
    (tmp_path / "a").write_bytes(data)
    arguments = ["copy", tmp_path / "a", "-o", tmp_path / name]
    assert "a, record 0, offset 0" in cli(*arguments, code=2)
    assert os.listdir(tmp_path) == ["a"]
    done = subprocess.run([*COMMAND, *arguments, "--skip-damaged"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("Skipped")) == (0, 4 - count)
    assert f"Copied {count} records" in done.stderr


def test_to_parquet(tmp_path):
    cli("copy", "-", "-o", tmp_path / "a.parquet", text='{"n": 1, "s": ["a", "b"]}\n{"f": 0.5}')
    assert pq.read_table(tmp_path / "a.parquet").to_pylist() == [
        {"f": None, "n": 1, "s": ["a", "b"]},
        {"f": 0.5, "n": None, "s": None},
    ]


@pytest.mark.parametrize("name", ["a.csv", "a.tfrecord.zst"])
def test_a_name_that_promises_what_we_cannot_write(tmp_path, name):
    assert "cannot be written" in cli("copy", TRIPS, "-o", tmp_path / name, code=2)


def test_through_parquet_and_back(tmp_path):
    text = (
        '{"b": [{"base64": "/w=="}], "f": [0.1], "n": [1, 2], '
        '"steps": {"steps": [["a"], ["b", "c"]]}}\n'
        '{"n": {"int64": []}, "steps": {"steps": []}}\n{}\n'
    )
    done = subprocess.run(
        [*COMMAND, "copy", "-", "-o", "-", "--format", "parquet"], input=text.encode(), stdout=-1
    )
    assert cli("cat", "-", text=done.stdout) == text


def test_parquet_behind_a_url():
    tp.write_records("memory://copy/a", numbered(range(5)))
    for source, target in (("a", "b@2.parquet"), ("b@2.parquet", "c.gz")):
        copy.main(
            [f"memory://copy/{source}", "-o", f"memory://copy/{target}"], standalone_mode=False
        )
    assert read("memory://copy/c.gz") == numbered(range(5))


def test_a_model_reads_its_own_columns_as_its_own_types(tmp_path):
    columns = {"miles": [3, 3], "passengers": [2.0, None], "when": pa.array([0, 1], pa.date32())}
    pq.write_table(pa.table(columns), path := tmp_path / "a.parquet")
    assert [line["per_person"] for line in lines(cli("run", FARES, path))] == [5, 10]
    assert "a.parquet: feature 'when'" in cli("copy", path, "-o", tmp_path / "b", code=2)
    path.write_bytes(path.read_bytes()[:-1])
    assert "cannot be read as Parquet" in cli("cat", path, code=2)


def test_floats_that_json_writes_as_whole_numbers(tmp_path):
    text, arguments = '{"x": 3}\n{"x": 2.5}', ["copy", "-", "-o", tmp_path / "a.parquet"]
    assert "--float makes it one type" in cli(*arguments, text=text, code=2)
    cli(*arguments, "--float", "x", text=text)
    assert pq.read_table(tmp_path / "a.parquet").to_pydict() == {"x": [3, 2.5]}


def test_parquet_is_read_on_past_a_bad_row_group_and_a_bad_value(tmp_path):
    path, values = tmp_path / "a.parquet", [0.5] * 25 + [1e39] + [1.5] * 4
    pq.write_table(pa.table({"x": values}), path, row_group_size=10)
    path.write_bytes(b"PAR1" + b"\xff" * 16 + path.read_bytes()[20:])
    group, value, summary = subprocess.run(
        [*COMMAND, "verify", path], stdout=-1, text=True
    ).stdout.splitlines()
    assert "record 0: 10 rows cannot be read" in group
    assert "record 25: feature 'x'" in value
    assert "sound records: 19, problems: 2" in summary


def test_a_shard_number_may_follow_the_suffix(tmp_path):
    cli("copy", TRIPS, "-o", tmp_path / "a.jsonl@2.gz")
    assert gzip.decompress((tmp_path / "a.jsonl-00000-of-00002.gz").read_bytes()).startswith(b"{")
    tp.write_records(tmp_path / "b.gz@1", [b"x"])
    assert gzip.decompress((tmp_path / "b.gz-00000-of-00001").read_bytes()) == framed([b"x"])
    with pytest.raises(ValueError, match="zstd cannot be written"):
        tp.write_records(tmp_path / "c.zst@2", [])
