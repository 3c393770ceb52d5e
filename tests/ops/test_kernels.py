"""The ops that follow parsing, each against its twin in tf.raw_ops, errors included."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from support import models, oracle
from support.models import Open, strings
from support.results import assert_close, assert_same
from support.strategies import DTYPES, SETUPS, tensors

SHAPES = array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=4)
INDEX_TYPES = st.sampled_from([np.int32, np.int64])
SOMETIMES = st.sampled_from([False] * 7 + [True])


@st.composite
def sparse_indices(draw, shape):
    mask = draw(arrays(bool, tuple(shape)))
    return np.argwhere(mask).astype(np.int64).reshape(-1, len(shape))


def spoil(draw, array, values):
    """Sometimes changes one element, which often makes the call invalid."""
    array = array.copy()
    if array.size and draw(SOMETIMES):
        array.flat[draw(st.integers(0, array.size - 1))] = draw(values)
    return array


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


@given(st.data(), array_shapes(max_dims=3, min_side=0, max_side=4), SETUPS)
def test_sparse_reshape(tf, data, shape, setup):
    sizes = list(data.draw(st.permutations(shape)))
    new_shape = data.draw(
        st.sampled_from([sizes, [*sizes, 1], [math.prod(sizes)], [-1, *sizes[1:]]])
    )
    arguments = {
        "input_indices": data.draw(sparse_indices(shape)),
        "input_shape": np.array(shape),
        "new_shape": spoil(data.draw, np.array(new_shape), st.integers(-2, 5)),
    }
    oracle.assert_matches(tf, "SparseReshape", arguments, setup, assert_same)


@given(st.data(), array_shapes(max_dims=3, min_side=0, max_side=4), st.sampled_from(DTYPES), SETUPS)
def test_sparse_fill_empty_rows(tf, data, shape, dtype, setup):
    indices = data.draw(sparse_indices(shape))
    indices = indices[list(data.draw(st.permutations(range(len(indices)))))]
    indices[:, 0] = spoil(data.draw, indices[:, 0], st.integers(-1, 5))
    arguments = {
        "indices": indices,
        "values": data.draw(tensors(dtype, len(indices))),
        "dense_shape": np.array(shape),
        "default_value": data.draw(tensors(dtype, ())),
    }
    oracle.assert_matches(tf, "SparseFillEmptyRows", arguments, setup, assert_same)


@pytest.mark.parametrize("reduction", ["Sum", "Mean", "SqrtN"])
@given(data=st.data(), shape=array_shapes(max_dims=3, max_side=4), setup=SETUPS)
def test_sparse_segment(tf, reduction, data, shape, setup):
    dtypes = ["float32", "float64"] + ["int32", "int64"] * (reduction == "Sum")
    count = data.draw(st.integers(0, 25))
    indices = data.draw(arrays(INDEX_TYPES, count, elements=st.integers(0, shape[0] - 1)))
    segments = np.sort(data.draw(arrays(INDEX_TYPES, count, elements=st.integers(0, 6))))
    arguments = {
        "data": data.draw(arrays(st.sampled_from(dtypes), shape, elements=st.integers(-99, 99))),
        "indices": spoil(data.draw, indices, st.integers(-1, 5)),
        "segment_ids": spoil(data.draw, segments, st.integers(-1, 6)),
    }
    oracle.assert_matches(tf, f"SparseSegment{reduction}", arguments, setup, assert_close)


@given(
    st.data(),
    array_shapes(max_dims=3, max_side=4),
    st.sampled_from([*DTYPES, "bool", "int16"]),
    SETUPS,
)
def test_sparse_to_dense(tf, data, shape, dtype, setup):
    index_type = data.draw(INDEX_TYPES)
    indices = spoil(data.draw, data.draw(sparse_indices(shape)), st.integers(-1, 5))
    if len(shape) == 1 and data.draw(st.booleans()):
        indices = indices[:, 0]
    arguments = {
        "sparse_indices": indices.astype(index_type),
        "output_shape": np.array(shape, index_type),
        "sparse_values": data.draw(tensors(dtype, len(indices)) | tensors(dtype, ())),
        "default_value": data.draw(tensors(dtype, ())),
        "validate_indices": data.draw(st.booleans()),
    }
    oracle.assert_matches(tf, "SparseToDense", arguments, setup, assert_same)


@given(st.data(), st.integers(0, 3), st.integers(0, 2), st.booleans(), SETUPS)
def test_sparse_cross(tf, data, rows, sparse_count, hashed, setup):
    dtypes, widths = st.sampled_from(["string", "int64"][: 1 + hashed]), st.integers(0, 3)
    shapes = [[rows, data.draw(widths)] for _ in range(sparse_count)]
    indices = [data.draw(sparse_indices(shape)) for shape in shapes]
    dense_shapes = [
        (rows + data.draw(SOMETIMES), data.draw(widths))
        for _ in range(data.draw(st.integers(not sparse_count, 2)))
    ]
    arguments = {
        "indices": indices,
        "values": [data.draw(tensors(data.draw(dtypes), len(each))) for each in indices],
        "shapes": list(map(np.array, shapes)),
        "dense_inputs": [data.draw(tensors(data.draw(dtypes), shape)) for shape in dense_shapes],
        "hashed_output": hashed,
        "num_buckets": data.draw(st.sampled_from([0, 1, 1000])),
        "hash_key": data.draw(st.integers(-(2**63), 2**63 - 1)),
        "out_type": "int64" if hashed else "string",
        "internal_type": "int64" if hashed else "string",
    }
    oracle.assert_matches(tf, "SparseCross", arguments, setup, assert_same)


def test_sparse_cross_spells_out_numbers():
    inputs = [np.array([[-1, 20]]), strings([[b"a"]])]
    content = models.one_op_model(
        "SparseCross", inputs, [Open("int64"), Open("string"), Open("int64")]
    )
    assert models.invoke(models.interpreter(content, "delegate"))[1].tolist() == [
        b"-1_X_a",
        b"20_X_a",
    ]


@given(st.data(), st.integers(1, 3), st.sampled_from(DTYPES), st.booleans(), SETUPS)
def test_ragged_tensor_to_tensor(tf, data, depth, dtype, by_splits, setup):
    index_type, count = data.draw(INDEX_TYPES), data.draw(st.integers(0, 4))
    partitions = [] if by_splits else [np.array(count)]
    for _ in range(depth):
        lengths = data.draw(arrays(int, count, elements=st.integers(0, 3)))
        partitions.append(
            np.cumsum([0, *lengths]) if by_splits else np.repeat(np.arange(count), lengths)
        )
        count = int(lengths.sum())
    inner = data.draw(array_shapes(min_dims=0, max_dims=2, max_side=3))
    outer = data.draw(st.lists(st.integers(-1, 4), min_size=depth + 1, max_size=depth + 1))
    shape = [*outer, *(size + data.draw(SOMETIMES) for size in inner)] + [1] * data.draw(SOMETIMES)
    default_shape = data.draw(
        st.sampled_from([(), inner, (1, *inner[1:])[: len(inner)], (*inner[:1], 1)[: len(inner)]])
    )
    arguments = {
        "shape": np.array(data.draw(st.sampled_from([-1, shape])), data.draw(INDEX_TYPES)),
        "values": data.draw(tensors(dtype, (count, *inner))),
        "default_value": data.draw(tensors(dtype, default_shape)),
        "row_partition_tensors": [partition.astype(index_type) for partition in partitions],
        "row_partition_types": ["ROW_SPLITS"] * depth
        if by_splits
        else ["FIRST_DIM_SIZE"] + ["VALUE_ROWIDS"] * depth,
    }
    oracle.assert_matches(tf, "RaggedTensorToTensor", arguments, setup, assert_same)


@pytest.mark.parametrize("op", ["UpperBound", "LowerBound"])
@given(data=st.data(), rows=st.integers(0, 3), setup=SETUPS)
def test_bounds(tf, op, data, rows, setup):
    dtype = data.draw(
        st.sampled_from(["float32", "float64", "int8", "uint8", "int16", "int32", "int64"])
    )
    elements = st.integers(0, 9) | (st.just(math.nan) if "float" in dtype else st.nothing())
    sizes = st.integers(0, 9)
    value_shape = rows + data.draw(SOMETIMES), data.draw(sizes)
    arguments = {
        "sorted_inputs": np.sort(
            data.draw(arrays(dtype, (rows, data.draw(sizes)), elements=elements))
        ),
        "values": data.draw(arrays(dtype, value_shape, elements=elements)),
        "out_type": data.draw(st.sampled_from(["int32", "int64"])),
    }
    oracle.assert_matches(tf, op, arguments, setup, assert_same)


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


def ints(*values):
    return np.array(values, np.int64)


ONE, INDEX = np.array(1), np.array([[0, 0]])
ROW_IDS = {"row_partition_types": ["FIRST_DIM_SIZE", "VALUE_ROWIDS"]}
SPLITS = {"row_partition_types": ["ROW_SPLITS"]}
# Calls that TensorFlow answers wrongly, or would run out of memory on.
REFUSED = {
    "an index outside the shape": (
        "SparseReshape",
        {},
        [INDEX + 5, ints(2, 2), ints(4)],
        2,
        "outside",
    ),
    "a shape that overflows": (
        "SparseReshape",
        {},
        [INDEX, ints(2**62, 4), ints(-1)],
        2,
        "too large",
    ),
    "a huge dense shape": (
        "SparseToDense",
        {},
        [INDEX, ints(2**20, 2**20), ONE, ONE],
        1,
        "size limit",
    ),
    "a huge segment id": ("SparseSegmentSum", {}, [INDEX, ints(0), ints(2**30)], 1, "size limit"),
    "huge empty rows": (
        "SparseFillEmptyRows",
        {},
        [INDEX, ints(1), ints(2**40, 1), ONE],
        4,
        "size limit",
    ),
    "a huge cross": ("SparseCross", {}, [np.zeros((1, 2000), np.int64)] * 6, 3, "size limit"),
    "unsorted rows": (
        "SparseCross",
        {"N": 1},
        [np.array([[1, 0], [0, 0]]), ints(1, 2), ints(2, 1)],
        3,
        "order",
    ),
    "huge rows": (
        "RaggedTensorToTensor",
        ROW_IDS,
        [-ONE, ints(1), ONE, ONE << 40, ints(0)],
        1,
        "size limit",
    ),
    "a row id past the rows": (
        "RaggedTensorToTensor",
        ROW_IDS,
        [-ONE, ints(1), ONE, ONE, ints(1)],
        1,
        "range",
    ),
    "splits past the values": (
        "RaggedTensorToTensor",
        SPLITS,
        [-ONE, ints(1), ONE, ints(0, 9)],
        1,
        "cover",
    ),
    "no buckets": ("StringToHashBucketFast", {}, [strings([b"a"])], 1, "num_buckets"),
    "numbers for strings": (
        "StringToHashBucketFast",
        {"num_buckets": 2},
        [ONE],
        1,
        "must be string",
    ),
    "an input too few": ("SparseReshape", {}, [INDEX], 2, "expected 3 inputs"),
    "a huge width": ("AsString", {"width": 2**30}, [ONE], 1, "limited"),
}


@pytest.mark.parametrize(
    ("op", "attributes", "inputs", "outputs", "message"), REFUSED.values(), ids=REFUSED
)
def test_refuses(op, attributes, inputs, outputs, message):
    content = models.one_op_model(
        op, inputs, [Open("int64")] * outputs, models.plain_options(attributes)
    )
    with pytest.raises(RuntimeError, match=message):
        models.invoke(models.interpreter(content, "delegate"))
