"""The parsing interface: inputs, errors, specs, threads and the cache."""

import collections
import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from support import run_python, wire
from support.results import assert_same, encode
from support.strategies import jobs

import tflite_parse as tp

X = {"x": tp.FixedLenFeature([], "int64")}
ENDS_IN_NUL = tp.encode_example({"x": 0})
Ragged = tp.RaggedFeature


@pytest.mark.parametrize(
    "wrap",
    [
        tuple,
        iter,
        lambda records: np.array(records, object),
        lambda records: list(map(bytearray, records)),
        lambda records: [
            memoryview(bytes(b for pair in zip(r, r, strict=True) for b in pair))[::2]
            for r in records
        ],
        lambda records: [np.frombuffer(record, np.uint8) for record in records],
    ],
)
def test_forms_of_records(wrap):
    assert ENDS_IN_NUL.endswith(b"\0")
    assert tp.Parser(X)(wrap([ENDS_IN_NUL, tp.encode_example({"x": 7})]))["x"].tolist() == [0, 7]


@pytest.mark.parametrize(
    ("records", "message"),
    [
        (np.array([ENDS_IN_NUL]), "trailing NUL"),
        ("text", "not str"),
        ([ENDS_IN_NUL, "text"], "record 1 must be bytes-like, not str"),
        ([None], "record 0"),
        ([3], "record 0"),
        ([np.array([ENDS_IN_NUL], object)], "record 0"),
        (np.array([[ENDS_IN_NUL]], object), "vector"),
        (np.zeros((2, 2), np.uintp), "vector"),
        (np.ma.array(np.array([ENDS_IN_NUL], object), mask=True), "masked"),
        (None, "sequence of records"),
    ],
)
def test_what_is_no_record_is_refused(records, message):
    with pytest.raises(TypeError, match=message):
        tp.Parser(X)(records)


def test_single_functions_refuse_batches():
    with pytest.raises(TypeError, match="one record"):
        tp.parse_single_example([ENDS_IN_NUL], X)


@pytest.mark.parametrize(
    ("record", "detail"),
    [
        (b"", "the required int64 feature is missing"),
        (tp.encode_example({"x": 1.5}), "expected int64 values, found float32"),
        (tp.encode_example({"x": [1, 2]}), "expected 1 int64 value, found 2"),
        (tp.encode_example({"a": 1, "x": 300})[:-1], "damaged at byte 0 of 26"),
        (wire.example(x=b"\x1a\x03\x0a\x01\x80"), "a varint is cut short"),
    ],
)
def test_errors_name_the_record_and_key(record, detail):
    parser = tp.Parser(X)
    with pytest.raises(tp.ParseError, match=detail) as caught:
        parser([ENDS_IN_NUL, record], example_names=["first", "second"])
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.record, error.key) == (1, "x")
    assert str(error).startswith("record 1 ('second'), feature 'x': ")
    assert parser([ENDS_IN_NUL])["x"].tolist() == [0]


def test_an_error_in_a_feature_list_names_the_step():
    records = [tp.encode_sequence_example({}, {"x": steps}) for steps in ([1], [1, 2, [3, 4]])]
    with pytest.raises(tp.ParseError, match=r"record 1, feature 'x': .* found 2 at step 2"):
        tp.parse_sequence_example(records, None, {"x": tp.FixedLenSequenceFeature([], "int64")})


def test_a_key_in_an_error_stays_text():
    with pytest.raises(tp.ParseError) as caught:
        tp.parse_example([b""], {"%s%n\x1b[2J": X["x"]})
    assert caught.value.key == "%s%n\x1b[2J"
    assert str(caught.value).isprintable()


@pytest.mark.parametrize(
    "feature",
    [
        "int64",
        tp.VarLenFeature("float64"),
        tp.VarLenFeature(None),
        tp.FixedLenFeature(None, "int64"),
        tp.FixedLenFeature([1.5], "int64"),
        tp.FixedLenFeature([2**31], "int64"),
        tp.FixedLenFeature([2**70], "int64"),
        tp.FixedLenFeature([1] * 31, "int64"),
        tp.FixedLenFeature([], "int64", 2**63),
        tp.FixedLenFeature([], "int64", 0.5),
        tp.FixedLenFeature([], "float32", 1e300),
        tp.FixedLenFeature([2], "int64", []),
        tp.FixedLenSequenceFeature([], "int64"),
        Ragged("int64", partitions=["RowSplits"]),
        Ragged("int64", row_splits_dtype="float32"),
        Ragged("float32", partitions=[Ragged.RowSplits("x")]),
        tp.SparseFeature([], "v", "int64", []),
    ],
)
def test_bad_specs_name_their_feature(feature):
    with pytest.raises(tp.SpecError, match="feature 'x'"):
        tp.Parser({"x": feature})


@pytest.mark.parametrize("dtype", ["string", bytes, str, object, np.bytes_, np.dtype("O")])
def test_spellings_of_string(dtype):
    specs = {"x": tp.FixedLenFeature([2], dtype, ["é", b"\0"])}
    assert tp.parse_single_example(b"", specs)["x"].tolist() == ["é".encode(), b"\0"]


