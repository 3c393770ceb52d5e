"""Reading and writing TFRecord files."""

import gzip
import io
import os
import struct
import zlib

import fsspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import measures_memory, run_python
from support.frames import COMPRESS, X, each_compression, framed, header, numbered, read
from support.strategies import damaged

import tflite_parse as tp


@pytest.fixture(scope="module")
def varied():
    """Records that are empty, end in NUL, straddle blocks and outgrow them."""
    rng = np.random.default_rng(0)
    small = [rng.bytes(size) + b"\0" for size in rng.integers(0, 3000, 1000)]
    return [b"", *small, rng.bytes(700_000), bytes(9_000_000), b"\0", rng.bytes(1_100_000)]


@each_compression
def test_content_decides_the_format(tmp_path, varied, compression, cpu_variant):
    path = tmp_path / ("plain.gz" if compression == "none" else "compressed.tfrecord")
    path.write_bytes(COMPRESS[compression](framed(varied)))
    assert list(tp.read_records(path)) == varied


@each_compression
def test_tensorflow_reads_what_we_write_and_the_reverse(tf, tmp_path, varied, compression):
    path, kind = str(tmp_path / "file"), compression.upper().replace("NONE", "")
    assert tp.write_records(path, iter(varied), compression) == len(varied)
    assert list(tf.data.TFRecordDataset(path, kind).as_numpy_iterator()) == varied
    with tf.io.TFRecordWriter(path, kind) as writer:
        for record in varied:
            writer.write(record)
    assert list(tp.read_records(path)) == varied


@pytest.mark.parametrize("size", [0x8B1F, 0x9C78, 0x0178])
def test_a_plain_file_whose_first_length_spells_a_magic(size):
    assert read(framed([bytes(size)])) == [bytes(size)]


def test_every_gzip_member_is_read():
    data = framed(numbered(range(100)))
    members = [gzip.compress(part) for part in (data[:5], b"", data[5:1000], data[1000:])]
    assert read(b"".join(members) + bytes(512)) == numbered(range(100))
    with pytest.raises(tp.RecordFileError, match="gzip data"):
        read(b"".join(members) + b"trailing garbage")


@each_compression
def test_an_empty_file_has_no_records(compression):
    assert read(COMPRESS[compression](b"")) == []


@each_compression
def test_every_cut_is_an_error(compression):
    data = COMPRESS[compression](framed([b"only record"]))
    for size in range(1, len(data)):
        with pytest.raises(tp.RecordFileError, match="cut short"):
            read(data[:size])


@pytest.mark.parametrize(
    ("at", "message"), [(0, "length fails"), (12, "data fails"), (15, "data fails")]
)
def test_corruption_is_located_after_the_good_records(tmp_path, at, message):
    data, path = bytearray(framed([b"one", b"two", b"six"])), tmp_path / "bad.tfrecord"
    data[38 + at] ^= 1
    path.write_bytes(data)
    records = tp.read_records(path)
    assert [next(records), next(records)] == [b"one", b"two"]
    with pytest.raises(
        tp.RecordFileError, match=rf"bad\.tfrecord, record 2, offset 38: .*{message}"
    ):
        next(records)
    if at:
        assert len(list(tp.read_records(path, verify=False))) == 3


@pytest.mark.parametrize(
    "data", [b"name,age\nann,3\n", gzip.compress(b"name,age\nann,3\n", mtime=0)]
)
def test_what_is_no_tfrecord(data):
    with pytest.raises(tp.RecordFileError, match="TFRecord"):
        read(data)


@measures_memory
@pytest.mark.parametrize(("length", "message"), [(2**31 - 1, "cut short"), (2**60, "limit")])
def test_a_false_length_allocates_nothing_for_it(tmp_path, length, message):
    (tmp_path / "file").write_bytes(header(length) + bytes(3_000_000))
    code = """
        import resource, sys, tflite_parse as tp
        records = tp.read_records(sys.argv[1])
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**26, -1))
        try:
            next(records)
        except tp.RecordFileError as error:
            print(error)
    """
    assert message in run_python(code, tmp_path / "file")


