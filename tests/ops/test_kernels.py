"""The ops that follow parsing, each against its twin in tf.raw_ops, errors included."""

import math

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from support import models
from support.answers import matches_tensorflow
from support.models import Open, strings
from support.results import assert_close
from support.strategies import DTYPES, tensors
from support.tensors import INDEX_TYPES, SOMETIMES, sparse_indices, spoil


@matches_tensorflow("SparseReshape")
def test_sparse_reshape(draw, op):
    shape = draw(array_shapes(max_dims=3, min_side=0, max_side=4))
    sizes = list(draw(st.permutations(shape)))
    new_shape = draw(st.sampled_from([sizes, [*sizes, 1], [math.prod(sizes)], [-1, *sizes[1:]]]))
    return {
        "input_indices": draw(sparse_indices(shape)),
        "input_shape": np.array(shape),
        "new_shape": spoil(draw, np.array(new_shape), st.integers(-2, 5)),
    }


@matches_tensorflow("SparseFillEmptyRows")
def test_sparse_fill_empty_rows(draw, op):
    shape, dtype = (
        draw(array_shapes(max_dims=3, min_side=0, max_side=4)),
        draw(st.sampled_from(DTYPES)),
    )
    indices = draw(sparse_indices(shape))
    indices = indices[list(draw(st.permutations(range(len(indices)))))]
    indices[:, 0] = spoil(draw, indices[:, 0], st.integers(-1, 5))
    return {
        "indices": indices,
        "values": draw(tensors(dtype, len(indices))),
        "dense_shape": np.array(shape),
        "default_value": draw(tensors(dtype, ())),
    }


@matches_tensorflow(
    "SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN", compare=assert_close
)
def test_sparse_segment(draw, op):
    shape = draw(array_shapes(max_dims=3, max_side=4))
    dtypes = ["float32", "float64"] + ["int32", "int64"] * (op == "SparseSegmentSum")
    count = draw(st.integers(0, 25))
    indices = draw(arrays(INDEX_TYPES, count, elements=st.integers(0, shape[0] - 1)))
    segments = np.sort(draw(arrays(INDEX_TYPES, count, elements=st.integers(0, 6))))
    return {
        "data": draw(arrays(st.sampled_from(dtypes), shape, elements=st.integers(-99, 99))),
        "indices": spoil(draw, indices, st.integers(-1, 5)),
        "segment_ids": spoil(draw, segments, st.integers(-1, 6)),
    }


@matches_tensorflow("SparseToDense")
def test_sparse_to_dense(draw, op):
    shape = draw(array_shapes(max_dims=3, max_side=4))
    dtype = draw(st.sampled_from([*DTYPES, "bool", "int16"]))
    index_type = draw(INDEX_TYPES)
    indices = spoil(draw, draw(sparse_indices(shape)), st.integers(-1, 5))
    if len(shape) == 1 and draw(st.booleans()):
        indices = indices[:, 0]
    return {
        "sparse_indices": indices.astype(index_type),
        "output_shape": np.array(shape, index_type),
        "sparse_values": draw(tensors(dtype, len(indices)) | tensors(dtype, ())),
        "default_value": draw(tensors(dtype, ())),
        "validate_indices": draw(st.booleans()),
    }


@matches_tensorflow("SparseCross")
def test_sparse_cross(draw, op):
    rows, sparse_count, hashed = (
        draw(st.integers(0, 3)),
        draw(st.integers(0, 2)),
        draw(st.booleans()),
    )
    dtypes, widths = st.sampled_from(["string", "int64"][: 1 + hashed]), st.integers(0, 3)
    shapes = [[rows, draw(widths)] for _ in range(sparse_count)]
    indices = [draw(sparse_indices(shape)) for shape in shapes]
    dense_shapes = [
        (rows + draw(SOMETIMES), draw(widths))
        for _ in range(draw(st.integers(not sparse_count, 2)))
    ]
    return {
        "indices": indices,
        "values": [draw(tensors(draw(dtypes), len(each))) for each in indices],
        "shapes": list(map(np.array, shapes)),
        "dense_inputs": [draw(tensors(draw(dtypes), shape)) for shape in dense_shapes],
        "hashed_output": hashed,
        "num_buckets": draw(st.sampled_from([0, 1, 1000])),
        "hash_key": draw(st.integers(-(2**63), 2**63 - 1)),
        "out_type": "int64" if hashed else "string",
        "internal_type": "int64" if hashed else "string",
    }


def test_sparse_cross_spells_out_numbers():
    inputs = [np.array([[-1, 20]]), strings([[b"a"]])]
    content = models.one_op_model(
        "SparseCross", inputs, [Open("int64"), Open("string"), Open("int64")]
    )
    assert models.invoke(models.interpreter(content, "delegate"))[1].tolist() == [
        b"-1_X_a",
        b"20_X_a",
    ]


@matches_tensorflow("RaggedTensorToTensor")
def test_ragged_tensor_to_tensor(draw, op):
    depth, dtype = draw(st.integers(1, 3)), draw(st.sampled_from(DTYPES))
    by_splits = draw(st.booleans())
    index_type, count = draw(INDEX_TYPES), draw(st.integers(0, 4))
    partitions = [] if by_splits else [np.array(count)]
    for _ in range(depth):
        lengths = draw(arrays(int, count, elements=st.integers(0, 3)))
        partitions.append(
            np.cumsum([0, *lengths]) if by_splits else np.repeat(np.arange(count), lengths)
        )
        count = int(lengths.sum())
    inner = draw(array_shapes(min_dims=0, max_dims=2, max_side=3))
    outer = draw(st.lists(st.integers(-1, 4), min_size=depth + 1, max_size=depth + 1))
    shape = [*outer, *(size + draw(SOMETIMES) for size in inner)] + [1] * draw(SOMETIMES)
    default_shape = draw(
        st.sampled_from([(), inner, (1, *inner[1:])[: len(inner)], (*inner[:1], 1)[: len(inner)]])
    )
    return {
        "shape": np.array(draw(st.sampled_from([-1, shape])), draw(INDEX_TYPES)),
        "values": draw(tensors(dtype, (count, *inner))),
        "default_value": draw(tensors(dtype, default_shape)),
        "row_partition_tensors": [partition.astype(index_type) for partition in partitions],
        "row_partition_types": ["ROW_SPLITS"] * depth
        if by_splits
        else ["FIRST_DIM_SIZE"] + ["VALUE_ROWIDS"] * depth,
    }


@matches_tensorflow("UpperBound", "LowerBound")
def test_bounds(draw, op):
    rows = draw(st.integers(0, 3))
    dtype = draw(
        st.sampled_from(["float32", "float64", "int8", "uint8", "int16", "int32", "int64"])
    )
    elements = st.integers(0, 9) | (st.just(math.nan) if "float" in dtype else st.nothing())
    sizes = st.integers(0, 9)
    value_shape = rows + draw(SOMETIMES), draw(sizes)
    return {
        "sorted_inputs": np.sort(draw(arrays(dtype, (rows, draw(sizes)), elements=elements))),
        "values": draw(arrays(dtype, value_shape, elements=elements)),
        "out_type": draw(st.sampled_from(["int32", "int64"])),
    }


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
