"""The other end of tests/native/run_calls.c."""

import io
import math
import struct

import numpy as np

import tflite_parse as tp
from tflite_parse._native import TYPE_NAMES, TYPE_NUMBERS
from tflite_parse.parsing.plans import PARTITION_KINDS, output_parts


def _words(*numbers):
    return struct.pack(f"<{len(numbers)}q", *numbers)


def _span(data):
    return _words(len(data)) + data


def _spans(items):
    return _words(len(items)) + b"".join(map(_span, items))


def _write_spec(spec):
    flags = spec.in_list, spec.allow_missing, spec.already_sorted
    out = _span(spec.key) + _words(TYPE_NUMBERS[spec.dtype], spec.layout, *flags)
    out += _words(TYPE_NUMBERS[spec.splits_dtype]) + _span(_words(*spec.shape))
    default = np.empty(0) if spec.default is None else spec.default
    out += (
        _spans(default)
        if spec.dtype == "string"
        else _words(default.size) + _span(default.tobytes())
    )
    out += _words(len(spec.partitions))
    for kind, argument in spec.partitions:
        key, length = (argument, 0) if isinstance(argument, bytes) else (b"", argument)
        out += _words(PARTITION_KINDS[kind]) + _span(key) + _words(length)
    return out + _spans(spec.index_keys)


def write_call(specs, is_sequence, records, single):
    features = b"".join(map(_write_spec, specs))
    return _words(is_sequence, len(specs)) + features + _words(single) + _spans(records)


class Replies(io.BytesIO):
    def word(self):
        return struct.unpack("<q", self.read(8))[0]

    def span(self):
        return self.read(self.word())

    def array(self):
        dtype, shape = TYPE_NAMES[self.word()], np.frombuffer(self.span(), np.int64).tolist()
        if dtype == "string":
            return np.array([self.span() for _ in range(math.prod(shape))], object).reshape(shape)
        return np.frombuffer(self.span(), dtype).reshape(shape)

    def result(self, specs, is_sequence, single):
        if self.word():
            raise tp.ParseError("the core refused the call")
        context, lists, lengths = {}, {}, {}
        for spec in specs:
            outputs = [self.array() for _ in range(self.word())]
            parts = dict(zip(output_parts(spec), outputs, strict=True))
            if "lengths" in parts:
                lengths[spec.name] = parts["lengths"]
            (lists if spec.in_list else context)[spec.name] = _group(parts, outputs, single)
        return (context, lists, lengths) if is_sequence else context


def _group(parts, outputs, single):
    if "indices" in parts:
        return tp.SparseTensor(**parts)
    splits = outputs[1 + single :] if "row_splits" in parts else []
    return tp.RaggedTensor(outputs[0], splits) if splits else outputs[0]