@given(
    st.lists(st.binary(max_size=40), min_size=1, max_size=5),
    st.sampled_from(list(COMPRESS)),
    st.data(),
)
def test_damage_never_gives_a_wrong_record(records, compression, data):
    found = []
    try:
        found.extend(
            tp.read_records(io.BytesIO(data.draw(damaged(COMPRESS[compression](framed(records))))))
        )
    except tp.RecordFileError as error:
        assert error.record == len(found)  # noqa: PT017
    assert found == records[: len(found)]


class Trickle:
    """A stream with only `read`, which gives a few bytes at a time."""

    def __init__(self, data):
        self._file = io.BytesIO(data)

    def read(self, size):
        return self._file.read(min(size, 5))


@each_compression
def test_file_objects(compression):
    data = COMPRESS[compression](framed(numbered(range(9))))
    with fsspec.open("memory://records", "wb") as file:
        file.write(data)
    with fsspec.open("memory://records") as file:
        assert list(tp.read_records([file, Trickle(data)])) == numbered(range(9)) * 2
    with pytest.raises(TypeError, match="binary mode"):
        list(tp.read_records(io.StringIO("text")))


@pytest.fixture
def shards(tmp_path):
    for index, numbers in enumerate([range(7), range(7, 7), range(7, 40_000)]):
        tp.write_records(
            tmp_path / f"data-{index:05}-of-00003.gz",
            numbered(numbers[:50]) + numbered([99]) * len(numbers[50:]),
        )
    return tmp_path


def test_globs_shard_sets_and_literal_names(shards):
    by_glob = list(tp.read_records(shards / "data-*"))
    assert by_glob[:9] == numbered(range(9))
    assert list(tp.read_records(f"{shards}/data@3.gz")) == by_glob
    (shards / "[x]@2").write_bytes(framed([b"literal"]))
    assert list(tp.read_records(shards / "[x]@2")) == [b"literal"]
    (shards / "data-00001-of-00003.gz").unlink()
    for pattern, missing in (("data@3.gz", "data-00001"), ("nothing*", "nothing")):
        with pytest.raises(FileNotFoundError, match=missing):
            tp.read_records(shards / pattern)


@pytest.mark.parametrize("count", [1, 2, 3, 4, 7, 11])
def test_shards_cover_every_record_once(tmp_path, count):
    filler = tp.encode_example({"filler": bytes(30_000)})  # so that a file is several blocks
    for index, numbers in enumerate([range(101), range(101, 101), range(101, 105)]):
        tp.write_records(tmp_path / f"{index}", [record + filler for record in numbered(numbers)])
    seen = [
        number
        for index in range(count)
        for batch in tp.read_batches(tmp_path / "*", X, 8, shard=(index, count))
        for number in batch["x"].tolist()
    ]
    assert sorted(seen) == list(range(105))


def test_batches_run_on_across_files(shards):
    sizes = [len(batch["x"]) for batch in tp.read_batches(shards / "data-*", X, 15_000)]
    assert sizes == [15_000, 15_000, 10_000]
    assert len(list(tp.read_batches(shards / "data-*", X, 15_000, drop_remainder=True))) == 2


def test_rows_of_different_lengths_in_one_batch():
    rows = [[b"a", b"b\0"], [], [b""]]
    data = framed([tp.encode_example({"x": np.array(row, object)}) for row in rows])
    (batch,) = tp.read_batches(io.BytesIO(data), {"x": tp.RaggedFeature("string")}, 3)
    assert batch["x"].to_list() == rows


def test_a_model_or_a_sequence_parser_takes_the_place_of_features():
    data = framed([tp.encode_sequence_example({"x": 4}, {"y": [1, 2]})])
    parser = tp.SequenceParser(X, {"y": tp.FixedLenSequenceFeature([], "int64")})
    assert next(tp.read_batches(io.BytesIO(data), parser, 2))[2]["y"].tolist() == [2]
    assert next(tp.read_batches(io.BytesIO(data), tp.Model(tp.build_model(X)), 2))[
        "x"
    ].tolist() == [4]


@pytest.mark.parametrize("shard", [None, (3, 4)])
def test_a_parse_error_names_the_file_and_its_record(tmp_path, shard):
    tp.write_records(tmp_path / "a", numbered(range(5)))
    tp.write_records(tmp_path / "b", [*numbered(range(3)), b""])
    with pytest.raises(tp.ParseError, match=r"/b, record 3, feature 'x'"):
        list(tp.read_batches(tmp_path / "*", X, 100, shard=shard))


