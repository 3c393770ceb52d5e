"""Kernels written in Python."""

import gc
import io
import runpy
import weakref

import numpy as np
import pytest
from PIL import Image
from support import ROOT, models
from support.models import ModelWriter, Open, add_parse_node, strings

import tflite_parse as tp

each_route = pytest.mark.parametrize("route", models.ROUTES)
RECORDS = [tp.encode_example({"x": n}) for n in (1, 2)]


def resolver_with(**functions):
    resolver = tp.OpResolver()
    for name, function in functions.items():
        resolver.add_custom(name, function)
    return resolver


def after_parsing(op="Mine", dtype="int64", options=b""):
    writer = ModelWriter()
    writer.node(op, [add_parse_node(writer)], [Open(dtype)], options)
    writer.signature("main", ["records"], ["out"])
    return writer.finish()


@each_route
@pytest.mark.parametrize("form", ["plain", "flex"])
def test_attributes_strings_and_shapes(route, form):
    attributes = {
        "count": -3,
        "scale": 0.5,
        "on": True,
        "name": "é",
        "sizes": [1, 2**40],
        "tags": ["a"],
    }
    seen = []

    def repeat(inputs, attrs):
        seen.append(attrs)
        return [[["é", b"\0"]] * int(inputs[0].sum())]

    options = (
        models.plain_options(attributes)
        if form == "plain"
        else models.flex_options("Mine", attributes)
    )
    content = after_parsing("Mine" if form == "plain" else "FlexMine", "string", options)
    runner = models.interpreter(content, route, resolver_with(Mine=repeat))
    for count, rows in ((2, 3), (1, 1)):
        assert (
            models.invoke(runner, strings(RECORDS[:count]))[0].tolist()
            == [["é".encode(), b"\0"]] * rows
        )
    assert seen == [attributes] * 2


def test_type_attributes_are_dtypes_in_both_forms():
    seen = []
    resolver = resolver_with(Mine=lambda inputs, attrs: seen.append(attrs) or inputs)
    node_def = b"\x2a\x07\x0a\x01T\x12\x02\x30\x09"
    for options in (models.plain_options({"T": 4}), models.flex_options("Mine", node_def)):
        tp.Model(after_parsing(options=options), resolver=resolver)(RECORDS)
    assert seen == [{"T": np.dtype(np.int64)}] * 2


@each_route
def test_overriding_one_of_ours_touches_no_other_interpreter(route):
    content = tp.build_model({"x": tp.FixedLenFeature([], "int64")})
    lengths = resolver_with(FlexParseExampleV2=lambda inputs, _: [list(map(len, inputs[0]))])
    runners = [models.interpreter(content, route, resolver) for resolver in (lengths, None)]
    assert [models.invoke(r, strings(RECORDS))[0].tolist() for r in runners] == [[14, 14], [1, 2]]


@each_route
def test_an_interpreter_keeps_the_function_that_it_was_made_with(route):
    resolver = resolver_with(Mine=lambda inputs, _: [inputs[0] + 10])
    runner = models.interpreter(after_parsing(), route, resolver)
    resolver.add_custom("Mine", lambda inputs, _: [-inputs[0]])
    del resolver
    gc.collect()
    assert models.invoke(runner, strings(RECORDS))[0].tolist() == [11, 12]


def test_several_registerers_add_up():
    registerers = [resolver_with(Mine=lambda inputs, _: [-inputs[0]]), tp.register]
    runner = models.litert.InterpreterWithCustomOps(registerers, model_content=after_parsing())
    assert models.invoke(runner, strings(RECORDS))[0].tolist() == [-1, -2]
    registerers.clear()
    gc.collect()
    with pytest.raises(RuntimeError, match="no longer exists"):
        runner.invoke()


@pytest.mark.parametrize("error", [KeyError("%s"), KeyboardInterrupt(), ValueError("é" * 500)])
def test_an_exception_reaches_the_caller_intact(error):
    def fail_on_two(inputs, _):
        if len(inputs[0]) == 2:
            raise error
        return inputs

    resolver = resolver_with(Mine=fail_on_two)
    model = tp.Model(after_parsing(), resolver=resolver)
    with pytest.raises(type(error)) as caught:
        model(RECORDS)
    assert caught.value is error
    assert caught.traceback[-1].name == "fail_on_two"
    assert model(RECORDS[:1])["out"].tolist() == [1]
    with pytest.raises(RuntimeError, match=f"Mine: {type(error).__name__}"):
        models.invoke(models.interpreter(after_parsing(), "resolver", resolver), strings(RECORDS))
    with pytest.raises(tp.ParseError):  # and not the other interpreter's failure
        model([b""])


@pytest.mark.parametrize(
    ("outputs", "dtype", "message"),
    [
        (None, "int64", "list of arrays"),
        ([1, 2], "int64", "returned 2 outputs"),
        ([[1.5]], "int64", "expected int64"),
        ([[300]], "uint8", "do not fit"),
        ([[1]], "string", "expected a string"),
    ],
)
def test_outputs_that_do_not_fit(outputs, dtype, message):
    model = tp.Model(after_parsing(dtype=dtype), resolver=resolver_with(Mine=lambda *_: outputs))
    with pytest.raises((TypeError, ValueError), match=message):
        model(RECORDS)


def test_inputs_that_it_keeps_stay_valid():
    kept = []
    model = tp.Model(
        after_parsing(),
        resolver=resolver_with(Mine=lambda inputs, _: kept.extend(inputs) or inputs),
    )
    model(RECORDS)
    model(RECORDS[::-1] * 1000)
    del model
    gc.collect()
    assert kept[0].tolist() == [1, 2]


def test_a_function_that_refers_to_its_model_is_collected():
    class Owner:
        def __init__(self):
            self.model = tp.Model(after_parsing(), resolver=resolver_with(Mine=self.op))

        def op(self, inputs, _):
            return inputs

    owner = weakref.ref(Owner())
    gc.collect()
    assert owner() is None


def test_the_jpeg_example(tf):
    @tf.function(input_signature=[tf.TensorSpec([], tf.string)])
    def serve(record):
        image = tf.io.parse_single_example(record, {"image": tf.io.FixedLenFeature([], tf.string)})
        return tf.reduce_mean(tf.cast(tf.io.decode_jpeg(image["image"], 3), tf.float32), [0, 1])

    converter = tf.lite.TFLiteConverter.from_concrete_functions(
        [serve.get_concrete_function()], tf.Module()
    )
    converter.target_spec.supported_ops = [
        tf.lite.OpsSet.TFLITE_BUILTINS,
        tf.lite.OpsSet.SELECT_TF_OPS,
    ]
    resolver = runpy.run_path(str(ROOT / "examples/decode_jpeg.py"))["resolver"]
    model = tp.Model(converter.convert(), resolver=resolver)
    for size, colour in (((8, 4), "orange"), ((3, 17), "teal")):
        Image.new("RGB", size, colour).save(jpeg := io.BytesIO(), "JPEG")
        record = tp.encode_example({"image": jpeg.getvalue()})
        np.testing.assert_allclose(model(record)[model.output_names[0]], serve(record), atol=2)
