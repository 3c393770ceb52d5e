"""Reading on past damage."""

import gzip
import io
import random
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.frames import X, framed, header, numbered, read

import tflite_parse as tp
from tflite_parse.records import tfrecord


def salvage(data, **options):
    errors = []
    records = read(bytes(data), on_error=errors.append, **options)
    return records, [(error.record, error.offset) for error in errors]


def test_each_changed_byte_costs_only_its_own_record():
    records = [b"zero", b"", b"two two", b"three"]
    frames = [framed([record]) for record in records]
    for number, frame in enumerate(frames):
        start = len(b"".join(frames[:number]))
        for at in range(start, start + len(frame)):
            data = bytearray(b"".join(frames))
            data[at] ^= 0x10
            assert salvage(data) == (records[:number] + records[number + 1 :], [(number, start)])


@given(st.lists(st.tuples(st.integers(1, 40), st.sampled_from("--cfgz")), max_size=8), st.randoms())
def test_every_sound_frame_is_found(plan, rng):
    data, sound = b"", []
    for number, (size, harm) in enumerate(plan):
        record = bytes([number + 1]) * size
        frame = framed([record])
        if harm == "c":
            frame = frame[: rng.randrange(1, len(frame) - 4)]
        elif harm == "f":
            frame = frame[:12] + b"?" + frame[13:]
        else:
            frame = {"g": b"junk" * size, "z": bytes(size), "-": b""}[harm] + frame
            sound.append(record)
        data += frame
    records, errors = salvage(framed([b"first"]) + data)
    assert records == [b"first", *sound]
    assert bool(errors) == any(harm != "-" for _, harm in plan)


def test_neighbours_are_reported_one_by_one():
    data = bytearray(framed([b"four"] * 6))
    for at in (20 + 13, 40 + 13, 60 + 1, 80 + 13):
        data[at] ^= 1
    assert salvage(data) == ([b"four"] * 2, [(1, 20), (2, 40), (3, 60), (4, 80)])


def test_a_file_inside_a_damaged_record_gives_no_records():
    data = bytearray(framed([b"!" + framed([b"inner"]), b"next"]))
    data[12] ^= 1
    assert salvage(data) == ([b"next"], [(0, 0)])


def test_a_cut_record_whose_length_leads_to_a_later_frame():
    data = framed([bytes(40)])[:36] + framed([b"four", b"next"])
    assert salvage(data) == ([b"four", b"next"], [(0, 0)])


@pytest.mark.parametrize("gap", [*range(2**20 - 34, 2**20 - 16, 3), 3_000_000])
def test_a_search_crosses_blocks(gap):
    data = framed([b"one"]) + random.Random(0).randbytes(gap) + framed([b"two"])
    assert salvage(data) == ([b"one", b"two"], [(1, 19)])


@pytest.mark.parametrize("between", [b"", framed([b"sound"])], ids=["alone", "mixed"])
def test_false_frames_are_summed_a_bounded_number_of_times(monkeypatch, between):
    summed, original = [], tfrecord.read_frames

    def read_frames(*arguments):
        frames = original(*arguments)
        summed.append(frames.next_bytes * (frames.fault == tfrecord.BAD_DATA))
        return frames

    monkeypatch.setattr(tfrecord, "read_frames", read_frames)
    data = (header(100_001) + between) * 2000 + framed([bytes(50_000)] * 4)
    records, _ = salvage(data)
    assert records == read(between) * 2000 + [bytes(50_000)] * 4
    assert sum(summed) < 10 * len(data)


def test_shards_report_each_error_once():
    data = bytearray(framed([bytes([n]) for n in range(7)]))
    data[17 * 4 + 12] ^= 1
    results = [salvage(data, shard=(index, 3)) for index in range(3)]
    assert results == [([b"\0", b"\3", b"\6"], []), ([b"\1"], [(4, 68)]), ([b"\2", b"\5"], [])]


@pytest.mark.parametrize("count", [5, 3000])
def test_compressed_files_give_all_that_comes_before_the_damage(count):
    records = [random.Random(n).randbytes(50) for n in range(count)]
    deflater = zlib.compressobj(wbits=31)
    whole = deflater.compress(framed(records)) + deflater.flush(zlib.Z_SYNC_FLUSH)
    wrong_sum = gzip.compress(framed(records))[:-8] + bytes(8)
    for data in (whole, whole + b"\xff" * 9, wrong_sum):
        assert salvage(data) == (records, [(count, 66 * count)])


def test_the_next_file_is_read_after_one_that_is_cut():
    errors, files = [], [io.BytesIO(framed([b"one", b"two"])[:-1]), io.BytesIO(framed([b"six"]))]
    assert list(tp.read_records(files, on_error=errors.append)) == [b"one", b"six"]
    assert ["cut short" in str(error) for error in errors] == [True]


def test_the_records_before_damage_come_before_its_error():
    batches = tp.read_batches(io.BytesIO(framed(numbered(range(4)))[:-1]), X, 10)
    assert next(batches)["x"].tolist() == [0, 1, 2]
    with pytest.raises(tp.RecordFileError):
        next(batches)


@given(st.lists(st.booleans(), max_size=30), st.integers(1, 8), st.booleans())
def test_batches_stay_full_without_the_records_that_do_not_parse(are_sound, size, drop):
    records = [numbered([n])[0] if ok else b"\xff" * (n % 2) for n, ok in enumerate(are_sound)]
    errors, sound = [], [n for n, ok in enumerate(are_sound) if ok]
    file = io.BytesIO(framed(records))
    batches = tp.read_batches(file, X, size, drop_remainder=drop, on_error=errors.append)
    expected = [sound[at : at + size] for at in range(0, len(sound), size)]
    assert [b["x"].tolist() for b in batches] == [e for e in expected if len(e) == size or not drop]
    unsound = [n for n, ok in enumerate(are_sound) if not ok]
    assert [error.record for error in errors] == unsound[: len(errors) if drop else None]


@pytest.mark.parametrize(("size", "first_bit"), [(0, 0), (0x78, 0), (0x100, 0), (0x9C78, 64)])
def test_a_damaged_first_length_does_not_pass_for_a_compression(size, first_bit):
    for bit in range(first_bit, 96):
        data = bytearray(framed([b"?" * size, b"next"]))
        data[bit // 8] ^= 1 << bit % 8
        assert salvage(data) == ([b"next"], [(0, 0)])