@pytest.mark.parametrize("arguments", [{"batch_size": 0}, {"batch_size": 1, "shard": (2, 2)}])
def test_bad_arguments_are_refused_at_once(arguments):
    with pytest.raises(ValueError, match="must be"):
        tp.read_batches(io.BytesIO(), X, **arguments)


@measures_memory
@each_compression
def test_memory_is_flat_on_a_file_ten_times_larger(tmp_path, compression):
    record = tp.encode_example({"x": 1, "filler": bytes(1000)})
    code = """
        import sys, tflite_parse as tp
        batches = tp.read_batches(sys.argv[1], {"x": tp.FixedLenFeature([], "int64")}, 256)
        print(sum(len(batch["x"]) for batch in batches))
        print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
    """
    peaks = []
    for count in (10_000, 100_000):
        tp.write_records(tmp_path / "file", [record] * count, compression)
        total, kilobytes = map(int, run_python(code, tmp_path / "file").split())
        assert total == count
        peaks.append(kilobytes)
    assert peaks[1] - peaks[0] < 4000


@pytest.mark.parametrize("flags", range(0, 32, 2))
def test_gzip_headers_with_any_optional_fields(flags):
    data = framed(numbered(range(3)))
    fields = {4: b"\6\0AB\2\0xy", 8: b"name.tfrecord\0", 16: b"a comment\0"}
    head = b"\x1f\x8b\x08" + bytes([flags]) + bytes(6)
    head += b"".join(field for flag, field in fields.items() if flags & flag)
    head += struct.pack("<H", zlib.crc32(head) & 0xFFFF) if flags & 2 else b""
    member = head + gzip.compress(data)[10:]
    assert list(tp.read_records([io.BytesIO(member), Trickle(member * 2)])) == read(data) * 3


@pytest.mark.parametrize(
    ("name", "data", "kind"),
    [
        ("file", b"\x28\xb5\x2f\xfd" + bytes(20), "zstd"),
        ("file", b"\xff\x06\0\0sNaPpY" + bytes(20), "Snappy"),
        ("file", b"\0\0\0\x15\x13\x48" + framed([b"one"]), "Snappy"),
        ("file", b"\0\0\0\x13\0\0\0\x15\x13\x48" + framed([b"one"]), "Snappy"),
        ("file.snappy", b"anything else, really", "Snappy"),
        ("file", bytes.fromhex("83af70d10d884a3f") + bytes(56), "ArrayRecord"),
    ],
)
def test_other_formats_are_refused_by_name(tmp_path, name, data, kind):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(tp.RecordFileError, match=f"the file is {kind}, not"):
        list(tp.read_records(tmp_path / name, on_error=print))


def test_compressed_files_work_without_isal(tmp_path):
    code = """
        import sys; sys.modules["isal"] = None
        import tflite_parse as tp
        tp.write_records(sys.argv[1], [b"one"])
        print(list(tp.read_records(sys.argv[1])))
    """
    assert run_python(code, tmp_path / "a.gz").strip() == "[b'one']"


@measures_memory
def test_a_shard_holds_only_its_own_records(tmp_path):
    tp.write_records(tmp_path / "file", [tp.encode_example({"x": 1, "y": bytes(1000)})] * 60_000)
    code = """
        import sys, tflite_parse as tp
        from support import resident_megabytes
        before = resident_megabytes()
        growth = lambda records: resident_megabytes() - before
        print(max(tp.read_batches(sys.argv[1], growth, 600, shard=(0, 100))))
    """
    assert float(run_python(code, tmp_path / "file")) < 25


@pytest.mark.skipif(os.name != "posix", reason="needs a pipe that does not block")
@pytest.mark.parametrize("data", [b"", framed([b"one"]), gzip.compress(framed([b"one"]), mtime=0)])
def test_a_pause_in_a_pipe_is_not_its_end(data):
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    with open(reading, "rb") as source, open(writing, "wb", 0) as target:
        target.write(data)
        with pytest.raises(BlockingIOError):
            list(tp.read_records(source))
