"""What counts as a record, and the blocks that hold records."""

import array
import io
import pickle

import numpy as np
import pytest

import tflite_parse as tp
from tflite_parse._native.frames import RecordBlock, copy_records, read_frames

X = {"x": tp.FixedLenFeature([], "int64", -1)}
RECORD = tp.encode_example({"x": 7})


def test_scalar_string_tensors_are_unwrapped(tf):
    tensors = list(tf.data.Dataset.from_tensor_slices([RECORD, b""]))
    assert tp.parse_example(tensors, X)["x"].tolist() == [7, -1]
    assert tp.Model(tp.build_model(X))(tensors)["x"].tolist() == [7, -1]
    tp.write_records(file := io.BytesIO(), tensors)
    assert list(tp.read_records(io.BytesIO(file.getvalue()))) == [RECORD, b""]
    padded = tp.encode_example({"x": 0})
    assert (padded[-1], tp.parse_example(tf.constant(padded), X)["x"]) == (0, 0)
    for other in (tf.constant([RECORD]), tf.constant(0), tf.zeros(4)):
        with pytest.raises(TypeError, match="record 0 must be bytes-like"):
            tp.parse_example([other], X)


def test_every_buffer_of_bytes_is_a_record():
    forms = [bytearray(RECORD), memoryview(RECORD).cast("c"), np.frombuffer(RECORD, np.uint8)]
    assert tp.parse_example([*forms, np.array(RECORD, object)], X)["x"].tolist() == [7] * 4


@pytest.mark.parametrize(
    "other",
    [
        array.array("i", [0]),
        memoryview(np.zeros(2)),
        memoryview(np.array([RECORD], object)),
        np.array("text", object),
        np.uint8(0),
        np.str_("text"),
    ],
    ids=lambda other: type(other).__name__,
)
def test_other_buffers_are_refused(other):
    with pytest.raises(TypeError, match="record 1 must be bytes-like"):
        tp.parse_example([RECORD, other], X)
    with pytest.raises(TypeError, match="record 1 must be bytes-like"):
        tp.write_records(io.BytesIO(), [RECORD, other])


def test_no_array_is_taken_for_addresses():
    with pytest.raises(TypeError, match="bytes-like"):
        copy_records(np.array([[8, 8]], np.uintp))


def test_a_block_is_a_sequence_that_keeps_its_bytes():
    records = [bytes([n]) * n for n in range(5)]
    tp.write_records(file := io.BytesIO(), records)
    data = bytearray(file.getvalue())
    block = RecordBlock.join(read_frames(data, True).records[::-2], RecordBlock.of([b"end"]))
    assert list(block) == block.to_list() == [*records[::-2], b"end"]
    assert (block[-1], block.nbytes, block.sizes().tolist()) == (b"end", 9, [4, 2, 0, 3])
    with pytest.raises(BufferError):
        data.clear()
    for forge in (RecordBlock, lambda: pickle.dumps(block), lambda: RecordBlock.join(records)):
        with pytest.raises(TypeError):
            forge()
