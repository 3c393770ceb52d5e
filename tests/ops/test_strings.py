"""The ops on strings, each against its twin in tf.raw_ops, errors included."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from support import oracle
from support.models import strings
from support.results import assert_same
from support.strategies import SETUPS, tensors
from support.tensors import SHAPES, SOMETIMES, spoil


@given(tensors("string", SHAPES), st.integers(1, 2**63 - 1), SETUPS)
def test_string_to_hash_bucket_fast(tf, text, buckets, setup):
    arguments = {"input": text, "num_buckets": buckets}
    oracle.assert_matches(tf, "StringToHashBucketFast", arguments, setup, assert_same)


def test_hashes_at_every_length(tf):
    rng = np.random.default_rng(0)
    text = strings([rng.bytes(size) for size in [*range(700), 4096, 100_001]])
    arguments = {"input": text, "num_buckets": 2**63 - 1}
    oracle.assert_matches(
        tf, "StringToHashBucketFast", arguments, ("plain", "delegate"), assert_same
    )


RAW_TYPES = ["uint8", "int8", "int16", "uint16", "int32", "int64", "float32", "float64"]


@given(
    st.data(), SHAPES, st.sampled_from([*RAW_TYPES, "float16", "complex64"]), st.booleans(), SETUPS
)
def test_decode_raw(tf, data, shape, dtype, little_endian, setup):
    size = np.dtype(dtype).itemsize * data.draw(st.integers(0, 3)) + data.draw(SOMETIMES)
    text = data.draw(arrays(object, shape, elements=st.binary(min_size=size, max_size=size)))
    arguments = {
        "bytes": spoil(data.draw, text, st.binary(max_size=8)),
        "out_type": dtype,
        "little_endian": little_endian,
    }
    oracle.assert_matches(tf, "DecodeRaw", arguments, setup, assert_same_bytes)


def assert_same_bytes(found, expected):
    assert (found.dtype, found.shape, found.tobytes()) == (
        expected.dtype,
        expected.shape,
        expected.tobytes(),
    )


@given(st.data(), SHAPES, st.sampled_from(RAW_TYPES), st.booleans(), SETUPS)
def test_decode_padded_raw(tf, data, shape, dtype, little_endian, setup):
    size = np.dtype(dtype).itemsize
    # To swap a number that is cut short, TensorFlow reads past the string.
    text = st.binary(max_size=30).map(lambda s: s if little_endian else s[: len(s) // size * size])
    arguments = {
        "input_bytes": data.draw(arrays(object, shape, elements=text)),
        "fixed_length": np.array(
            size * data.draw(st.integers(0, 4)) + data.draw(SOMETIMES), np.int32
        ),
        "out_type": dtype,
        "little_endian": little_endian,
    }
    oracle.assert_matches(tf, "DecodePaddedRaw", arguments, setup, assert_same_bytes)


@given(
    st.data(),
    st.sampled_from([*RAW_TYPES, "float16", "uint32", "uint64", "bool", "complex64", "string"]),
    SETUPS,
)
def test_as_string(tf, data, dtype, setup):
    is_real = "float" in dtype or "complex" in dtype
    elements = {"allow_subnormal": False} if is_real else None  # TensorFlow reads those as zero
    if dtype == "string":
        elements = st.text("abc", max_size=5).map(str.encode)
    arguments = {
        "input": data.draw(
            arrays(object if dtype == "string" else dtype, SHAPES, elements=elements)
        ),
        "precision": data.draw(
            st.integers(-1, 20) if is_real or data.draw(SOMETIMES) else st.just(-1)
        ),
        "scientific": data.draw(SOMETIMES),
        "shortest": data.draw(SOMETIMES),
        "width": data.draw(st.integers(-1, 14)),
        "fill": data.draw(st.sampled_from(["", "", " ", "+", "-", "0", "#", "n", "00"])),
    }
    oracle.assert_matches(tf, "AsString", arguments, setup, assert_same)


@pytest.mark.parametrize("width", [-1, 0, 1, 4])
def test_as_string_cuts_strings_to_the_precision(tf, width):
    arguments = {"input": np.array([b"abc"], object), "precision": 2, "width": width}
    oracle.assert_matches(tf, "AsString", arguments, ("flex", "delegate", False), assert_same)


TEXT = st.text(" \t\n,aAbÉİΣß.", max_size=12).map(str.encode)


@given(
    arrays(object, SHAPES, elements=TEXT),
    st.sampled_from(["", "utf-8", "utf-8", "latin-1"]),
    SETUPS,
)
def test_string_lower(tf, text, encoding, setup):
    oracle.assert_matches(
        tf, "StringLower", {"input": text, "encoding": encoding}, setup, assert_same
    )


@given(
    arrays(object, array_shapes(max_dims=2, min_side=0), elements=TEXT),
    st.sampled_from([b"", b"", b",", b" ", b"a,"]),
    st.integers(-1, 3),
    SETUPS,
)
def test_string_split(tf, text, separator, most, setup):
    arguments = {"input": text, "sep": strings(separator), "maxsplit": most}
    oracle.assert_matches(tf, "StringSplitV2", arguments, setup, assert_same)


@given(
    arrays(object, SHAPES, elements=TEXT | st.binary(max_size=4)),
    st.sampled_from(["[,.]", "a*", "", r"\b", "^a|b$", "(a)|(b)", r"(\pL)\s*", ".", "(?i)é", "("]),
    st.sampled_from(["", "-", r"<\0>", r"\1\\", r"\2", r"\n"]),
    st.booleans(),
    SETUPS,
)
def test_static_regex_replace(tf, text, pattern, rewrite, everywhere, setup):
    arguments = {
        "input": text,
        "pattern": pattern,
        "rewrite": rewrite,
        "replace_global": everywhere,
    }
    groups = pattern.count("(") - pattern.count("(?")
    if rewrite == r"\n" or any(rf"\{n}" in rewrite for n in (1, 2) if n > groups):
        with pytest.raises(RuntimeError, match="invalid"):  # where TensorFlow only logs
            oracle.run_ours(tf, "StaticRegexReplace", arguments, *setup)
    else:
        oracle.assert_matches(tf, "StaticRegexReplace", arguments, setup, assert_same)
