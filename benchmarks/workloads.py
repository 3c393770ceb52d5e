"""Seeded batches of records, with the specs that parse them.

A spec is a function of `io`, which is tf.io or tflite_parse.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Workload(NamedTuple):
    records: list[bytes]
    features: Callable
    lists: Callable | None = None  # of SequenceExamples


def varint(number):
    number, out = int(number) % 2**64, bytearray()
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes([*out, number])


def field(number, payload):
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def ints(values):
    return field(3, field(1, b"".join(map(varint, values))) if len(values) else b"")


def floats(values):
    return field(2, field(1, np.asarray(values, "<f4").tobytes()) if len(values) else b"")


def loose_ints(values):
    return field(3, b"".join(b"\x08" + varint(value) for value in values))


def loose_floats(values):
    return field(2, b"".join(b"\x0d" + value.tobytes() for value in np.asarray(values, "<f4")))


def strings(values):
    return field(1, b"".join(field(1, value) for value in values))


def entries(features):
    return b"".join(field(1, field(1, key.encode()) + field(2, value)) for key, value in features)


def example(features, order=None):
    items = list(features.items())
    return field(1, entries(items if order is None else [items[i] for i in order]))


def feature_lists(lists):
    steps = [(key, b"".join(field(1, step) for step in value)) for key, value in lists.items()]
    return field(2, entries(steps))


def dense(dtypes, shape=(), default=None):
    return lambda io: {k: io.FixedLenFeature(list(shape), t, default) for k, t in dtypes.items()}


def together(*specs):
    return lambda io: {key: value for spec in specs for key, value in spec(io).items()}


def ragged(keys, dtype):
    return lambda io: {key: io.RaggedFeature(dtype) for key in keys}


def sparse(keys, dtype):
    return lambda io: {key: io.VarLenFeature(dtype) for key in keys}


# The eight that the speed goals are set on.


def clicks(n, rng, order=lambda: None):
    """40 scalars a record, as in click logs."""
    numeric = [f"int-feature-{i}" for i in range(1, 14)]
    categorical = {f"categorical-feature-{i}": 10 ** (1 + i % 7) for i in range(14, 40)}

    def one():
        features = {"label": ints([rng.integers(2)])} | {k: floats([rng.random()]) for k in numeric}
        features |= {key: ints([rng.integers(size)]) for key, size in categorical.items()}
        return example(features, order())

    dtypes = {"label": "int64"} | dict.fromkeys(numeric, "float32")
    return Workload([one() for _ in range(n)], dense(dtypes | dict.fromkeys(categorical, "int64")))


def clicks_shuffled(n, rng):
    """The same, with each record's keys in an order of its own."""
    return clicks(n, rng, lambda: rng.permutation(40))


