"""Hypothesis strategies for the inputs of kernels."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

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
