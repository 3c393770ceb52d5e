"""Single values for a feature.

A pool holds POOL_SIZE values of one form, the safest first. Where the graph leaves the form open,
as for a date, a feature has a pool for each form that it may take.
"""

from __future__ import annotations

import base64
import contextlib
import datetime
import math
import random
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np

from tflite_parse.conversion._tensorflow import tf
from tflite_parse.conversion.made_up.hints import SPLITTERS, Hints

Pool: TypeAlias = list[Any]

POOL_SIZE = 16
TYPICAL_COUNT = 8  # the values at the start of a pool that real records might hold
MOST_VALUES = 2**20  # in one record

_UNKNOWN_WORDS = [b"unheard_of", b"Zq-7", "größe".encode(), b""]
_DATE_FORMS = (
    *("%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S UTC"),
    *("%m/%d/%Y", "%m/%d/%Y %H:%M", "%d-%m-%Y", "%Y/%m/%d", "%H:%M:%S", "%Y%m%d%H%M%S"),
)
_NO_NEGATIVES = frozenset({"Log", "Log1p", "Pow", "Rsqrt", "Sqrt"})
_CUTTERS = SPLITTERS | {"DecodeCSV", "RegexReplace", "StaticRegexReplace", "Substr"}


def _pool(make: Callable[[], Any]) -> Pool:
    return [make() for _ in range(POOL_SIZE)]


def _take(values: list[Any], count: int, rng: random.Random) -> Pool:
    """No value comes twice before each has come once."""
    shuffled = rng.sample(values, len(values))
    return (shuffled * count)[:count]


def _as_numbers(words: Iterable[Any]) -> list[Any]:
    numbers = []
    for word in words:
        with contextlib.suppress(ValueError):
            number = word if isinstance(word, int) else float(word)
            if abs(number) < 2**63:
                numbers.append(number)
    return numbers


def _near(centre: float, rng: random.Random) -> float:
    """Never on it: a boundary may fall either side of a value that was rounded another way."""
    return centre + (centre or 1) * rng.choice((-1, 1)) * 10 ** rng.uniform(-2.5, -0.1)


def _numbers(hints: Hints, is_whole: bool, rng: random.Random) -> Pool:
    """Of the size that the model expects: others would saturate its outputs, or round badly."""
    offset = hints.offset or 0
    scale = hints.scale or abs(offset) / 10 or 1
    words = _as_numbers(hints.words)
    if len(set(words)) > 1:
        typical = _take(words, TYPICAL_COUNT, rng)
    elif is_whole and (offset, scale) == (0, 1):
        typical = [1, 0, 1, 2, 0, 3, 4, 5]
    else:
        typical = [offset + scale * rng.random() for _ in range(TYPICAL_COUNT)]
    limits = [_near(limit, rng) for limit in _take(hints.limits, 4, rng)]
    larger = (offset + scale * rng.uniform(0, 6) for _ in range(5))
    smallest = 0.6 if _NO_NEGATIVES & hints.ops.keys() else -1.4
    risky = [0, offset + scale * (9.7 if hints.scale else 31.4), offset + scale * smallest]
    return typical + [*words[:1], *limits, *larger][:5] + risky


def _number_pools(hints: Hints, is_whole: bool, rng: random.Random) -> list[Pool]:
    numbers = _numbers(hints, is_whole, rng)
    if is_whole:
        return [list(map(round, numbers)), [0, *_take([0, 1], POOL_SIZE - 1, rng)]]
    return [list(map(float, numbers)), _pool(rng.random)]


def _word_pool(hints: Hints, rng: random.Random) -> Pool:
    words = [word for word in hints.words if isinstance(word, bytes) and word]
    known = words or [b"word%d" % number for number in range(POOL_SIZE)]
    return _take(known, POOL_SIZE - len(_UNKNOWN_WORDS), rng) + _UNKNOWN_WORDS


def _sentence_pool(hints: Hints, rng: random.Random) -> Pool:
    separator = next(filter(None, hints.separators), b" ")

    def sentence(length: int) -> bytes:
        words = _word_pool(hints, rng)[: 1 - len(_UNKNOWN_WORDS)]  # one of them unknown
        return separator.join(_take(words, length, rng))

    plain = [sentence(length) for length in (3, 1, 2, 4, 5, 6, 8, 12, 20, 40, 300)]
    untidy = [sentence(5).upper(), sentence(3).title() + b"!", b"  " + sentence(2) + b",\tok. "]
    return [*plain, *untidy, separator.join(_UNKNOWN_WORDS), b""]


