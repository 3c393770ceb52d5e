import numpy as np

from op_seeds import F32, FLOATS, I64, INDICES, SHAPE, STRING, WORDS, text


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
    for op in ("SparseSegmentMean", "SparseSegmentSqrtN", "SparseSegmentSum"):
        yield op, {}, [FLOATS, INDICES[:, 1], INDICES[:, 0]], [F32]
    yield "SparseToDense", {"validate_indices": True}, [INDICES, SHAPE, WORDS, x], [STRING]
