import numpy as np

from op_seeds import F32, FLOATS, I64, INDICES, INTS, SHAPE


def calls():
    ids, count = INDICES[:, 0], np.array(7)
    for name in ("Max", "Mean", "Min", "Prod", "Sum"):
        yield f"Segment{name}", {}, [INDICES, ids], [I64]
    for name in ("Max", "Min", "Prod", "Sum"):
        yield f"UnsortedSegment{name}", {}, [FLOATS, INDICES, count], [F32]
    for name in ("Mean", "SqrtN", "Sum"):
        yield f"SparseSegment{name}", {}, [FLOATS, INDICES[:, 1], ids], [F32]
        yield f"SparseSegment{name}WithNumSegments", {}, [FLOATS, INDICES[:, 1], ids, count], [F32]
    yield "Bincount", {}, [INTS, count, INTS], [I64]
    yield "DenseBincount", {"binary_output": False}, [INDICES, count, FLOATS], [F32]
    yield (
        "RaggedBincount",
        {"binary_output": True},
        [np.array([0, 2, 3]), INTS, count, INTS[:0]],
        [I64],
    )
    yield "SparseBincount", {}, [INDICES, INTS, SHAPE, count, INTS[:0]], [I64]