def _numeral_pools(hints: Hints, rng: random.Random) -> list[Pool]:
    node = hints.ops.get("StringToNumber")
    is_whole = node is None or tf.as_dtype(node.attr("out_type").type).is_integer
    numerals = [
        [str(round(number, 4)).encode() for number in pool]
        for pool in _number_pools(hints, is_whole, rng)
    ]
    if not _CUTTERS & hints.ops.keys():
        return numerals
    start = datetime.datetime(2015, 1, 1)
    moments = _pool(lambda: start + datetime.timedelta(seconds=rng.randrange(3 * 10**8)))
    dates = [[moment.strftime(form).encode() for moment in moments] for form in _DATE_FORMS]
    counts, separators = [*map(math.prod, hints.shapes[:1]), 3, 2, 4], hints.separators[:1]
    if csv := hints.ops.get("DecodeCSV"):
        counts, separators = [len(csv.all_outputs)], [csv.attr("field_delim").s]
    lists = [
        [(separator or b" ").join(_take(numerals[0][:10], count, rng)) for _ in range(POOL_SIZE)]
        for separator in separators
        for count in counts
        if count <= MOST_VALUES
    ]
    return dates + lists + numerals


def _encoded_pools(hints: Hints, rng: random.Random) -> list[Pool]:
    """Images, sound and tensors, if the graph decodes one."""
    numbers = np.random.default_rng(rng.getrandbits(32))
    shapes = [shape for shape in hints.shapes[:2] if math.prod(shape) <= MOST_VALUES]

    def pools(encode: Callable[[Any], Any], shapes: list[Any], dtype: Any, most: int) -> list[Pool]:
        def make(shape: tuple[int, ...]) -> bytes:
            return bytes(encode(np.array(numbers.random(shape) * most, dtype)))

        return [[make(shape) for _ in range(POOL_SIZE)] for shape in shapes]

    def run(op: Callable[..., Any], *arguments: Any) -> Callable[[Any], Any]:
        return lambda values: op(values, *arguments).numpy()

    ops = hints.ops
    if {"DecodeImage", "DecodeJpeg", "DecodePng"} & ops.keys():
        images = [shape for shape in shapes if len(shape) == 3 and shape[2] in (1, 3)]
        images += [(*shape, 1) for shape in shapes if len(shape) == 2] + [(24, 32, 3)]
        encode = tf.io.encode_jpeg if "DecodeJpeg" in ops else tf.io.encode_png
        return pools(run(encode), images, np.uint8, 256)
    if "DecodeWav" in ops:
        return pools(run(tf.audio.encode_wav, 16000), [(16000, 1)], np.float32, 1)
    if node := ops.get("ParseTensor") or ops.get("DecodeRaw"):
        dtype = np.dtype(tf.as_dtype(node.attr("out_type").type).as_numpy_dtype)
        encode = run(tf.io.serialize_tensor) if node.op == "ParseTensor" else np.ndarray.tobytes
        most = 256 if dtype == np.uint8 else 2
        return pools(encode, [*shapes, (4,), (2, 3), ()], dtype, most) if dtype.kind != "O" else []
    return []


def _string_pools(hints: Hints, rng: random.Random) -> list[Pool]:
    pools = _encoded_pools(hints, rng)
    if {"StringToNumber", "DecodeCSV"} & hints.ops.keys():
        pools += _numeral_pools(hints, rng)
    if SPLITTERS & hints.ops.keys():
        pools.append(_sentence_pool(hints, rng))
    words = _word_pool(hints, rng)
    if {"StringLower", "UnicodeDecode"} & hints.ops.keys():
        words[-6:-4] = words[0].upper(), words[1] + words[2]
    pools.append(words)
    if "DecodeBase64" in hints.ops:
        return [list(map(base64.urlsafe_b64encode, pool)) for pool in pools]
    return pools


def make_pools(dtype: str, hints: Hints, rng: random.Random) -> list[Pool]:
    """The likeliest form comes first."""
    if dtype == "string":
        return _string_pools(hints, rng)
    return _number_pools(hints, dtype == "int64", rng)
