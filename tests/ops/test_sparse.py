"""The ops on sparse and ragged tensors, each against its twin in tf.raw_ops, errors included."""

import math

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from support import models
from support.answers import matches_tensorflow
from support.models import Open, strings
from support.strategies import DTYPES, tensors
from support.tensors import (
    COMPLEX,
    EVERY_TYPE,
    INDEX_TYPES,
    INTEGERS,
    REALS,
    SOMETIMES,
    assert_near,
    filled,
    generators,
    int32,
    ragged,
    shapes,
    sparse_indices,
    spoil,
)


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


def cross_columns(draw, dtypes):
    rows, sparse_count = draw(st.integers(0, 3)), draw(st.integers(0, 2))
    dtypes, widths = st.sampled_from(dtypes), st.integers(0, 3)
    sparse_shapes = [[rows, draw(widths)] for _ in range(sparse_count)]
    indices = [draw(sparse_indices(shape)) for shape in sparse_shapes]
    dense_count = draw(st.integers(not sparse_count, 2))
    dense_shapes = [(rows + draw(SOMETIMES), draw(widths)) for _ in range(dense_count)]
    return {
        "indices": indices,
        "values": [draw(tensors(draw(dtypes), len(each))) for each in indices],
        "shapes": list(map(np.array, sparse_shapes)),
        "dense_inputs": [draw(tensors(draw(dtypes), shape)) for shape in dense_shapes],
    }


@matches_tensorflow("SparseCross")
def test_sparse_cross(draw, op):
    hashed = draw(st.booleans())
    return cross_columns(draw, ["string", "int64"][: 1 + hashed]) | {
        "hashed_output": hashed,
        "num_buckets": draw(st.sampled_from([0, 1, 1000])),
        "hash_key": draw(st.integers(-(2**63), 2**63 - 1)),
        "out_type": "int64" if hashed else "string",
        "internal_type": "int64" if hashed else "string",
    }


@matches_tensorflow("SparseCrossV2")
def test_sparse_cross_joined(draw, op):
    return cross_columns(draw, ["string", "int64"]) | {"sep": filled(draw, "string", (), 2)}


@matches_tensorflow("SparseCrossHashed")
def test_sparse_cross_hashed(draw, op):
    columns = cross_columns(draw, ["string", "int64"])
    # For a strong hash of dense integers, TensorFlow takes each for an address.
    is_safe = all(column.dtype == object for column in columns["dense_inputs"])
    return columns | {
        "num_buckets": np.array(draw(st.sampled_from([0, 1000]))),
        "strong_hash": np.array(is_safe and draw(st.booleans())),
        "salt": draw(tensors("int64", 2)),
    }


@matches_tensorflow("RaggedCross")
def test_ragged_cross(draw, op):
    columns, hashed = cross_columns(draw, ["string", "int64"]), draw(st.booleans())
    rows = columns["shapes"][0][0] if columns["shapes"] else len(columns["dense_inputs"][0])
    splits = [
        np.cumsum([0, *draw(generators()).integers(0, 3, rows)])
        for _ in range(draw(st.integers(1, 2)))
    ]
    kinds = "R" * len(splits) + "S" * len(columns["shapes"]) + "D" * len(columns["dense_inputs"])
    return {
        "ragged_values": [
            filled(draw, draw(st.sampled_from(["string", "int64"])), each[-1:]) for each in splits
        ],
        "ragged_row_splits": splits,
        "sparse_indices": columns["indices"],
        "sparse_values": columns["values"],
        "sparse_shape": columns["shapes"],
        "dense_inputs": columns["dense_inputs"],
        "input_order": "".join(draw(st.permutations(kinds))),
        "hashed_output": hashed,
        "num_buckets": draw(st.sampled_from([0, 1000])) * hashed,
        "hash_key": draw(st.integers(0, 2**63 - 1)),
        "out_values_type": "int64" if hashed else "string",
        "out_row_splits_type": "int64",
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
        "values": draw(tensors(dtype, (count + (by_splits and draw(st.booleans())), *inner))),
        "default_value": draw(tensors(dtype, default_shape)),
        "row_partition_tensors": [partition.astype(index_type) for partition in partitions],
        "row_partition_types": ["ROW_SPLITS"] * depth
        if by_splits
        else ["FIRST_DIM_SIZE"] + ["VALUE_ROWIDS"] * depth,
    }


@matches_tensorflow("UpperBound", "LowerBound")
def test_bounds(draw, op):
    rows = draw(st.integers(0, 3))
    dtype = draw(st.sampled_from(REALS + INTEGERS))
    elements = st.integers(0, 9) | (st.just(math.nan) if "float" in dtype else st.nothing())
    sizes = st.integers(0, 9)
    value_shape = rows + draw(SOMETIMES), draw(sizes)
    return {
        "sorted_inputs": np.sort(draw(arrays(dtype, (rows, draw(sizes)), elements=elements))),
        "values": draw(arrays(dtype, value_shape, elements=elements)),
        "out_type": draw(st.sampled_from(["int32", "int64"])),
    }


