"""Hypothesis strategies for specs, the content that fits them, and its many encodings."""

import math
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import tflite_parse as tp
from support import wire
from support.models import ROUTES

DTYPES = ["int64", "float32", "string"]
# The form of a node's options, the route, and whether inputs after the first are constants.
SETUPS = st.tuples(st.sampled_from(["flex", "plain"]), st.sampled_from(ROUTES), st.booleans())

_ELEMENTS = {
    "int64": st.integers(-(2**63), 2**63 - 1) | st.integers(0, 127) | st.integers(0, 2**30),
    "float32": st.floats(width=32, allow_nan=False),
    "string": st.binary(max_size=6) | st.binary(min_size=120, max_size=135),
}
_KEYS = st.builds(
    lambda prefix, name: "shared/prefix_" * prefix + name,
    st.sampled_from([0, 0, 0, 0, 1, 2, 3, 4, 5, 10]),
    st.text("abé_", min_size=1, max_size=9),
)
_SHAPES = st.lists(st.integers(1, 3), max_size=2)


def tensors(dtype, shape):
    if dtype != "string":
        return arrays.arrays(dtype, shape, elements=_ELEMENTS.get(dtype))
    shapes = shape if isinstance(shape, st.SearchStrategy) else st.just(shape)
    return shapes.flatmap(lambda s: arrays.arrays(object, s, elements=_ELEMENTS["string"]))


