import numpy as np

from op_seeds import F32, FLOATS, I64, INDICES, INTS, SHAPE, STRING, WORDS, text


def calls():
    x = text(b"x")
    for op in ("LowerBound", "UpperBound"):
        yield op, {}, [FLOATS, FLOATS], [I64]
    for types, partitions in (
        (["ROW_SPLITS", "ROW_SPLITS"], [np.array([0, 2]), np.array([0, 1, 3])]),
        (["FIRST_DIM_SIZE", "VALUE_ROWIDS"], [np.array(3), INDICES[:, 0]]),
    ):
        inputs = [np.array(-1), FLOATS, FLOATS[0], *partitions]
        yield "RaggedTensorToTensor", {"row_partition_types": types}, inputs, [F32]
    for output in (I64, STRING):
        attributes = {"N": 1, "num_buckets": 9, "hash_key": 1}
        yield "SparseCross", attributes, [INDICES, WORDS, SHAPE, INDICES], [I64, output, I64]
    outputs = [I64, STRING, ("bool", ()), I64]
    yield "SparseFillEmptyRows", {}, [INDICES, WORDS, SHAPE, x], outputs
    yield "SparseReshape", {}, [INDICES, SHAPE, np.array([-1, 3, 1])], [I64, I64]
    yield "SparseToDense", {"validate_indices": True}, [INDICES, SHAPE, WORDS, x], [STRING]
    words, floats, splits = (
        [INDICES, WORDS, SHAPE],
        [INDICES, FLOATS[:, 0], SHAPE],
        np.array([0, 2, 3]),
    )
    yield "SparseCrossV2", {"N": 1}, [*words, INDICES, x], [I64, STRING, I64]
    yield (
        "SparseCrossHashed",
        {"N": 1},
        [*words, INDICES, INTS[0:1], np.array(True), SHAPE],
        [I64] * 3,
    )
    yield "SparseReorder", {}, [INDICES[::-1], WORDS, SHAPE], [I64, STRING]
    yield "SparseSlice", {}, [*words, INDICES[1], SHAPE], [I64, STRING, I64]
    yield (
        "SparseConcat",
        {"concat_dim": 1},
        [part for part in words for _ in range(2)],
        [I64, STRING, I64],
    )
    for op in ("SparseReduceMax", "SparseReduceSum"):
        yield op, {"keep_dims": True}, [*floats, np.array([-1])], [F32]
    yield (
        "SparseTensorDenseMatMul",
        {"adjoint_a": True, "adjoint_b": False},
        [*floats, FLOATS],
        [F32],
    )
    yield "RaggedFillEmptyRows", {}, [INDICES[:, 0], WORDS, np.array(4), x], outputs
    yield "RaggedGather", {}, [splits, FLOATS, INDICES[:2]], [I64, I64, F32]
    yield "RaggedRange", {}, [splits, INTS, np.array(2)], [I64, I64]
    yield "RaggedRange", {}, [FLOATS[0], FLOATS[2], FLOATS[1]], [I64, F32]
    yield "RaggedTensorToSparse", {}, [np.array([0, 2]), splits, FLOATS], [I64, F32, I64]
    yield (
        "RaggedCross",
        {"input_order": "SDR", "num_buckets": 9},
        [WORDS, np.array([0, 2, 2, 3]), *words, INDICES],
        [I64, I64],
    )
    for op in ("SparseReduceMaxSparse", "SparseReduceSumSparse"):
        yield op, {"keep_dims": True}, [*floats, np.array([-1])], [I64, F32, I64]
    yield "SparseAdd", {}, [*floats, *floats, FLOATS[1, :1]], [I64, F32, I64]
    yield "SparseSoftmax", {}, floats, [F32]
    yield "SparseTensorDenseAdd", {}, [*floats, np.ones(SHAPE, np.float32)], [F32]
    bins = {"minlength": 2, "maxlength": 5, "binary_output": False}
    ids, weights = INDICES[:, 1], FLOATS[:, 0]
    yield "DenseCountSparseOutput", bins, [INDICES, FLOATS], [I64, F32, I64]
    yield "RaggedCountSparseOutput", bins, [splits, ids, weights], [I64, F32, I64]
    yield "SparseCountSparseOutput", bins, [INDICES, ids, SHAPE, weights], [I64, F32, I64]
