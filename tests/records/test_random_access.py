"""RecordSource, and its index files."""

import concurrent.futures
import os
import pickle

import fsspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import run_python
from support.frames import framed

import tflite_parse as tp
from tflite_parse.records import index

RECORDS = [bytes([n % 251]) * (n * n % 9001) for n in range(400)]


@pytest.fixture(scope="module", params=["local", "memory"])
def source(request, tmp_path_factory):
    folder = ("memory:/" if request.param == "memory" else "") + str(tmp_path_factory.mktemp("a"))
    for name, part in zip("abcde", ([], RECORDS[:1], [], RECORDS[1:], []), strict=True):
        tp.write_records(f"{folder}/{name}", part)
    return tp.RecordSource(folder)


@given(st.lists(st.integers(0, 399)) | st.lists(st.integers(-400, 399)))
def test_any_records_in_any_order(source, numbers):
    expected = [RECORDS[n] for n in numbers]
    assert source.__getitems__(numbers) == [source[n] for n in numbers] == expected
    assert source.__getitems__(np.array(numbers, np.int32)) == expected


def test_it_is_a_sequence(source):
    assert (len(source), list(source), source[np.int64(7)]) == (400, RECORDS, RECORDS[7])
    for number, error in (
        (400, IndexError),
        (-401, IndexError),
        (2**70, IndexError),
        (1.0, TypeError),
    ):
        with pytest.raises(error):
            source.__getitems__([0, number])


