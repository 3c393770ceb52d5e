"""Arithmetic and counting that take or give sparse tensors, against tf.raw_ops."""

import numpy as np
from hypothesis import strategies as st
from support.answers import matches_tensorflow
from support.tensors import (
    COMPLEX,
    INDEX_TYPES,
    REALS,
    SOMETIMES,
    assert_near,
    filled,
    generators,
    int32,
    shapes,
    sparse_indices,
    spoil,
)

NUMBERS = st.sampled_from([*REALS[1:], "int64", "int32"])


def sparse(draw, prefix, dtype, shape):
    indices = draw(sparse_indices(shape))
    parts = {
        "indices": indices,
        "values": filled(draw, dtype, [len(indices)], 3),
        "shape": np.array(shape),
    }
    return {f"{prefix}_{name}": part for name, part in parts.items()}


@matches_tensorflow("SparseReduceSumSparse", "SparseReduceMaxSparse")
def test_reduce_to_sparse(draw, op):
    shape = draw(shapes(2, min_side=1))
    axes = draw(
        st.lists(st.integers(-len(shape), -1), min_size=1, max_size=len(shape) - 1, unique=True)
    )
    return sparse(draw, "input", draw(NUMBERS), shape) | {
        "reduction_axes": int32(axes),
        "keep_dims": draw(st.booleans()),
    }


@matches_tensorflow("SparseAdd")
def test_add_two(draw, op):
    dtype, shape = draw(NUMBERS | st.just("complex64")), draw(shapes(1, min_side=1))
    threshold = np.array(draw(st.integers(0, 2)), dtype).real
    other = (shape[0] + draw(SOMETIMES), *shape[1:])
    return sparse(draw, "a", dtype, shape) | sparse(draw, "b", dtype, other) | {"thresh": threshold}


@matches_tensorflow("SparseTensorDenseAdd")
def test_add_dense(draw, op):
    dtype, shape = draw(NUMBERS | st.sampled_from(COMPLEX)), draw(shapes(1))
    dense = filled(draw, dtype, (shape[0] + draw(SOMETIMES), *shape[1:]))
    return sparse(draw, "a", dtype, shape) | {"b": dense}


@matches_tensorflow("SparseSoftmax", compare=assert_near)
def test_softmax(draw, op):
    parts = sparse(draw, "sp", draw(st.sampled_from(REALS)), draw(shapes(2, min_side=1)))
    return parts | {"sp_indices": draw(generators()).permutation(parts["sp_indices"])}


@matches_tensorflow("DenseCountSparseOutput", "SparseCountSparseOutput", "RaggedCountSparseOutput")
def test_count(draw, op):
    shape = draw(shapes(1 + op.startswith("Ragged"), 2, min_side=1))
    indices = draw(sparse_indices(shape))
    layout = {
        "Dense": {},
        "Sparse": {"indices": indices, "dense_shape": np.array(shape)},
        "Ragged": {"splits": np.searchsorted(indices[:, 0], range(shape[0] + 1))},
    }[op.removesuffix("CountSparseOutput")]
    values = draw(generators()).integers(0, 5, len(indices) if layout else shape, draw(INDEX_TYPES))
    return layout | {
        "values": spoil(draw, values, st.just(-1)),
        "weights": filled(draw, draw(NUMBERS), draw(st.sampled_from([values.shape, [0]]))),
        "binary_output": draw(st.booleans()),
        "minlength": draw(st.integers(-1, 7)),
        "maxlength": draw(st.integers(-1, 7)),
    }
