"""SparseTensor and RaggedTensor: indexing, dense forms and printing."""

import itertools

import numpy as np
import pytest

import tflite_parse as tp

ROWS = [[[1, 2, 3], []], [], [[4], [5, 6], [7]]]
SPLITS = [np.int32([0, 2, 2, 5]), np.int32([0, 3, 3, 4, 6, 7])]
NESTED = tp.RaggedTensor(np.arange(1, 8), SPLITS)
KEYS = [0, -1, slice(None), slice(1, None), slice(-2), slice(None, None, -1), slice(0, 9, 2)]


def index_lists(rows, keys):
    if not keys:
        return rows
    if isinstance(keys[0], int):
        return index_lists(rows[keys[0]], keys[1:])
    return [index_lists(row, keys[1:]) for row in rows[keys[0]]]


def as_lists(result):
    return result.to_list() if isinstance(result, tp.RaggedTensor) else result.tolist()


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_indexing_is_that_of_nested_lists(depth):
    for keys in itertools.product(KEYS, repeat=depth):
        are_ints = [isinstance(key, int) for key in keys]
        if keys[:2] == (0, -1) and are_ints == [True] * 3:
            with pytest.raises(IndexError):
                NESTED[keys]
        elif are_ints == sorted(are_ints, reverse=True):
            assert as_lists(NESTED[keys]) == index_lists(ROWS, keys)
        else:
            with pytest.raises(ValueError, match="sliced but not indexed"):
                NESTED[keys]


def test_indexing_uniform_dimensions_and_packed_strings():
    spec = {"x": tp.RaggedFeature("string", partitions=[tp.RaggedFeature.UniformRowLength(2)])}
    records = [tp.encode_example({"x": list(text)}) for text in ("ab", "cdef")]
    for strings in "bytes", "arrow":
        tensor = tp.parse_example(records, spec, strings=strings)["x"]
        assert (tensor[1, 1, 0], tensor[0].tolist()) == (b"e", [[b"a", b"b"]])
        assert tensor[..., 1].to_list() == [[b"b"], [b"d", b"f"]]
        with pytest.raises(IndexError, match="no row 2"):
            tensor[2]


@pytest.mark.parametrize("dtype", ["int64", "float32", "uint8", object])
def test_dense_forms(dtype):
    def convert(numbers):
        array = np.array(numbers)
        return array.astype(bytes).astype(object) if dtype is object else array.astype(dtype)

    ragged, nine = tp.RaggedTensor(convert(range(1, 8)), SPLITS), convert(9).item()
    expected = convert([[[1, 2], [9, 9]], [[9, 9], [9, 9]], [[4, 9], [5, 6]]])
    if dtype != "uint8":
        np.testing.assert_array_equal(ragged.to_tensor(nine, shape=[None, 2, 2]), expected)
    assert ragged.to_tensor().shape == (3, 3, 3)
    assert ragged.to_list()[2][1] == convert([5, 6]).tolist()
    sparse = tp.SparseTensor(np.array([[1, 0], [0, 1]]), convert([3, 4]), np.array([2, 2]))
    assert sparse.to_dense()[[1, 0], [0, 1]].tolist() == convert([3, 4]).tolist()
    assert not sparse.to_dense()[0, 0]


def test_tensors_made_by_hand_are_checked():
    for splits in [0, 4], [0, 2, 1], [-1, 2], []:
        tensor = tp.RaggedTensor(np.arange(3), [np.array(splits, int)])
        with pytest.raises(ValueError, match="row splits must rise"):
            tensor.to_list()
    with pytest.raises(ValueError, match="row splits must rise"):
        tp.RaggedTensor(np.arange(3), [np.array([0, 2]), np.array([0, 3])]).to_tensor()
    for indices in [[2, 0]], [[0, -1]], [[0]], [[0, 0], [0, 1]]:
        with pytest.raises(ValueError, match="index"):
            tp.SparseTensor(np.array(indices), np.arange(1), np.array([2, 2])).to_dense()


@pytest.mark.parametrize("strings", ["bytes", "arrow"])
def test_a_batch_of_images_prints_briefly(strings):
    image = bytes(range(256)) * 40
    specs = {"a": tp.FixedLenFeature([], "string"), "b": tp.VarLenFeature("string")}
    specs["c"] = tp.RaggedFeature("string")
    records = [tp.encode_example(dict.fromkeys(specs, image))] * 64
    batch = tp.parse_example(records, specs, strings=strings)
    assert len(repr(batch)) < 3000
    assert batch["a"].tolist() == [image] * 64
    if strings == "bytes":
        assert type(batch) is dict
        assert (batch["a"] == batch["a"]).all() is np.True_