def test_a_copy_has_the_same_repr_and_other_data_another(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tp.write_records("a", [b"one"])
    first = tp.RecordSource("a")
    assert first[0] == b"one"
    copy = pickle.loads(pickle.dumps(first))
    assert repr(first) == repr(tp.RecordSource("a")) == repr(copy)
    monkeypatch.chdir(tmp_path.parent)
    assert copy[0] == b"one"
    monkeypatch.chdir(tmp_path)
    del first, copy
    tp.write_records("a", [b"two", b"six"])
    assert (list(second := tp.RecordSource("a")), "2 records" in repr(second)) == (
        [b"two", b"six"],
        True,
    )


def test_threads_share_more_files_than_stay_open(tmp_path):
    for number, record in enumerate(RECORDS):
        (tmp_path / f"{number:03}").write_bytes(framed([record]))
    source, orders = (
        tp.RecordSource(tmp_path),
        [np.random.default_rng(n).permutation(400) for n in range(8)],
    )
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        found = list(pool.map(source.__getitems__, orders))
    assert found == [[RECORDS[n] for n in order] for order in orders]


@pytest.mark.skipif(os.name != "posix", reason="needs fork and a limit on open files")
def test_ten_thousand_shards_with_few_open_files_and_a_fork(tmp_path):
    for number in range(10_000):
        (tmp_path / f"{number:04}").write_bytes(framed([b"%d" % number]))
    code = """
        import os, resource, sys
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
        import tflite_parse as tp
        source = tp.RecordSource(sys.argv[1])
        source[0]
        is_parent = os.fork()
        is_right = list(map(int, source.__getitems__(range(10_000)))) == list(range(10_000))
        os._exit(not is_right) if not is_parent else print(is_right, os.wait()[1])
    """
    assert run_python(code, tmp_path).split() == ["True", "0"]


def test_only_the_lengths_of_large_records_are_read(tmp_path, monkeypatch):
    sizes, original = [], index.read_frames
    monkeypatch.setattr(
        index, "read_frames", lambda data, **k: sizes.append(len(data)) or original(data, **k)
    )
    tp.write_records(tmp_path / "a", [bytes(50_000)] * 20)
    assert (len(tp.RecordSource(tmp_path / "a")), sizes) == (20, [12] * 20)


def test_damage_is_located_and_spares_the_other_records(tmp_path):
    data, path = bytearray(framed([b"one", b"two", b"six"])), tmp_path / "b"
    data[19 + 13] ^= 1
    path.write_bytes(data)
    tp.write_records(tmp_path / "a", [b"first"])
    source = tp.RecordSource(tmp_path)
    with pytest.raises(tp.RecordFileError, match=r"b, record 1, offset 19: .*data fails"):
        source.__getitems__([0, 2, 3])
    assert source.__getitems__([3, 1]) == [b"six", b"one"]
    os.truncate(path, 38)
    with pytest.raises(tp.RecordFileError, match=r"record 2, offset 38: the file has changed"):
        source[3]
    for size in (5, 20, 37):
        path.write_bytes(data[:size])
        with pytest.raises(tp.RecordFileError, match="cut short"):
            tp.RecordSource(path)


def test_a_compressed_file_is_refused_with_the_command_that_rewrites_it(tmp_path):
    tp.write_records(tmp_path / "a.gz", [b""])
    with pytest.raises(tp.RecordFileError, match=r"tflite-parse copy .*a\.gz -o"):
        tp.RecordSource(tmp_path / "a.gz")


def test_indexes_are_written_in_dalis_format_and_used(tmp_path, monkeypatch):
    tp.write_records(tmp_path / "a@3.tfrecord", [b"one", b"three"])
    tp.write_records(tmp_path / "b.tfrecord", [b"", b"six"])
    written = tp.RecordSource(tmp_path).write_indexes()
    assert (tmp_path / "b.tfrecord.idx").read_bytes() == b"0 16\n16 19\n"
    monkeypatch.delattr(index, "_scan")
    expected = [b"one", b"three", b"", b"six"]
    assert list(tp.RecordSource(tmp_path / "*", indexes=written)) == expected
    (tmp_path / "b.tfrecord.idx").unlink()
    (tmp_path / "b.tfindex").write_bytes(b"\xef\xbb\xbf0 16\r\n16\t19\r\n\r\n")
    assert list(tp.RecordSource(tmp_path)) == expected


@pytest.mark.parametrize(
    "sizes", [[], [1, 2, 3], [1, 2, 3, 4, 5], [2, 1, 3, 4], [1, 3, 2, 4], [1, 21, 4]]
)
def test_a_stale_index_is_an_error(tmp_path, sizes):
    tp.write_records(path := tmp_path / "a", map(bytes, [1, 2, 3, 4]))
    tp.RecordSource(path).write_indexes()
    tp.write_records(path, map(bytes, sizes))
    with pytest.raises(tp.RecordFileError, match=r"a\.idx is stale"):
        list(tp.RecordSource(path))
    tp.RecordSource(path, indexes=False).write_indexes()
    assert list(map(len, tp.RecordSource(path))) == sizes


@pytest.mark.parametrize("text", [b"0\n", b"0 19 1\n", b"zero 19\n", b"\xff", b"0 " + b"9" * 30])
def test_what_is_no_index(tmp_path, text):
    tp.write_records(tmp_path / "a", [b"one"])
    (tmp_path / "a.idx").write_bytes(text)
    with pytest.raises(ValueError, match=r"a\.idx(: an index must have| is stale)"):
        tp.RecordSource(tmp_path / "a")


def test_an_index_never_replaces_its_records(tmp_path):
    tp.write_records(tmp_path / "a", RECORDS[:3])
    with pytest.raises(ValueError, match="would replace a file of records"):
        tp.RecordSource(tmp_path / "a").write_indexes([tmp_path / "." / "a"])
    assert list(tp.read_records(tmp_path / "a")) == RECORDS[:3]


def test_indexes_are_found_in_a_store(tmp_path):
    url = f"memory:/{tmp_path}/a@2"
    tp.write_records(url, RECORDS[:4])
    tp.RecordSource(url).write_indexes()
    assert list(tp.RecordSource(url)) == RECORDS[:4]
    tp.write_records(url, RECORDS[:6])
    with pytest.raises(tp.RecordFileError, match="is stale"):
        tp.RecordSource(url)


def test_neighbouring_records_in_a_store_take_one_request(tmp_path, monkeypatch):
    tp.write_records(url := f"memory:/{tmp_path}/a@2", RECORDS[:10])
    source, requests, store = tp.RecordSource(url), [], fsspec.filesystem("memory")
    read = store.cat_file
    monkeypatch.setattr(store, "cat_file", lambda *a, **k: requests.append(a) or read(*a, **k))
    assert list(source) == RECORDS[:10]
    assert len(requests) == 2