def test_the_cache_follows_specs_that_change_in_place():
    shape, default = [2], np.array([0.0, 1.0], np.float32)
    specs = {"x": tp.FixedLenFeature(shape, "float32", default)}
    tp.parse_single_example(b"", specs)
    default[0] = -0.0
    assert np.signbit(tp.parse_single_example(b"", specs)["x"][0])
    shape.append(1)
    assert tp.parse_single_example(b"", specs)["x"].shape == (2, 1)
    specs["y"] = tp.VarLenFeature("int64")
    assert list(tp.parse_single_example(b"", specs)) == ["x", "y"]


def test_the_cache_tells_equal_tuples_apart():
    record = tp.encode_example({"x": [5, 6], "p": [0, 2]})
    rows = [
        tp.parse_single_example(record, {"x": Ragged("int64", partitions=[kind("p")])})[
            "x"
        ].to_list()
        for kind in (Ragged.RowSplits, Ragged.RowLengths)
    ]
    assert rows == [[[5, 6]], [[], [5, 6]]]


def test_the_cache_tells_apart_classes_that_share_an_address():
    def parse(name):
        kind = collections.namedtuple(name, "key")
        spec = {"x": Ragged("int64", partitions=[kind("p")])}
        return tp.parse_single_example(tp.encode_example({"x": [5, 6], "p": [0, 2]}), spec)["x"]

    for _ in range(5):
        for name, rows in ("RowSplits", [[5, 6]]), ("RowLengths", [[], [5, 6]]):
            assert parse(name).to_list() == rows
            gc.collect(1)


def test_a_lone_scalar_string_is_bytes():
    record, spec = tp.encode_example({"x": b"a\0"}), {"x": tp.FixedLenFeature([], "string")}
    for results in tp.parse_example(record, spec), tp.parse_sequence_example(record, spec)[0]:
        assert (type(results["x"]), results["x"]) == (bytes, b"a\0")


@pytest.mark.parametrize(("number", "name"), [(1, "float32"), (7, "string"), (9, "int64")])
def test_a_dtype_may_be_tensorflows_enum(number, name):
    by_enum, by_name = (
        {"x": Ragged(t, row_splits_dtype=s)} for t, s in [(number, 3), (name, "int32")]
    )
    assert_same(tp.parse_example([b""], by_enum), tp.parse_example([b""], by_name))


def test_a_sparse_feature_of_unknown_size():
    parser = tp.Parser({"s": tp.SparseFeature(["i"], "v", "int64", [-1])})
    tensor = parser([tp.encode_example({"i": [3, 1], "v": [7, 8]})])["s"]
    assert (tensor.shape, tensor.to_dense().tolist()) == ((1, -1), [[0, 8, 0, 7]])
    with pytest.raises(tp.ParseError, match="found -1"):
        parser([tp.encode_example({"i": -1, "v": 7})])


def test_names_defaults_and_shapes_may_be_tensors(tf):
    spec = {
        "a": tp.FixedLenFeature([], "string", tf.constant(b"a\0")),
        "b": tp.FixedLenFeature(tf.constant([2]), "string", [tf.constant("b"), tf.constant("c")]),
        "c": tp.FixedLenFeature(tf.TensorShape([2]), "float32", tf.constant([1.0, 2.0])),
        "d": tp.FixedLenSequenceFeature([], "int64", True, tf.constant(4, tf.int64)),
    }
    results = tp.parse_example([b""], spec, tf.constant(["name"]))
    assert [v.tolist() for v in results.values()] == [[b"a\0"], [[b"b", b"c"]], [[1, 2]], [[]]]
    for records, names in ([b""], tf.constant(["name"])), (b"", tf.constant("name")):
        with pytest.raises(tp.ParseError, match=r"record 0 \(b'name'\)"):
            tp.parse_example(records, X, names)


def test_a_parser_tells_its_features_even_after_pickling():
    features = X | {
        "d": tp.FixedLenFeature([1, 2], "string", [[b"a", b"b"]]),
        "p": tp.FixedLenSequenceFeature([], "float32", True, 0.5),
        "v": tp.VarLenFeature("int64"),
        "r": Ragged("int64", "v", (Ragged.RowSplits("k"), Ragged.UniformRowLength(2)), "int64"),
        "s": tp.SparseFeature(["i"], "v", "int64", [9]),
    }
    parser, lists = tp.Parser(features), {"x": Ragged("string")}
    assert parser.features == pickle.loads(pickle.dumps(parser)).features == features
    assert repr(parser).startswith("<Parser of 6 features ['x', 'd',")
    parser = pickle.loads(pickle.dumps(tp.SequenceParser(X, lists)))
    assert (parser.context_features, parser.sequence_features) == (X, lists)


