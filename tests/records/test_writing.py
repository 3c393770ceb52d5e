"""Writing files: none is lost, cut or given away."""

import io
import os
import stat
import threading

import numpy as np
import pytest
from support import run_python
from support.frames import each_compression, framed, numbered, read

import tflite_parse as tp

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "file"
    tp.write_records(path, [b"old"])
    with pytest.raises(TypeError, match="record 2000"):
        tp.write_records(path, [bytes(1000)] * 2000 + ["text"])
    assert (list(tp.read_records(path)), os.listdir(tmp_path)) == ([b"old"], ["file"])


@posix_only
def test_rewriting_keeps_links_and_permissions_and_may_read_the_old_file(tmp_path):
    path, link = tmp_path / "file", tmp_path / "link"
    tp.write_records(path, [b"old"])
    path.chmod(0o600)
    link.symlink_to(path)
    tp.write_records(link, (record + b"er" for record in tp.read_records(link)))
    assert (list(tp.read_records(path)), stat.S_IMODE(path.stat().st_mode)) == ([b"older"], 0o600)


@pytest.mark.parametrize("records", [b"one record", np.array([b"lost\0"])])
def test_writing_refuses_what_would_lose_data(records):
    with pytest.raises(TypeError):
        framed(records)


def test_a_read_only_file_is_not_replaced(tmp_path):
    tp.write_records(path := tmp_path / "file", [b"old"])
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        tp.write_records(path, [b"new"])
    assert list(tp.read_records(path)) == [b"old"]


@pytest.mark.skipif(os.name != "posix" or os.getuid() != 0, reason="only root gives files away")
@pytest.mark.parametrize("may_give_away", [True, False])
def test_a_replaced_file_keeps_its_owner(tmp_path, monkeypatch, may_give_away):
    def refuse(*_):
        raise PermissionError

    tp.write_records(path := tmp_path / "file", [b"old"])
    os.chown(path, 1234, 5678)
    if not may_give_away:
        monkeypatch.setattr(os, "chown", refuse)
    tp.write_records(path, [b"new"])
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)
    assert (list(tp.read_records(path)), os.listdir(tmp_path)) == ([b"new"], ["file"])


@each_compression
def test_short_writes_are_continued(compression):
    class Slow(io.BytesIO):
        def write(self, data):
            return super().write(data[:7])

    tp.write_records(file := Slow(), numbered(range(50)), compression)
    assert read(file.getvalue()) == numbered(range(50))


@posix_only
def test_a_pipe_that_does_not_block_gets_everything():
    records, found = [bytes(1000)] * 1000, []
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with open(reading, "rb") as source:
        (reader := threading.Thread(target=lambda: found.extend(tp.read_records(source)))).start()
        with open(writing, "wb", 0) as target:
            tp.write_records(target, records)
        reader.join()
    assert found == records


@pytest.mark.parametrize("suffix", ["zst", "snappy", "bz2", "xz", "lz4", "array_record"])
def test_a_suffix_that_promises_another_compression(tmp_path, suffix):
    with pytest.raises(ValueError, match="cannot be written"):
        tp.write_records(tmp_path / f"file.{suffix}", [b""])
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("form", [list, iter])
@pytest.mark.parametrize(("count", "sizes"), [(10, [3, 3, 2, 2]), (1, [1, 0, 0, 0])])
def test_a_shard_set_is_even_and_in_order(tmp_path, form, count, sizes):
    assert tp.write_records(tmp_path / "a@4.gz", form(numbered(range(count)))) == count
    assert list(tp.read_records(tmp_path / "a@4.gz")) == numbered(range(count))
    paths = sorted(tmp_path.iterdir())
    assert [len(list(tp.read_records(path))) for path in paths] == sizes
    assert (paths[3].name, paths[3].read_bytes()[:2]) == ("a-00003-of-00004.gz", b"\x1f\x8b")


def test_a_failed_write_leaves_every_old_shard(tmp_path):
    tp.write_records(tmp_path / "a@2", [b"one", b"two"])
    with pytest.raises(TypeError, match="record 3"):
        tp.write_records(tmp_path / "a@2", [b"", b"", b"", None])
    assert (list(tp.read_records(tmp_path)), len(os.listdir(tmp_path))) == ([b"one", b"two"], 2)


@posix_only
def test_there_may_be_more_shards_than_open_files(tmp_path):
    code = """
        import resource, sys, tflite_parse as tp
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
        print(tp.write_records(sys.argv[1], iter([b""] * 99)))
    """
    assert run_python(code, tmp_path / "a@50").strip() == "99"
