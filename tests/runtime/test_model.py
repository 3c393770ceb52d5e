"""Model, the two routes, and parsing nodes in all the places that a graph can put them."""

import ctypes
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ai_edge_litert import interpreter as litert
from ai_edge_litert.schema_py_generated import BuiltinOperator
from hypothesis import given
from hypothesis import strategies as st
from support import DATA, PUBLIC, ROOT, models, needs_public
from support.models import ModelWriter, Open, add_parse_node, strings
from support.strategies import damaged

import tflite_parse as tp
from tflite_parse.graph.model_file import ModelFile
from tflite_parse.harness.inspection import describe_model

each_route = pytest.mark.parametrize("route", models.ROUTES)
NONE = strings([])


def numbered(*numbers):
    return [tp.encode_example({"x": n, "y": -n}) for n in numbers]


@needs_public
@each_route
@pytest.mark.parametrize("runtime", ["ai_edge_litert", "tf.lite"])
@pytest.mark.filterwarnings("ignore:.*tf.lite.Interpreter is deprecated")
def test_tensorflow_servings_model(request, runtime, route):
    module = litert
    if runtime == "tf.lite":
        module = sys.modules[request.getfixturevalue("tf").lite.Interpreter.__module__]
    content = (PUBLIC / "models/serving_parse_example.tflite").read_bytes()
    runner = models.interpreter(content, route, runtime=module)
    records = [tp.encode_example(f) for f in ({"x": 1.5, "y": "a"}, {}, {"x": 2.5})]
    for size in (1, 3, 2):
        x, y = models.invoke(runner, strings(records[:size]))
        assert x.tolist() == [[1.5], [0], [2.5]][:size]
        assert y.tolist() == [[b"a"], [b"missing"], [b"missing"]][:size]
    assert [output.shape for output in tp.Model(content)(records).values()] == [(3, 1), (3, 1)]


@each_route
@pytest.mark.filterwarnings("ignore:.*tf.lite.Interpreter is deprecated")
def test_a_first_batch_of_one_on_tensorflows_runtime(tf, route):
    folder = DATA / "models/keras_tabular"
    content, records = (
        (folder / "flex.tflite").read_bytes(),
        list(tp.read_records(models.records_file(folder))),
    )
    runner = models.interpreter(content, route, runtime=sys.modules[tf.lite.Interpreter.__module__])
    (expected,) = tp.Model(content)(records[:1]).values()
    np.testing.assert_allclose(models.invoke(runner, strings(records[:1]))[0], expected, 1e-5)


@each_route
def test_a_raw_interpreter_reports_the_record_and_key_and_goes_on(route):
    runner = models.interpreter(tp.build_model({"x": tp.FixedLenFeature([], "int64")}), route)
    with pytest.raises(RuntimeError, match=r"record 1, feature 'x': the required int64 feature"):
        models.invoke(runner, strings([*numbered(1), b""]))
    assert models.invoke(runner, strings(numbered(1, 2)))[0].tolist() == [1, 2]


@each_route
def test_outputs_may_be_empty_and_then_not(route):
    runner = models.interpreter(tp.build_model({"x": tp.RaggedFeature("int64")}), route)
    for records, values in (
        (numbered(1), [1]),
        ([b""], []),
        ([b""], []),
        (numbered(2, 3), [2, 3]),
        ([], []),
    ):
        assert models.invoke(runner, strings(records))[0].tolist() == values


@each_route
def test_names_appear_in_errors_as_text(route):
    inputs = [
        Open("string", (-1,)),
        Open("string", (-1,)),
        NONE,
        strings([b"%n\xff"]),
        NONE,
        np.empty(0, int),
    ]
    runner = models.interpreter(
        models.one_op_model("ParseExampleV2", inputs, [Open("int64", (-1,))]), route
    )
    with pytest.raises(RuntimeError, match=r"record 0 \('%s\\x1b'\), feature '%n\\xff'"):
        models.invoke(runner, strings([b""]), strings([b"%s\x1b"]))


@each_route
def test_keys_and_defaults_that_are_not_constants(route):
    inputs = [Open("string", (-1,)), NONE, NONE, Open("string", (1,)), NONE, Open("int64", ())]
    runner = models.interpreter(
        models.one_op_model("ParseExampleV2", inputs, [Open("int64", (-1,))]), route
    )
    records = strings([*numbered(4), b""])
    for key, default, expected in ((b"x", 7, [4, 7]), (b"y", 7, [-4, 7]), (b"y", 8, [-4, 8])):
        assert (
            models.invoke(runner, records, strings([key]), np.array(default))[0].tolist()
            == expected
        )