@pytest.mark.parametrize("size", [1, 20_000])
def test_results_outlive_later_calls_and_the_parser(size):
    parser = tp.Parser(X | {"r": Ragged("int64"), "s": tp.VarLenFeature("string")})
    first = parser([tp.encode_example({"x": 1, "r": [2, 3], "s": "a"})] * size)
    snapshot = encode(first)
    for _ in range(3):
        parser([tp.encode_example({"x": 9, "r": [9, 9], "s": "z"})] * size)["x"][:] = 0
    del parser
    gc.collect()
    assert encode(first) == snapshot


@pytest.mark.parametrize("sizes", [[50], [2**40], [7, 9], [2**31, 5]])
def test_sparse_features_sort_stably_at_every_length(sizes):
    rng, keys = np.random.default_rng(0), [f"index_{i}" for i in range(len(sizes))]
    spec = {"x": tp.SparseFeature(keys, "values", "int64", sizes)}
    for count in (*range(1, 70), 129, 1000):
        indices = rng.integers(sizes, size=(count, len(sizes)))
        content = dict(zip(keys, indices.T, strict=True)) | {"values": range(count)}
        tensor = tp.parse_single_example(tp.encode_example(content), spec)["x"]
        order = np.lexsort(indices.T[::-1])
        assert (tensor.values == order).all()
        assert (tensor.indices == indices[order]).all()


def test_a_repeated_index_is_not_silently_dropped():
    record = tp.encode_example({"i": [1, 1], "v": [2, 3]})
    with pytest.raises(ValueError, match="repeated"):
        tp.parse_example([record], {"s": tp.SparseFeature("i", "v", "int64", 3)})["s"].to_dense()


@given(jobs(sizes=(1, 3)))
def test_threads_give_identical_results(job):
    filler = tp.encode_example({"filler": bytes(9000)})  # enough work for several threads
    records = [record + filler for record in job.records] * 130
    kind = tp.Parser if job.lists is None else tp.SequenceParser
    assert_same(kind(*job.specs, num_threads=4)(records), kind(*job.specs, num_threads=1)(records))


COMPOSITES = X | {
    "r": Ragged("int64", "v", [Ragged.UniformRowLength(1), Ragged.ValueRowIds("ids")]),
    "s": tp.SparseFeature("i", "v", "int64", 100),
}


def composite_record(n, **changes):
    size = n % 40
    features = {
        "x": n,
        "v": np.arange(size),
        "ids": np.arange(size) // 3,
        "i": np.arange(size)[::-1],
    }
    return tp.encode_example(features | {"filler": bytes(600)} | changes)


@pytest.fixture(scope="module")
def many_records():
    return [composite_record(n) for n in range(3000)]


def test_threads_give_identical_composites(many_records):
    assert_same(tp.Parser(COMPOSITES, 5)(many_records), tp.Parser(COMPOSITES, 1)(many_records))


@pytest.mark.parametrize("threads", [1, 4])
def test_the_first_bad_record_is_reported(many_records, threads):
    faults = [{"x": None}, {"ids": [0]}, {"i": [100] * 5}, {"v": 1.5}]
    bad = [composite_record(5, **fault) for fault in faults] + [b"\xff"]
    parser = tp.Parser(COMPOSITES, threads)
    for first in range(len(bad)):
        records = list(many_records)
        for step, at in enumerate([1700, 1701, 1702, 1740, 2900]):
            records[at] = bad[(first + step) % len(bad)]
        with pytest.raises(tp.ParseError) as caught:
            parser(records)
        assert caught.value.record == 1700


def test_one_parser_serves_eight_threads(many_records):
    parser = tp.Parser(COMPOSITES)

    def work(worker):
        records = many_records[worker * 100 :][: 4**worker // 8 + 1]
        expected = encode(tp.Parser(COMPOSITES, 1)(records))
        for _ in range(20):
            assert encode(parser(records)) == expected
            with pytest.raises(tp.ParseError, match=f"record {len(records)},"):
                parser([*records, b""])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


@pytest.mark.parametrize("prefix", [0, 30, 200])
def test_ten_thousand_keys_with_a_shared_prefix(prefix):
    values = {f"{'p' * prefix}{n}/x": n for n in range(10_000)}
    wanted = {key: tp.FixedLenFeature([], "int64") for key in list(values)[::2]}
    batch = tp.parse_example([tp.encode_example(values)] * 5, wanted)
    assert {key: column[4] for key, column in batch.items()} == {key: values[key] for key in wanted}


def test_parsing_imports_no_runtime_and_no_tensorflow():
    code = """
        import sys, tflite_parse as tp
        tp.parse_example([b""], {"x": tp.VarLenFeature("int64")})
        heavy = "ai_edge_litert", "tensorflow", "flatbuffers", "pyarrow"
        print([name for name in heavy if name in sys.modules])
        tp.Model(tp.build_model({"x": tp.VarLenFeature("int64")}))([b""])
        print("tensorflow" in sys.modules)
    """
    assert run_python(code).split() == ["[]", "False"]


def test_the_environment_chooses_the_cpu_variant(monkeypatch):
    monkeypatch.setenv("TFLITE_PARSE_CPU", "portable")
    assert run_python("import tflite_parse as tp; print(tp.cpu_variant())") == "portable\n"
