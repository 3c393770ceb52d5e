"""Hypothesis strategies for TensorProtos, and a writer of WAV files."""

import struct

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from support import wire
from support.tensors import SOMETIMES
from support.text import texts

# Each type's DataType, and the field that lists its values.
TENSOR_TYPES = {
    "float32": (1, 5), "float64": (2, 6), "int32": (3, 7), "uint8": (4, 7), "int16": (5, 7),
    "int8": (6, 7), "string": (7, 8), "complex64": (8, 9), "int64": (9, 10), "bool": (10, 11),
    "uint16": (17, 7), "complex128": (18, 12), "float16": (19, 13), "uint32": (22, 16),
    "uint64": (23, 17),
}  # fmt: skip


def tagged(number, wire_type, payload):
    return wire.varint(number << 3 | wire_type) + payload


def repeated(number, wire_type, payloads, packed):
    if packed:
        return wire.field(number, b"".join(payloads))
    return b"".join(tagged(number, wire_type, payload) for payload in payloads)


def tensor_header(dtype, shape):
    dimensions = b"".join(wire.field(2, tagged(1, 0, wire.varint(size))) for size in shape)
    return tagged(1, 0, wire.varint(TENSOR_TYPES[dtype][0])) + wire.field(2, dimensions)


def tensor_content(values):
    if values.dtype != object:
        return wire.field(4, values.tobytes())
    return wire.field(4, b"".join([*(wire.varint(len(text)) for text in values), *values]))


def listed_values(dtype, values, packed):
    number = TENSOR_TYPES[dtype][1]
    if dtype == "string":
        return b"".join(wire.field(number, text) for text in values)
    if dtype == "float16":
        values = values.view(np.uint16)
    if values.dtype.kind not in "fc":
        return repeated(number, 0, list(map(wire.varint, values)), packed)
    reals = values.view(values.real.dtype)
    return repeated(number, 5 if reals.itemsize == 4 else 1, [r.tobytes() for r in reals], packed)


@st.composite
def tensor_protos(draw, dtype):
    """Mostly valid ones, with their values as content or listed, and then often too few."""
    shape = draw(array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3))
    is_listed = draw(st.booleans())
    count = int(np.prod(shape))
    count = draw(st.integers(0, count + 1)) if is_listed or draw(SOMETIMES) else count
    values = draw(
        texts(count, st.binary(max_size=3)) if dtype == "string" else arrays(dtype, count)
    )
    body = (
        listed_values(dtype, values, draw(st.booleans())) if is_listed else tensor_content(values)
    )
    proto = b"".join(draw(st.permutations([tensor_header(dtype, shape), body])))
    return proto[:-1] if draw(SOMETIMES) else proto


def chunk(name, data):
    return name + struct.pack("<I", len(data)) + data


def wav(samples, rate=8000, bits=16, before=b"", between=b"", after=b""):
    """`samples` is [frames, channels]."""
    frame = 2 * samples.shape[1]
    header = struct.pack("<HHIIHH", 1, samples.shape[1], rate, rate * frame, frame, bits)
    parts = before, chunk(b"fmt ", header), between, chunk(b"data", samples.tobytes()), after
    return chunk(b"RIFF", b"WAVE" + b"".join(parts))


def field_descriptor(name, number, kind, is_repeated=False, default=None):
    numbers = {3: number, 4: 3 if is_repeated else 1, 5: kind}
    strings = {1: name, 6: {11: ".p.M", 14: ".p.M.E"}.get(kind), 7: default}
    parts = [tagged(n, 0, wire.varint(value)) for n, value in numbers.items()]
    parts += [wire.field(n, text.encode()) for n, text in strings.items() if text]
    return wire.field(2, b"".join(parts))


def descriptor_source(fields):
    """Of the proto2 message p.M, in which the enum E has X = 5 and Y = 7."""
    values = (wire.field(1, name) + tagged(2, 0, bytes([n])) for name, n in ((b"X", 5), (b"Y", 7)))
    enum = wire.field(1, b"E") + b"".join(wire.field(2, value) for value in values)
    message = wire.field(1, b"M") + b"".join(fields) + wire.field(4, enum)
    file = wire.field(1, b"f") + wire.field(2, b"p") + wire.field(4, message)
    return "bytes://" + wire.field(1, file).decode("ascii")
