"""The other end of tests/native/run_calls.c."""

import io
import math
import struct

import numpy as np

import tflite_parse as tp
from tflite_parse._native import TYPE_NAMES, TYPE_NUMBERS
from tflite_parse._native.plans import PARTITION_KINDS, Layout
from tflite_parse.parsing.parser import _result_builder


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
        outputs, placed = [], []
        for spec in specs:
            start = len(outputs)
            outputs += [self.array() for _ in range(self.word())]
            placed.append((spec, start, len(outputs)))
        context, lists = (
            _result_builder([p for p in placed if p[0].in_list == in_list])(outputs, single)
            for in_list in (False, True)
        )
        dense_lists = [p for p in placed if p[0].in_list and p[0].layout == Layout.PADDED]
        lengths = {spec.name: outputs[start + 1] for spec, start, _ in dense_lists}
        return (context, lists, lengths) if is_sequence else context