@each_route
def test_an_empty_constant_stored_as_a_scalar(route):
    writer = ModelWriter()
    inputs = [Open("string", (-1,)), NONE, NONE, strings([b"v"]), NONE, NONE]
    writer.node("ParseExampleV2", inputs, [Open("string", (-1,))])
    for tensor in writer.graph.tensors:
        tensor.shape = [] if tensor.shape == [0] else tensor.shape
    runner = models.interpreter(writer.finish(), route)
    assert models.invoke(runner, strings([tp.encode_example({"v": "a"})]))[0].tolist() == [b"a"]
    with pytest.raises(RuntimeError, match="required"):
        models.invoke(runner, strings([b""]))


@each_route
def test_two_nodes_share_an_input(route):
    writer = ModelWriter()
    parsed = [add_parse_node(writer, "x"), add_parse_node(writer, "y", records=0)]
    writer.node(BuiltinOperator.MAXIMUM, parsed, [Open("int64", (-1,))])
    runner = models.interpreter(writer.finish(), route)
    assert models.invoke(runner, strings(numbered(-1, 2)))[0].tolist() == [1, 2]


def two_signatures():
    writer = ModelWriter()
    for key in ("x", "y"):
        if key == "y":
            writer.start_subgraph()
        add_parse_node(writer, key)
        writer.signature(f"get_{key}", ["records"], ["value"])
    return writer.finish()


def test_signatures_in_their_own_subgraphs():
    content = two_signatures()
    assert tp.Model(content, "get_x")(numbered(1, 2))["value"].tolist() == [1, 2]
    assert tp.Model(content, signature="get_y")(numbered(1, 2))["value"].tolist() == [-1, -2]
    runner = models.interpreter(content, "resolver").get_signature_runner("get_y")
    assert runner(records=strings(numbered(3)))["value"].tolist() == [-3]
    for signature in (None, "other"):
        with pytest.raises(tp.ModelError, match=r"\['get_x', 'get_y'\]"):
            tp.Model(content, signature)


def test_other_inputs_are_keywords():
    writer = ModelWriter()
    inputs = [Open("string", (-1,)), NONE, NONE, Open("string", ()), NONE, Open("int64", ())]
    writer.node("ParseExampleV2", inputs, [Open("int64", (-1,))])
    writer.signature("main", ["records", "key", "default"], ["value"])
    model = tp.Model(writer.finish())
    assert model([*numbered(4), b""], key="y", default=9)["value"].tolist() == [-4, 9]
    with pytest.raises(TypeError, match=r"\['key', 'default'\]"):
        model(numbered(4))


def test_a_model_that_takes_one_record():
    writer = ModelWriter()
    add_parse_node(writer, records=Open("string", ()), shape=())
    model = tp.Model(writer.finish())
    (name,) = model.output_names
    assert model(numbered(5)[0])[name].shape == ()
    assert model(numbered(5, 6))[name].tolist() == [5, 6]


@pytest.mark.parametrize("size", [1, 2])
def test_a_model_converted_for_one_batch_size(size):
    writer = ModelWriter()
    parsed = add_parse_node(writer, records=Open("string", (size,)), shape=(size,))
    writer.node(
        BuiltinOperator.RESHAPE,
        [parsed, np.array([size, -1], np.int32)],
        [Open("int64", (size, 1))],
    )
    model = tp.Model(writer.finish())
    assert model(numbered(1, 2, 3))[model.output_names[0]].tolist() == [[1], [2], [3]]
    with pytest.raises(tp.ParseError, match="record 2,"):
        model([*numbered(1, 2), b""])


def test_model_raises_parse_errors_and_stays_usable():
    model = tp.Model(ROOT / "examples/fares.tflite")
    good = tp.encode_example({"miles": 1.0})
    with pytest.raises(tp.ParseError, match="expected float32 values, found int64") as caught:
        model([good, tp.encode_example({"miles": 1})])
    assert (caught.value.record, caught.value.key) == (1, "miles")
    assert model([good, good])["fare"].tolist() == [5.5, 5.5]
    assert model([])["fare"].shape == (0,)


@each_route
def test_a_failure_after_a_resize_does_not_leave_later_nodes_behind(route):
    writer = ModelWriter()
    inputs = [Open("int64", (-1, 1)), Open("int64", (1,)), Open("int64", (1,))]
    indices, _ = writer.node("SparseReshape", inputs, [Open("int64", (-1, 1)), Open("int64", (1,))])
    dense = writer.node(
        "SparseToDense",
        [indices, Open("int64", (1,)), np.array(1), np.array(0)],
        [Open("int64", (-1,))],
    )
    writer.node(BuiltinOperator.NEG, dense, [Open("int64", (-1,))])
    runner = models.interpreter(writer.finish(), route)

    def run(index, size):
        return models.invoke(
            runner, np.array([[index]]), np.array([9]), np.array([9]), np.array([size])
        )

    assert run(0, 2)[0].tolist() == [-1, 0]
    with pytest.raises(RuntimeError, match="out of bounds"):
        run(8, 3)
    assert run(1, 3)[0].tolist() == [0, -1, 0]


