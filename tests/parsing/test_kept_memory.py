"""What the array pool, the arena anchors, the slabs and the kept strings buy."""

import sys

import numpy as np
import pytest
from support import measures_memory, run_python

import tflite_parse as tp

# Prints the page faults of ten calls, and of making the same results plainly.
COUNT_FAULTS = """
    import resource, sys, numpy as np, tflite_parse as tp

    def faults(make):
        for _ in range(3):
            make()
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        for _ in range(10):
            make()
        return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

    if sys.argv[1] == "int64":
        values = np.ones(200_000, np.int64)
        print(faults(values.copy))
    else:
        values = np.char.encode(np.arange(200_000).astype(str))
        print(faults(lambda: values.astype(object)))
    parser = tp.Parser({"x": tp.FixedLenFeature([len(values)], sys.argv[1])}, 1)
    record = tp.encode_example({"x": values})
    print(faults(lambda: parser(record)))
"""


@measures_memory
@pytest.mark.skipif(sys.platform != "linux", reason="it counts on glibc's allocator")
@pytest.mark.parametrize("dtype", ["int64", "string"], ids=["the pool", "the anchors"])
def test_a_later_batch_needs_few_fresh_pages(monkeypatch, dtype):
    monkeypatch.setenv("MALLOC_MMAP_THRESHOLD_", "131072")  # glibc's own, which it may raise
    plainly, parsed = map(int, run_python(COUNT_FAULTS, dtype).split())
    assert parsed < plainly / 3


@measures_memory
def test_many_arrays_of_middling_size_need_no_fresh_pages(monkeypatch):
    # So that glibc gives memory back, whatever else lies on its heap.
    monkeypatch.setenv("MALLOC_MMAP_THRESHOLD_", "4096")
    monkeypatch.setenv("MALLOC_TOP_PAD_", "0")
    code = """
        import resource, tflite_parse as tp
        spec = {f"k{i}": tp.FixedLenFeature([], "int64", 0) for i in range(300)}
        parser, records = tp.Parser(spec, 1), [b""] * 1024
        for _ in range(2):
            before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
            for _ in range(10):
                parser(records)
        print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
    """
    assert int(run_python(code)) < 300  # one call's results fill 600 pages


def test_tiny_arrays_share_a_slab_but_no_values():
    keys = [f"k{i}" for i in range(200)]
    parser = tp.Parser(dict.fromkeys(keys, tp.FixedLenFeature([3], "float32", [0, 0, 0])))
    arrays = [*parser(b"").values(), *parser(b"").values()]
    for number, array in enumerate(arrays):
        array += number
    assert [array.tolist() for array in arrays] == [[number] * 3 for number in range(400)]
    assert max(array.base.nbytes for array in arrays) <= 1024
    assert len({id(array.base) for array in arrays}) < 10


def test_equal_strings_share_an_object_and_near_misses_do_not():
    strings = [bytes(size) for size in range(70)]
    strings += [
        string[:at] + b"\1" + string[at + 1 :] for string in strings for at in range(len(string))
    ]
    parser = tp.Parser({"x": tp.RaggedFeature("string")})
    for values in strings, np.repeat(np.array(strings, object), 3).tolist():
        assert parser(tp.encode_example({"x": values}))["x"].tolist() == values
    labels = parser(tp.encode_example({"x": ["north", "south"] * 500}))["x"]
    assert len(set(map(id, labels))) == 2
