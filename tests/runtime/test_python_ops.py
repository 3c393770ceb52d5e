"""Kernels written in Python."""

import gc
import sys
import weakref

import numpy as np
import pytest
from support import models, run_python
from support.models import ModelWriter, Open, add_parse_node, strings

import tflite_parse as tp
from tflite_parse._native import kernels
from tflite_parse.graph.model_file import ModelFile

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


def attributes_seen(op, options, **arguments):
    seen, resolver = [], tp.OpResolver()
    resolver.add_custom(op, lambda inputs, attrs: seen.append(attrs) or inputs, **arguments)
    tp.Model(after_parsing(op, options=options), resolver=resolver)(RECORDS)
    return seen[0]


INT64 = np.dtype(np.int64)


def test_type_attributes_are_dtypes_in_both_forms():
    node_def = b"\x2a\x07\x0a\x01T\x12\x02\x30\x09"
    assert attributes_seen("Mine", models.plain_options({"T": 4})) == {"T": INT64}
    assert attributes_seen("FlexMine", models.flex_options("Mine", node_def)) == {"T": INT64}


def test_a_declaration_says_which_numbers_are_types():
    stored = {"dtype": 4, "kind": 4}
    plain, flex = models.plain_options(stored), models.flex_options("Mine", stored)
    assert attributes_seen("Mine", plain) == attributes_seen("FlexMine", flex) == stored
    declared = {"kind": "type", "sizes": "list(int)", "Tin": "inputs[0:]"}
    expected = {"dtype": 4, "kind": INT64, "sizes": [], "Tin": [INT64]}
    assert attributes_seen("Mine", plain, attrs=declared) == expected
    with pytest.raises(ValueError, match="'kind' must be one of"):
        tp.OpResolver().add_custom("Mine", print, {"kind": "dtype"})


def test_tensorflows_ops_come_declared():
    plain = models.plain_options({"T": 4, "out_idx": 2, "axis": 2})
    assert attributes_seen("Unique", plain) == {"T": INT64, "out_idx": np.int32, "axis": 2}
    assert attributes_seen("IdentityN", b"") == {"T": [INT64]}


def test_a_lost_attribute_is_refused_with_the_cure():
    resolver = tp.OpResolver()
    resolver.add_custom("Mine", lambda inputs, _: inputs, {"extent": "shape"})
    message = r"drops its attribute extent; convert with tf\.lite\.OpsSet\.SELECT_TF_OPS"
    with pytest.raises(RuntimeError, match=message):
        models.invoke(models.interpreter(after_parsing(), "resolver", resolver), strings(RECORDS))
    with pytest.raises(tp.ModelError, match=f"Mine: .*{message}"):
        tp.Model(after_parsing(), resolver=resolver)
    assert tp.Model(after_parsing("FlexMine"), resolver=resolver)(RECORDS)["out"].tolist() == [1, 2]


def last_node(content):
    return ModelFile(content).subgraphs[0].nodes[-1]


@pytest.mark.parametrize(
    ("op", "attributes", "is_c", "needs_re2"),
    [
        ("StringLower", {"encoding": ""}, True, False),
        ("FlexStringLower", {"encoding": "utf-8"}, False, False),
        ("StaticRegexReplace", {"pattern": "[,.]", "rewrite": ""}, True, False),
        ("StaticRegexReplace", {"pattern": "a|b", "rewrite": ""}, False, True),
        ("RegexFullMatch", {}, False, True),
        ("Mine", {}, False, False),
    ],
)
def test_which_nodes_need_python_and_re2(monkeypatch, op, attributes, is_c, needs_re2):
    node = last_node(after_parsing(op, options=models.plain_options(attributes)))
    assert tp.OpResolver().runs_in_c(node) == is_c
    monkeypatch.setitem(sys.modules, "re2", None)
    assert ("tflite-parse[text]" in (tp.OpResolver().lacks(node) or "")) == needs_re2


def test_python_ops_run_where_memory_cannot_be_both_written_and_executed():
    code = """
        import ctypes, sys
        if sys.platform != "linux" or ctypes.CDLL(None).prctl(65, 1, 0, 0, 0):  # PR_SET_MDWE
            sys.exit(print("skip"))
        from support import models
        import tflite_parse as tp
        resolver = tp.OpResolver()
        resolver.add_custom("Mine", lambda inputs, _: [[len(inputs[0][0])]])
        content = models.one_op_model("Mine", [models.Open("string", (1,))], [models.Open("int64")])
        runner = models.interpreter(content, "resolver", resolver)
        print(*tp.Model(content, resolver=resolver)([b"ab"]).values(), end=" ")
        print(*models.invoke(runner, models.strings([b"abc"])))
    """
    if (printed := run_python(code).strip()) == "skip":
        pytest.skip("this system has no PR_SET_MDWE")
    assert printed == "[2] [3]"


def test_an_interrupt_on_the_way_into_an_op_stays_an_interrupt():
    model = tp.Model(after_parsing(), resolver=resolver_with(Mine=lambda inputs, _: inputs))

    def interrupt_first_line(frame, *_):
        if frame.f_code.co_filename == kernels.__file__ and "address" in frame.f_locals:
            raise KeyboardInterrupt

    previous = sys.gettrace()
    sys.settrace(interrupt_first_line)
    try:
        with pytest.raises(KeyboardInterrupt):
            model(RECORDS)
    finally:
        sys.settrace(previous)
    assert model(RECORDS)["out"].tolist() == [1, 2]


@each_route
def test_one_name_can_stand_for_many_functions_at_once(route):
    resolvers = [resolver_with(Mine=lambda inputs, _, n=n: [inputs[0] * n]) for n in range(600)]
    content = after_parsing()
    runners = [models.interpreter(content, route, resolver) for resolver in resolvers]
    assert [models.invoke(r, strings(RECORDS))[0][0] for r in runners] == list(range(600))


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