def _lists(dtype, unit=1):
    return tensors(dtype, (st.integers(0, 3) | st.integers(0, 70 // unit)).map(lambda n: n * unit))


class Job(NamedTuple):
    """Specs, and for each record the features and the feature lists that it holds."""

    features: dict
    lists: dict | None
    contents: list

    @property
    def specs(self):
        return (self.features,) if self.lists is None else (self.features, self.lists)

    @property
    def records(self):
        if self.lists is None:
            return [tp.encode_example(features) for features, _ in self.contents]
        return [tp.encode_sequence_example(*content) for content in self.contents]

    def parse(self, io, records):
        function = io.parse_example if self.lists is None else io.parse_sequence_example
        return function(records, *(translate(specs, io) for specs in self.specs))


def translate(value, io):
    """Our spec objects as those of `io`."""
    if isinstance(value, dict):
        return {key: translate(item, io) for key, item in value.items()}
    if isinstance(value, list):
        return [translate(item, io) for item in value]
    if not hasattr(value, "_fields"):
        return value
    name = type(value).__name__
    kind = getattr(io, name, None) or getattr(io.RaggedFeature, name)
    return kind(*(translate(item, io) for item in value))


@st.composite
def _feature(draw, forms):
    """A spec, and a strategy for its values in one record; None leaves the key out."""
    form, dtype, shape = draw(st.sampled_from(forms)), draw(st.sampled_from(DTYPES)), draw(_SHAPES)
    row, absent = tensors(dtype, math.prod(shape)), st.none()
    if form == "dense":
        default = draw(st.none() | tensors(dtype, tuple(shape)))
        return tp.FixedLenFeature(shape, dtype, default), row if default is None else row | absent
    if form == "padded":
        spec = tp.FixedLenSequenceFeature(shape, dtype, True, draw(st.none() | tensors(dtype, ())))
        return spec, _lists(dtype, math.prod(shape)) | absent
    if form == "dense list":
        optional, steps = draw(st.booleans()), st.lists(row, max_size=4)
        return tp.FixedLenSequenceFeature(
            shape, dtype, optional
        ), steps | absent if optional else steps
    splits = draw(st.sampled_from(["int32", "int64"]))
    spec = (
        tp.VarLenFeature(dtype)
        if "sparse" in form
        else tp.RaggedFeature(dtype, row_splits_dtype=splits)
    )
    return spec, (st.lists(_lists(dtype), max_size=4) if "list" in form else _lists(dtype)) | absent


@st.composite
def jobs(draw, sequences=None, ragged=True, sizes=(0, 4)):
    is_sequence = draw(st.booleans()) if sequences is None else sequences
    variable = ["sparse", "ragged"][: 1 + ragged]
    forms = ["dense", *variable] + ["padded"] * (not is_sequence)
    groups = [
        draw(st.dictionaries(_KEYS, _feature(forms), min_size=not is_sequence, max_size=4)),
        {},
    ]
    if is_sequence:
        list_forms = [f"{form} list" for form in ("dense", *variable)]
        groups[1] = draw(st.dictionaries(_KEYS, _feature(list_forms), min_size=1, max_size=3))

    def content(group, extras):
        values = {key: draw(strategy) for key, (_, strategy) in group.items()}
        unwanted = {f"{key}?{value.dtype}": value for key, value in draw(extras).items()}
        return unwanted | {key: value for key, value in values.items() if value is not None}

    extras = st.dictionaries(_KEYS, st.sampled_from(DTYPES).flatmap(_lists), max_size=1)
    count = draw(st.integers(*sizes))
    contents = [(content(groups[0], extras), content(groups[1], st.just({}))) for _ in range(count)]
    features, lists = ({key: spec for key, (spec, _) in group.items()} for group in groups)
    return Job(features, lists if is_sequence else None, contents)


class Scrambler:
    """Writes content in a random one of the encodings that protobuf reads as that content."""

    def __init__(self, rng):
        self.rng, self.oddness = rng, rng.choice([0.03, 0.15, 0.4])

    def odd(self):
        return self.rng.random() < self.oddness

    def padded(self, number, most=5):
        return wire.varint(number, self.rng.randint(1, most) if self.odd() else 1)

    def field(self, number, payload):
        return self.padded(number << 3 | 2) + self.padded(len(payload)) + payload

    def unknown_field(self):
        number = self.rng.choice([4, 15, 16, 2**29 - 1])
        tag = [wire.varint(number << 3 | kind) for kind in range(6)]
        junk = self.rng.randbytes
        group = tag[3] + b"\x08\x05\x0a\x01x" + tag[4]
        wrong_type = b"\x09" + junk(8)  # of a field that is known
        fields = (
            tag[0] + b"\xff\x01",
            tag[1] + junk(8),
            tag[2] + b"\x03" + junk(3),
            tag[5] + junk(4),
        )
        return self.rng.choice([*fields, group, wrong_type])

    def message(self, fields):
        fields = list(fields)
        if self.odd():
            fields.insert(self.rng.randint(0, len(fields)), self.unknown_field())
        return b"".join(fields)

    def pieces(self, items):
        cuts = sorted(self.rng.randint(0, len(items)) for _ in range(2) if self.odd())
        return [items[a:b] for a, b in zip([0, *cuts], [*cuts, len(items)], strict=True)]

    def in_pieces(self, number, fields):
        return [self.field(number, self.message(piece)) for piece in self.pieces(fields)]

    def feature(self, values):
        if values.dtype == object:
            kind, fields = 1, [self.field(1, value) for value in values]
        else:
            is_int = values.dtype == np.int64
            kind, tag, fields = 2 + is_int, b"\x08" if is_int else b"\x0d", []
            for piece in self.pieces(values):
                numbers = [self.padded(v, 10) if is_int else v.tobytes() for v in piece]
                fields += (
                    [tag + n for n in numbers] if self.odd() else [self.field(1, b"".join(numbers))]
                )
        replaced = [self.field(kind % 3 + 1, b"")] if self.odd() else []
        return replaced + self.in_pieces(kind, fields)

    def entry(self, key, value):
        if isinstance(value, list):
            fields = self.in_pieces(
                2, [self.field(1, self.message(self.feature(s))) for s in value]
            )
        else:
            fields = self.in_pieces(2, self.feature(value))
        fields.insert(
            self.rng.randint(0, len(fields)) if self.odd() else 0, self.field(1, key.encode())
        )
        return self.field(1, self.message([self.field(1, b"replaced")] * self.odd() + fields))

    def map(self, number, content):
        items = self.rng.sample(list(content.items()), len(content))
        stale = np.arange(3, dtype=np.float32)
        replaced = [(key, stale if number == 1 else [stale]) for key, _ in items if self.odd()]
        return self.in_pieces(number, [self.entry(*item) for item in replaced + items])

    def record(self, features, lists):
        maps = [self.map(1, features), self.map(2, lists) if lists else []]
        self.rng.shuffle(maps)
        return self.message(maps[0] + maps[1])


@st.composite
def damaged(draw, data):
    """The bytes cut short, or with one of them changed, dropped or added."""
    at = draw(st.integers(0, max(len(data) - 1, 0)))
    byte = bytes([draw(st.integers(0, 255))])
    edits = data[:at], data[:at] + byte + data[at + 1 :], data[:at] + data[at + 1 :]
    return draw(st.sampled_from([*edits, data[:at] + byte + data[at:]]))