def tokens(n, rng):
    """Three vectors of 512 small ints, as for BERT."""

    def one():
        used, ids, places = int(rng.integers(64, 513)), np.zeros(512, int), np.arange(512)
        ids[:used] = np.exp(rng.random(used) * np.log(30522))
        vectors = ids, places < used, (places > used // 2) & (places < used)
        return example(
            dict(zip(keys, map(ints, vectors), strict=True)) | {"label": ints([rng.integers(3)])}
        )

    keys = dict.fromkeys(["input_ids", "input_mask", "segment_ids"], "int64")
    return Workload(
        [one() for _ in range(n)], together(dense(keys, [512]), dense({"label": "int64"}))
    )


def histories(n, rng):
    """Eight lists of up to 39 ids, half ragged and half sparse."""
    keys = [f"user/history_{i}" for i in range(8)]
    records = [
        example({key: ints(rng.integers(1 << 24, size=rng.integers(40))) for key in keys})
        for _ in range(n)
    ]
    return Workload(records, together(ragged(keys[::2], "int64"), sparse(keys[1::2], "int64")))


def wide(n, rng):
    """Ten features wanted out of about 240."""

    def one():
        kept = (i for i in range(300) if rng.random() < 0.8 or i % 30 == 0)
        return example({f"f_{i:03}": floats([rng.random()]) for i in kept})

    return Workload(
        [one() for _ in range(n)], dense({f"f_{i:03}": "float32" for i in range(0, 300, 30)})
    )


def words(n, rng):
    """Ten short strings and a query of up to 19 more."""
    vocabulary = [
        bytes(rng.integers(97, 123, size=rng.integers(2, 14), dtype=np.uint8)) for _ in range(20000)
    ]
    columns = {f"column_{i}": "string" for i in range(10)}

    def pick(count):
        return strings([vocabulary[int(np.exp(u * np.log(20000))) - 1] for u in rng.random(count)])

    records = [
        example({key: pick(1) for key in columns} | {"query": pick(rng.integers(1, 20))})
        for _ in range(n)
    ]
    return Workload(records, together(dense(columns), ragged(["query"], "string")))


def embeddings(n, rng):
    """768 floats."""
    records = [example({"embedding": floats(rng.random(768)), "id": ints([i])}) for i in range(n)]
    return Workload(
        records, together(dense({"embedding": "float32"}, [768]), dense({"id": "int64"}))
    )


def images(n, rng):
    """One string of 20 to 100 kB."""

    def one():
        image = strings([rng.bytes(int(rng.integers(20000, 100000)))])
        return example({"image/encoded": image, "image/class/label": ints([rng.integers(1000)])})

    dtypes = {"image/encoded": "string", "image/class/label": "int64"}
    return Workload([one() for _ in range(n)], dense(dtypes))


# Others, to keep the speed general.


def long_keys(n, rng):
    """40 scalars under keys of 70 to 110 bytes that differ only in the middle."""
    prefix = "com.example.ranking/production/user_engagement/aggregates/"
    keys = [f"{prefix}{'window_' * (i % 6)}{i:03}/last_7_days" for i in range(40)]
    records = [example({key: floats([rng.random()]) for key in keys}) for _ in range(n)]
    return Workload(records, dense(dict.fromkeys(keys, "float32")))


def absent(n, rng):
    """60 scalars with defaults, of which each record has a random third."""
    keys = {f"signal_{i}": "int64" if i % 2 else "float32" for i in range(60)}
    encode = {
        "int64": lambda: ints([rng.integers(1000)]),
        "float32": lambda: floats([rng.random()]),
    }
    records = [
        example({key: encode[dtype]() for key, dtype in keys.items() if rng.random() < 1 / 3})
        for _ in range(n)
    ]
    return Workload(records, dense(keys, default=0))


def rare_lists(n, rng):
    """300 sparse lists, of which each record has about 20."""
    keys = [f"list_{i}" for i in range(300)]
    records = [
        example({keys[i]: ints([1, 2]) for i in rng.integers(300, size=20)}) for _ in range(n)
    ]
    return Workload(records, sparse(keys, "int64"))


def mixed_writers(n, rng):
    """Clicks from five writers, each with a key order of its own, interleaved at random."""
    orders = [rng.permutation(40) for _ in range(5)]
    return clicks(n, rng, lambda: orders[rng.integers(5)])


def hashed_ids(n, rng):
    """Ids that use all 64 bits, half of them negative: 16 scalars and two lists."""
    scalars, lists = {f"id_{i}": "int64" for i in range(16)}, ["items", "queries"]

    def draw(size):
        return ints(rng.integers(-(2**63), 2**63, size))

    records = [
        example({k: draw(1) for k in scalars} | {k: draw(rng.integers(50)) for k in lists})
        for _ in range(n)
    ]
    return Workload(records, together(dense(scalars), ragged(lists, "int64")))


def short_lists(n, rng):
    """40 sparse lists of up to three values."""
    ids, weights = [f"ids_{i}" for i in range(30)], [f"weights_{i}" for i in range(10)]

    def one():
        features = {key: ints(rng.integers(100000, size=rng.integers(4))) for key in ids}
        return example(features | {key: floats(rng.random(rng.integers(4))) for key in weights})

    return Workload(
        [one() for _ in range(n)], together(sparse(ids, "int64"), sparse(weights, "float32"))
    )


def unpacked(n, rng):
    """20 scalars and two lists, with a tag before every number."""

    def draw_ints(size):
        return loose_ints(rng.integers(100000, size=size))

    def draw_floats(size):
        return loose_floats(rng.random(size, np.float32))

    scalars = {f"scalar_{i}": "int64" if i % 2 else "float32" for i in range(20)}

    def one():
        features = {k: (draw_ints if t == "int64" else draw_floats)(1) for k, t in scalars.items()}
        return example(
            features | {"ids": draw_ints(rng.integers(1, 60)), "vector": draw_floats(32)}
        )

    spec = together(dense(scalars), ragged(["ids"], "int64"), dense({"vector": "float32"}, [32]))
    return Workload([one() for _ in range(n)], spec)


def short_unpacked(n, rng):
    """30 sparse lists of up to three values, with a tag before every number."""
    ids, weights = [f"ids_{i}" for i in range(20)], [f"weights_{i}" for i in range(10)]

    def one():
        features = {k: loose_ints(rng.integers(100000, size=rng.integers(4))) for k in ids}
        return example(features | {k: loose_floats(rng.random(rng.integers(4))) for k in weights})

    return Workload(
        [one() for _ in range(n)], together(sparse(ids, "int64"), sparse(weights, "float32"))
    )


def categories(n, rng):
    """As a feature-column model reads: 24 sparse lists of a few labels or ids, some absent."""
    labels, ids = [f"label_{i}" for i in range(16)], [f"id_{i}" for i in range(8)]

    def pick(key):
        count = rng.geometric(0.6)
        if key in ids:
            return ints(rng.integers(5000, size=count))
        return strings([b"%s-%d" % (key[-2:].encode(), v) for v in rng.zipf(1.5, count) % 1000])

    records = [
        example({key: pick(key) for key in labels + ids if rng.random() < 0.9}) for _ in range(n)
    ]
    return Workload(records, together(sparse(labels, "string"), sparse(ids, "int64")))


def padded(n, rng):
    """Lists of up to 99 ids and weights, padded to the longest."""

    def one():
        size = rng.integers(1, 100)
        return example(
            {"ids": ints(rng.integers(50000, size=size)), "weights": floats(rng.random(size))}
        )

    dtypes = {"ids": "int64", "weights": "float32"}
    return Workload(
        [one() for _ in range(n)],
        lambda io: {k: io.FixedLenSequenceFeature([], t, True) for k, t in dtypes.items()},
    )


# The rest of the interface.


def sequences(n, rng):
    """A context, and up to 39 steps of an id, four floats and a few tags."""

    def one():
        steps = range(rng.integers(1, 40))
        lists = {
            "item": [ints([rng.integers(1 << 20)]) for _ in steps],
            "position": [floats(rng.random(4)) for _ in steps],
            "tags": [ints(rng.integers(1000, size=rng.integers(1, 5))) for _ in steps],
        }
        return example({"user": ints([rng.integers(1 << 30)])}) + feature_lists(lists)

    def lists(io):
        return {
            "item": io.FixedLenSequenceFeature([], "int64"),
            "position": io.FixedLenSequenceFeature([4], "float32"),
            "tags": io.RaggedFeature("int64"),
        }

    return Workload([one() for _ in range(n)], dense({"user": "int64"}), lists)


def string_steps(n, rng):
    """Up to 39 steps of a page name and a few tags."""

    def names(count):
        return strings([b"page/%d" % number for number in rng.zipf(1.3, count) % 5000])

    def one():
        steps = range(rng.integers(1, 40))
        lists = {"page": [names(1) for _ in steps], "tags": [names(rng.integers(4)) for _ in steps]}
        return example({"user": ints([rng.integers(1 << 30)])}) + feature_lists(lists)

    def lists(io):
        return {
            "page": io.FixedLenSequenceFeature([], "string"),
            "tags": io.VarLenFeature("string"),
        }

    return Workload([one() for _ in range(n)], dense({"user": "int64"}), lists)


def partitions(n, rng):
    """Documents of up to 11 sentences, split once by lengths and once by row ids."""

    def one():
        lengths = rng.integers(1, 20, size=rng.integers(1, 12))
        rows = np.repeat(np.arange(len(lengths)), lengths)
        ids = ints(rng.integers(30000, size=len(rows)))
        return example(
            {
                "ids": ids,
                "lengths": ints(lengths),
                "scores": floats(rng.random(len(rows))),
                "rows": ints(rows),
            }
        )

    def spec(io):
        return {
            "ids": io.RaggedFeature("int64", partitions=[io.RaggedFeature.RowLengths("lengths")]),
            "scores": io.RaggedFeature(
                "float32", partitions=[io.RaggedFeature.ValueRowIds("rows")]
            ),
        }

    return Workload([one() for _ in range(n)], spec)


def indexed(n, rng):
    """A SparseFeature of up to 59 values, stored unsorted."""

    def one():
        indices = rng.choice(100000, rng.integers(1, 60), replace=False)
        return example({"index": ints(indices), "value": floats(rng.random(len(indices)))})

    return Workload(
        [one() for _ in range(n)],
        lambda io: {"weights": io.SparseFeature("index", "value", "float32", 100000)},
    )


MAIN = [clicks, clicks_shuffled, tokens, histories, wide, words]
COPIES = [embeddings, images]
SHORT_LISTS = [short_lists, categories, rare_lists, short_unpacked]
OTHERS = [long_keys, absent, mixed_writers, hashed_ids, unpacked, padded]
COMPOSITES = [sequences, string_steps, partitions, indexed]


def make(workload, size, seed=7):
    return workload(size, np.random.default_rng(seed))
