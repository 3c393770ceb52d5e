"""Hostile calls, each of which gets an error at once."""

import numpy as np
import pytest
from support import models
from support.models import Open, strings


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
    "a huge tile": ("Tile", {}, [ints(1, 2), ints(2**62)], 1, "size limit"),
    "huge padding": ("Pad", {}, [ints(1), np.array([[2**31 - 1] * 2])], 1, "size limit"),
    "huge bins": ("DenseBincount", {}, [INDEX, ONE << 40, ints()], 1, "size limit"),
    "an endless range": ("RaggedRange", {}, [-ONE << 63, ~(-ONE << 63), ONE], 2, "size limit"),
    "an entry outside the shape": (
        "SparseReduceSum",
        {},
        [INDEX + 5, ints(1), ints(2, 2), ONE],
        1,
        "outside",
    ),
    "splits that fall": ("RaggedTensorToSparse", {}, [ints(0, 2, 1), ints(7)], 3, "must rise"),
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


def test_a_constant_handle_is_refused_on_each_attempt():
    """Found by fuzzing: the second attempt took it for numbers of no size."""
    writer = models.ModelWriter()
    outputs = [Open("int64"), Open("variant"), Open("int64")]
    writer.node("DenseCountSparseOutput", [ints(1, 2), ints(0)], outputs, models.plain_options({}))
    weights = writer.graph.tensors[1]
    weights.type, weights.shape = models.file_type("variant"), [0]
    interpreter = models.interpreter(writer.finish(), "resolver")
    for _ in range(2):
        with pytest.raises(RuntimeError, match="input 1 cannot be variant"):
            interpreter.allocate_tensors()
