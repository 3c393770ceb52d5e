"""TFRecord files in memory, and false frames."""

import gzip
import io
import struct
import zlib

import pytest

import tflite_parse as tp

COMPRESS = {"none": bytes, "gzip": gzip.compress, "zlib": zlib.compress}
each_compression = pytest.mark.parametrize("compression", COMPRESS)
X = {"x": tp.FixedLenFeature([], "int64")}


def framed(records):
    tp.write_records(file := io.BytesIO(), records)
    return file.getvalue()


def read(data, **options):
    return list(tp.read_records(io.BytesIO(data), **options))


def numbered(numbers):
    return [tp.encode_example({"x": n}) for n in numbers]


def header(length):
    """A length with its checksum, by a CRC-32C of the tests' own."""
    crc, data = 0xFFFFFFFF, struct.pack("<Q", length)
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)