def entries(draw, shape, dtype, names=("input_indices", "input_values", "input_shape")):
    """The three parts of a sparse tensor, in any order of its entries."""
    generator = draw(generators())
    indices = generator.permutation(np.argwhere(generator.random(shape) < 0.6))
    parts = indices, filled(draw, dtype, (len(indices),)), np.array(shape)
    return dict(zip(names, parts, strict=True))


@matches_tensorflow("SparseReorder")
def test_sparse_reorder(draw, op):
    return entries(draw, draw(shapes(1)), draw(EVERY_TYPE))


@matches_tensorflow("SparseSlice")
def test_sparse_slice(draw, op):
    shape = draw(shapes(1))
    start = draw(arrays(int, len(shape), elements=st.sampled_from([0, 1, 0, 1, 2, 5])))
    size = draw(
        arrays(int, len(shape) + draw(SOMETIMES), elements=st.sampled_from([2, 3, 9, 1, 0]))
    )
    return entries(draw, shape, draw(EVERY_TYPE), ("indices", "values", "shape")) | {
        "start": start,
        "size": size,
    }


@matches_tensorflow("SparseConcat")
def test_sparse_concat(draw, op):
    shape, dtype = list(draw(shapes(1))), draw(EVERY_TYPE)
    axis, parts = draw(st.integers(-len(shape), len(shape) - 1)), []
    for shape[axis] in draw(st.lists(st.integers(0, 3), min_size=2, max_size=3)):
        parts.append(entries(draw, shape, dtype, ("indices", "values", "shapes")))
    return {name: [part[name] for part in parts] for name in parts[0]} | {"concat_dim": axis}


@matches_tensorflow("SparseReduceSum", "SparseReduceMax")
def test_sparse_reduce(draw, op):
    shape, dtypes = draw(shapes(1)), REALS + INTEGERS + COMPLEX * (op == "SparseReduceSum")
    axes = draw(st.lists(st.integers(0, len(shape) - 1), unique=True))
    axes = int32([axis - len(shape) * draw(st.booleans()) for axis in axes])
    return entries(draw, shape, draw(st.sampled_from(dtypes))) | {
        "reduction_axes": spoil(draw, axes.squeeze() if draw(st.booleans()) else axes, st.just(4)),
        "keep_dims": draw(st.booleans()),
    }


@matches_tensorflow("SparseTensorDenseMatMul", compare=assert_near)
def test_sparse_matmul(draw, op):
    (rows, inner, columns), dtype = (
        draw(shapes(3)),
        draw(st.sampled_from([*REALS, *COMPLEX, "int32"])),
    )
    adjoint_a, adjoint_b = draw(st.booleans()), draw(st.booleans())
    a = entries(
        draw,
        (inner, rows) if adjoint_a else (rows, inner),
        dtype,
        ("a_indices", "a_values", "a_shape"),
    )
    b = filled(draw, dtype, (inner + draw(SOMETIMES), columns))
    return a | {
        "a_indices": a["a_indices"].astype(draw(INDEX_TYPES)),
        "b": b.T.copy() if adjoint_b else b,
        "adjoint_a": adjoint_a,
        "adjoint_b": adjoint_b,
    }


@matches_tensorflow("RaggedRange")
def test_ragged_range(draw, op):
    dtype, rows = (
        draw(st.sampled_from(["int32", "int64", "float32", "float64"])),
        draw(st.integers(0, 4)),
    )
    arguments = {"Tsplits": draw(INDEX_TYPES)}
    for name, largest in (("starts", 9), ("limits", 9), ("deltas", 3)):
        values = filled(draw, dtype, draw(st.sampled_from([(rows,), ()])), largest)
        if name == "deltas" and not draw(SOMETIMES):
            values[values == 0] = 1
        arguments[name] = np.array(values * 0.3, dtype) if "float" in dtype else values
    return arguments


@matches_tensorflow("RaggedTensorToSparse")
def test_ragged_tensor_to_sparse(draw, op):
    splits, values = ragged(draw)
    return {"rt_nested_splits": splits, "rt_dense_values": values}


@matches_tensorflow("RaggedGather")
def test_ragged_gather(draw, op):
    splits, values = ragged(draw)
    shape = draw(shapes(len(splits) == 1, 3))
    indices = draw(generators()).integers(0, max(len(splits[0]) - 1, 1), shape, draw(INDEX_TYPES))
    return {
        "params_nested_splits": splits,
        "params_dense_values": values,
        "indices": spoil(draw, np.array(indices), st.sampled_from([-1, 9])),
        "OUTPUT_RAGGED_RANK": len(shape) + len(splits) - 1,
    }


@matches_tensorflow("RaggedFillEmptyRows")
def test_ragged_fill_empty_rows(draw, op):
    dtype, rows = draw(st.sampled_from(DTYPES)), draw(st.lists(st.integers(0, 4)))
    return {
        "value_rowids": np.array(rows, np.int64),
        "values": filled(draw, dtype, (len(rows),)),
        "nrows": np.array(draw(st.sampled_from([5, 7, 3]))),
        "default_value": filled(draw, dtype, ()),
    }
