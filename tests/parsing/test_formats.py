"""parse_tensor and parse_example_list."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PUBLIC, formats, needs_public, wire
from support.results import assert_same

import tflite_parse as tp
from tflite_parse import parse_example_list, parse_tensor
from tflite_parse._native.formats import split_example_lists


@given(st.data(), st.sampled_from(list(formats.TENSOR_TYPES)))
def test_parse_tensor_answers_as_tensorflow(tf, data, dtype):
    proto = data.draw(formats.tensor_protos(dtype))
    try:
        expected = tf.io.parse_tensor(proto, dtype).numpy()
    except tf.errors.InvalidArgumentError:
        with pytest.raises(tp.ParseError, match="TensorProto"):
            parse_tensor(proto, dtype)
        return
    found = parse_tensor(proto, tf.as_dtype(dtype))
    assert isinstance(found, bytes) == isinstance(expected, bytes)
    np.testing.assert_array_equal(found, expected, strict=True)


def test_parse_tensor_gives_an_array_of_its_own():
    values = np.float32([1, 2])
    proto = bytearray(formats.tensor_header("float32", (2, 1)) + formats.tensor_content(values))
    array = parse_tensor(proto, np.float32)
    proto[-4:] = bytes(4)
    array += 1
    assert array.tolist() == [[2], [3]]


@pytest.mark.parametrize(
    ("proto", "dtype", "error", "message"),
    [
        (formats.tensor_header("int32", ()), "int64", tp.ParseError, "of int32, not int64"),
        (b"", "int64", tp.ParseError, "has no dtype"),
        (formats.tensor_header("int64", (2**40,)), "int64", tp.ParseError, "size limit"),
        (formats.tensor_header("int64", (0, 2**62)), "int64", tp.ParseError, "size limit"),
        (formats.tensor_header("int64", (1,) * 33), "int64", tp.ParseError, "limit of 32"),
        (
            formats.tensor_header("string", (10**5,)) + wire.field(8, bytes(10**5)),
            "string",
            tp.ParseError,
            "size limit",
        ),
        ([b""], "int64", TypeError, "one serialized tensor"),
        (b"", "datetime64[s]", TypeError, "out_type must be"),
    ],
    ids=range(8),
)
def test_what_parse_tensor_refuses(proto, dtype, error, message):
    with pytest.raises(error, match=message):
        parse_tensor(proto, dtype)


def example_list(examples, context=None):
    parts = [wire.field(1, tp.encode_example(example)) for example in examples]
    return b"".join(parts) + (b"" if context is None else wire.field(2, tp.encode_example(context)))


CONTEXT = {"query": tp.FixedLenFeature([], "string", "none")}
EXAMPLE = {
    "label": tp.FixedLenFeature([1], "int64", [-1]),
    "sparse": tp.VarLenFeature("int64"),
    "ragged": tp.RaggedFeature("int64", value_key="sparse"),
}
EXAMPLES = st.fixed_dictionaries(
    {"label": st.integers(0, 4), "sparse": st.lists(st.integers(1, 9), min_size=1, max_size=3)}
)
LISTS = st.tuples(st.lists(EXAMPLES, max_size=4), st.none() | st.just({"query": "q"}))


@given(st.lists(LISTS, max_size=4), st.none() | st.integers(1, 5))
def test_lists_are_cut_and_padded_with_defaults(lists, list_size):
    records = [example_list(*each) for each in lists]
    context, examples, sizes = parse_example_list(records, CONTEXT, EXAMPLE, list_size)
    width = list_size or max((len(each) for each, _ in lists), default=0)
    rows = [(each + [{"label": -1, "sparse": []}] * width)[:width] for each, _ in lists]
    assert_same(sizes, np.int64([min(len(each), width) for each, _ in lists]))
    assert context["query"].tolist() == [b"q" if query else b"none" for _, query in lists]
    assert examples["label"].shape == (len(lists), width, 1)
    assert examples["label"].tolist() == [[[e["label"]] for e in row] for row in rows]
    values = [[e["sparse"] for e in row] for row in rows]
    assert examples["ragged"].to_list() == values
    dense = examples["sparse"].to_dense().tolist()
    assert [[[v for v in cell if v] for cell in row] for row in dense] == values


def test_one_list_has_no_batch_dimension():
    record = example_list([{"label": 3}], {"query": "q"})
    context, examples, size = parse_example_list(record, CONTEXT, EXAMPLE, 2)
    assert (context, examples["label"].tolist(), size.shape) == ({"query": b"q"}, [[3], [-1]], ())
    assert parse_example_list([record], None, {})[:2] == ({}, {})


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (example_list([{"label": 1}, {"label": "a"}]), "feature 'label': in example 1: "),
        (example_list([{"label": 1}]), "feature 'label': padding its list from 1 to 2 examples"),
        (example_list([{"label": 1}] * 2, {"query": 1}), "feature 'query': in the context: "),
        (b"\x0a\x05", "not an ExampleListWithContext: a field runs past"),
    ],
    ids=range(4),
)
def test_an_error_names_the_record_and_the_place(second, message):
    required = {"label": tp.FixedLenFeature([], "int64")}
    with pytest.raises(tp.ParseError, match=f"^record 1.*{message}"):
        parse_example_list([example_list([{"label": 0}] * 2), second], CONTEXT, required)


def test_padding_has_a_limit():
    with pytest.raises(tp.ParseError, match="past the size limit"):
        parse_example_list([b""] * 1000, None, EXAMPLE, 10**6)
    with pytest.raises(ValueError, match="list_size must be"):
        parse_example_list([b""], None, EXAMPLE, 0)


def test_splitting_tells_of_values_that_it_leaves_out():
    record = example_list([{"label": 1}], {"query": "q"})
    assert not split_example_lists([record]).has_other_values
    for extra in (wire.field(2, b""), wire.field(3, b"")):
        assert split_example_lists([record + extra]).has_other_values


@needs_public
def test_tf_rankings_own_file():
    records = list(tp.read_records(PUBLIC / "records" / "ranking_elwc.tfrecord"))
    utility = {"utility": tp.FixedLenFeature([], "int64", -1)}
    _, examples, sizes = parse_example_list(records, None, utility)
    assert len(sizes) == 27
    assert (examples["utility"] >= 0).sum(axis=1).tolist() == sizes.tolist()
    assert sizes.min() > 0
