"""Folders, links and URLs."""

import functools
import http.server
import os
import threading
import zipfile

import fsspec
import pytest
from support.command import cli
from support.frames import framed, numbered

import tflite_parse as tp

SIDECARS = ["_SUCCESS", ".a.crc", "a.crc", "a.idx", "info.json", "labels.txt", "_temporary/0/a"]


def read(paths):
    return list(tp.read_records(paths))


@pytest.fixture(params=["local", "memory", "file"])
def folder(request, tmp_path):
    yield {"local": "", "memory": "memory:/", "file": "file://"}[request.param] + str(tmp_path)
    fsspec.filesystem("memory").store.clear()


def put(path, data):
    with fsspec.open(path, "wb", auto_mkdir=True) as file:
        file.write(data)


def test_a_folder_gives_its_record_files_in_order(folder):
    for name in ["b", "a", "day=1/c", *SIDECARS]:
        put(f"{folder}/_data/{name}", framed([name.encode()]))
    assert read(f"{folder}/_data") == read(f"{folder}/_data/") == [b"a", b"b", b"day=1/c"]
    assert read(f"{folder}/_data/a*") == [b"a"]
    assert read(f"{folder}/_data/*.json") == [b"info.json"]
    put(f"{folder}/notes/info.json", b"{}")
    with pytest.raises(FileNotFoundError, match=r"no record files; .*info\.json"):
        read(f"{folder}/notes")


def test_writing_and_reading_shards(folder):
    records = numbered(range(10))
    assert tp.write_records(f"{folder}/a@3.gz", iter(records)) == 10
    assert read(f"{folder}/a@3.gz") == read(f"{folder}/a-*.gz") == read(folder) == records
    with pytest.raises(TypeError):
        tp.write_records(f"{folder}/a@3.gz", [b"", b"", None])
    system, path = fsspec.url_to_fs(folder)
    assert (read(folder), len(system.ls(path))) == (records, 3)
    system.rm(f"{path}/a-00001-of-00003.gz")
    for pattern, missing in (("a@3.gz", "a-00001"), ("b*", "b"), ("c", "c")):
        with pytest.raises(FileNotFoundError, match=f"/{missing}"):
            tp.read_records(f"{folder}/{pattern}")


def test_a_shard_set_at_the_root_of_a_store():
    tp.write_records("memory://root@2", [b"one", b"two"])
    assert read("memory://root@2") == [b"one", b"two"]


def test_a_folder_is_no_name_to_write_to(folder):
    with pytest.raises(IsADirectoryError):
        tp.write_records(f"{folder}/new/", [])


def test_two_readers_of_one_file_keep_their_own_places(folder):
    tp.write_records(f"{folder}/a", records := [bytes([n]) * 400_000 for n in range(8)])
    pairs = zip(tp.read_records(f"{folder}/a"), tp.read_records(f"{folder}/a"), strict=True)
    assert [one for one, other in pairs if one == other] == records


def test_a_set_of_paths_is_sorted(tmp_path):
    tp.write_records(tmp_path / "a@20", numbered(range(20)))
    assert read(set(map(str, tmp_path.iterdir()))) == numbered(range(20))


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_links_lead_to_no_file_twice(tmp_path, monkeypatch):
    put(f"{tmp_path}/top/real/a.rec", framed([b"a"]))
    put(f"{tmp_path}/outside/b.rec", framed([b"b"]))
    links = {"alias": "real", "real/up": "..", "real/here": ".", "z.rec": "real/a.rec"}
    for name, target in (links | {"far": "../outside"}).items():
        (tmp_path / "top" / name).symlink_to(target)
    monkeypatch.chdir(tmp_path / "top")
    for pattern in (".", "**", "**/*.rec", "*/*.rec", tmp_path / "top/**/*.rec", "../top"):
        assert sorted(read(pattern)) == [b"a", b"b"]


@pytest.fixture
def server(tmp_path):
    """The URL of `tmp_path`, and the paths that were asked for."""
    pytest.importorskip("aiohttp")
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append((self.command, self.path))

        def send_head(self):
            return self.send_error(403) if self.path == "/private" else super().send_head()

        def end_headers(self):
            super().end_headers()
            if self.path == "/dropped":
                os.truncate(tmp_path / "dropped", 19 if self.command == "GET" else 38)

    handler = functools.partial(Handler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_http_opens_lazily_and_needs_no_ranges(tmp_path, server):
    (url, asked), records = server, [bytes([n]) * 1_000_000 for n in range(20)]
    tp.write_records(tmp_path / "a@2", records)
    reader = tp.read_records(f"{url}/a@2")
    assert asked == []
    assert next(reader) == records[0]
    assert {path for _, path in asked} == {"/a-00000-of-00002"}
    assert list(reader) == records[1:]
    assert [command for command, _ in asked].count("GET") == 2
    assert read(f"{url}/") == read(f"{url}/a-*") == records
    assert read(f"{url}/a-00001-of-00002?signature=x") == records[10:]


def test_http_failures_name_the_url(tmp_path, server):
    tp.write_records(tmp_path / "dropped", [b"one", b"two"])
    with pytest.raises(OSError, match="/dropped"):
        read(f"{server[0]}/dropped")
    with pytest.raises(OSError, match="Forbidden"):
        read(f"{server[0]}/private")
    with pytest.raises(FileNotFoundError, match="/absent"):
        read(f"{server[0]}/absent")
    with pytest.raises(OSError, match="cannot be written over HTTP"):
        tp.write_records(f"{server[0]}/new", [])


def test_the_command_line_takes_urls(tmp_path, server):
    tp.write_records(tmp_path / "a.gz", numbered([4]))
    assert cli("cat", f"{server[0]}/a.gz") == '{"x": [4]}\n'
    assert "/absent: No such file" in cli("cat", f"{server[0]}/absent", code=2)


def test_a_folder_is_not_written_to_as_a_file(folder):
    put(f"{folder}/inner/a", framed([b"a"]))
    with pytest.raises(IsADirectoryError):
        tp.write_records(f"{folder}/inner", [b"b"])


def test_a_folder_whose_name_looks_like_a_pattern(folder):
    put(f"{folder}/run[1]/a", b"")
    tp.write_records(f"{folder}/run[1]/a", [b"b"])
    assert read(f"{folder}/run[1]") == [b"b"]


def test_files_in_an_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("data/a", framed([b"a"]))
    assert read(f"zip://data::file://{tmp_path}/all.zip") == [b"a"]
