"""What every command does with bad files and pipes."""

import subprocess

from support.command import COMMAND, FARES, TRIPS, cli

import tflite_parse as tp


def test_bad_files_are_named(tmp_path):
    (tmp_path / "cut").write_bytes(TRIPS.read_bytes()[:-1])
    assert "cut, record 2, offset" in cli("cat", tmp_path / "cut", code=2)
    assert "absent: No such file" in cli("inspect", tmp_path / "absent", code=2)
    assert "trips.tfrecord: it is not a .tflite" in cli("run", TRIPS, FARES, code=2)
    assert "is also an input" in cli("run", FARES, tmp_path / "cut", "-o", tmp_path / "cut", code=2)


def test_a_closed_pipe_is_quiet(tmp_path):
    tp.write_records(tmp_path / "many", list(tp.read_records(TRIPS)) * 20_000)
    with subprocess.Popen(
        [*COMMAND, "run", FARES, tmp_path / "many"], stdout=-1, stderr=-1
    ) as process:
        assert process.stdout.readline().startswith(b'{"fare"')
        process.stdout.close()
        assert process.stderr.read() == b""