def test_threads_share_a_model_and_use_many():
    content = tp.build_model({"x": tp.FixedLenFeature([], "int64")})
    shared = tp.Model(content, num_threads=2)

    def work(worker):
        own, numbers = tp.Model(content), list(range(worker * 9, worker * 10 + 1))
        for _ in range(100):
            assert (
                shared(numbered(*numbers))["x"].tolist()
                == own(numbered(*numbers))["x"].tolist()
                == numbers
            )

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert shared(numbered(*range(100)) * 500)["x"].sum() == 4950 * 500


def test_all_missing_ops_are_named_at_load():
    writer = ModelWriter()
    tensors = [add_parse_node(writer)]
    for name in ("FlexFirst", "Second\x1b"):
        tensors = writer.node(name, tensors, [Open("int64", (-1,))])
    with pytest.raises(tp.MissingOpsError, match=r"FlexFirst, Second\\x1b") as caught:
        tp.Model(writer.finish())
    assert caught.value.ops == ("FlexFirst", "Second\x1b")


def test_the_text_extra_is_named_when_it_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "re2", None)
    texts, options = Open("string", (-1,)), models.plain_options({"pattern": "a|b", "rewrite": ""})
    with pytest.raises(tp.MissingOpsError, match=r"tflite-parse\[text\]"):
        tp.Model(models.one_op_model("StaticRegexReplace", [texts], [texts], options))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (b"\xff\xff\xff\xff", "malformed options"),
        (models.plain_options({"num_sparse": 3}), "num_sparse is 3"),
        (models.plain_options({"num_sparse": "0"}), "must be an int"),
        (models.flex_options("ParseExampleV2", b"\x2a\x7f"), "malformed options"),
        (models.flex_options("ParseExampleV2", {"dense_shapes": [1, 2]}), "must be a list"),
    ],
)
def test_malformed_options(options, message):
    inputs = [Open("string", (-1,)), NONE, NONE, strings([b"x"]), NONE, np.empty(0, int)]
    model = tp.Model(models.one_op_model("ParseExampleV2", inputs, [Open("int64", (-1,))], options))
    for _ in range(2):
        with pytest.raises(tp.ModelError, match=message) as caught:
            model(numbered(1))
        assert str(caught.value).count(message) == 1  # the runtime repeats all earlier messages


@pytest.mark.parametrize(
    ("default", "message"),
    [
        (np.array([1, 2]), "default of 1 values, found 2"),
        (np.float32([1]), "expected a int64 default"),
    ],
)
def test_a_default_that_does_not_fit(default, message):
    inputs = [Open("string", (-1,)), NONE, NONE, strings([b"x"]), NONE, default]
    with pytest.raises(tp.ModelError, match=f"feature 'x': .*{message}"):
        tp.Model(models.one_op_model("ParseExampleV2", inputs, [Open("int64", (-1,))]))([b""])


@pytest.mark.parametrize("route", ["delegate", "resolver"])
def test_a_lone_last_input_is_not_read_as_both_name_and_keys(route):
    inputs = [Open("string", ()), Open("string", (1,))]
    content = models.one_op_model("ParseSingleSequenceExample", inputs, [Open("int64")])
    with pytest.raises(RuntimeError, match="only 2 inputs"):
        models.invoke(models.interpreter(content, route), strings(b""), strings([b"x"]))


@pytest.mark.parametrize("contents", [None, bytes(256), b"\x41" * 256])
def test_what_is_no_resolver_is_refused(contents):
    buffer = ctypes.create_string_buffer(contents or b"")
    with pytest.raises(RuntimeError, match="load_delegate"):
        tp.register(ctypes.addressof(buffer) if contents else 8)


def test_errors_name_the_model_file(tmp_path):
    path = tmp_path / "broken.tflite"
    for content in (b"", b"not a model", two_signatures()[:200]):
        path.write_bytes(content)
        with pytest.raises(tp.ModelError, match=r"broken\.tflite"):
            tp.Model(path)


MODEL_FILES = [
    two_signatures(),
    *(p.read_bytes() for p in sorted(DATA.glob("models/module_*/*.tflite"))),
]


@given(st.data())
def test_the_model_reader_meets_damage_with_an_error(data):
    content = data.draw(st.sampled_from(MODEL_FILES))
    changed = bytearray(content)
    rng = data.draw(st.randoms(use_true_random=False))
    for _ in range(30):
        changed[rng.randrange(len(changed))] = rng.choice([0, 1, 127, 128, 255])
        for each in (bytes(changed), data.draw(damaged(content))):
            try:
                assert describe_model(ModelFile(each), tp.OpResolver())["signatures"]
            except tp.ModelError as error:
                assert str(error).startswith("the model: ")  # noqa: PT017
                changed = bytearray(content)
