"""Protobuf's wire format by hand, for records that no serializer would write."""

import numpy as np


def varint(number, width=1):
    """At least `width` bytes."""
    number, groups = int(number) % 2**64, []
    while number or len(groups) < width:
        groups.append(number & 127)
        number >>= 7
    return bytes([*(group | 128 for group in groups[:-1]), groups[-1]])


def field(number, payload):
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def ints(values):
    return field(3, field(1, b"".join(map(varint, values))))


def unpacked_ints(values):
    return field(3, b"".join(b"\x08" + varint(value) for value in values))


def floats(values):
    return field(2, field(1, np.asarray(values, "<f4").tobytes()))


def entry(key, value):
    return field(1, field(1, key.encode()) + field(2, value))


def example(**features):
    return field(1, b"".join(entry(key, value) for key, value in features.items()))
