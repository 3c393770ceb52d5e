"""What every command does with bad files and pipes."""

import gzip
import os
import shlex
import shutil
import subprocess

import pytest
from support import ROOT
from support.command import COMMAND, FARES, TRIPS, cli
from support.frames import framed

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


posix_only = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")


def shell(line, folder):
    """Runs a line in which `tp` is the command, and $FARES a model."""
    script = f'tp() {{ {shlex.join(COMMAND)} "$@"; }}; FARES={shlex.quote(str(FARES))}; {line}'
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(
        ["sh", "-c", script], cwd=folder, env=environment, capture_output=True, text=True
    )


@posix_only
@pytest.mark.parametrize(
    "line",
    [
        "tp run $FARES '*.tfrecord' -o a.tfrecord",
        "ln a.tfrecord b; tp build . -o b",
        "tp build - -o a.tfrecord < a.tfrecord",
        "tp cat a.tfrecord >> a.tfrecord",
        "tp run $FARES local://$PWD/a.tfrecord -o a.tfrecord",
        "tp copy simplecache::file://$PWD/a.tfrecord --limit 1 -o a.tfrecord",
    ],
)
def test_an_input_is_never_the_output(tmp_path, line):
    shutil.copy(TRIPS, tmp_path / "a.tfrecord")
    done = shell(line, tmp_path)
    assert (done.returncode, "is also an input" in done.stderr) == (2, True)
    assert (tmp_path / "a.tfrecord").read_bytes() == TRIPS.read_bytes()


@posix_only
def test_standard_output_by_any_name_is_appended_to(tmp_path):
    build = f"tp build {shlex.quote(str(TRIPS))} -o"
    shell(f"echo old > log; {build} - >> log; {build} /dev/stdout >> log; {build} file", tmp_path)
    assert (tmp_path / "log").read_bytes() == b"old\n" + (tmp_path / "file").read_bytes() * 2


@posix_only
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ln -s loop loop; tp cat loop", "loop: Too many levels"),
        ("ln -s loop loop; echo '{\"x\": 1}' | tp build - -o loop", "loop: Too many levels"),
        ("tp cat - <&-", "standard input: it is closed"),
        ("echo {} | tp cat - >&-", "standard output: it is closed"),
        ("tp cat /dev/stdin <&-", "standard input: it is closed"),
        ("export TFLITE_PARSE_CPU=z80; echo {} | tp cat -", "TFLITE_PARSE_CPU must be"),
        ("tp cat absent 2>&-", ""),
    ],
)
def test_bad_input_exits_with_2_and_no_traceback(tmp_path, line, message):
    done = shell(line, tmp_path)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (2, "", False)
    assert message in done.stderr


@posix_only
def test_a_crash_has_its_own_code_and_a_traceback_if_asked(tmp_path):
    (tmp_path / "broken.py").write_text("raise EOFError('on purpose')")
    for flag in ("", "--verbose"):
        done = shell(f"tp {flag} inspect $FARES --resolver broken:ops", tmp_path)
        assert (done.returncode, "Traceback" in done.stderr) == (70, bool(flag))
        assert "EOFError: on purpose" in done.stderr


@pytest.mark.parametrize("data", [TRIPS.read_bytes() + b"junk", b'{"x": 1}\n' * 3 + b"{"])
def test_cat_prints_all_that_comes_before_damage(data):
    for given in (data, gzip.compress(data)[:-4]):
        done = subprocess.run([*COMMAND, "cat", "-"], input=given, capture_output=True, cwd=ROOT)
        assert (done.returncode, len(done.stdout.splitlines())) == (2, 3)


def test_run_prints_all_that_comes_before_a_bad_record():
    data = framed([*tp.read_records(TRIPS), b"\x0a\xff"])
    done = subprocess.run([*COMMAND, "run", FARES, "-"], input=data, capture_output=True, cwd=ROOT)
    assert (done.returncode, len(done.stdout.splitlines())) == (2, 3)
    assert b"record 3" in done.stderr


@posix_only
def test_a_native_crash_is_not_silent(tmp_path):
    (tmp_path / "broken.py").write_text("import os; os.abort()")
    done = shell("ulimit -c 0; tp inspect $FARES --resolver broken:ops", tmp_path)
    assert "Fatal Python error: Aborted" in done.stderr
