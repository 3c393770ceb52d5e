"""Input past a limit is refused, running out of memory is an error, and nothing leaks."""

import contextlib

import numpy as np
import pytest
from support import measures_memory, models, resident_megabytes, run_python, wire

import tflite_parse as tp

Ragged = tp.RaggedFeature


def refusal(run):
    with pytest.raises(tp.ParseError, match="limit") as caught:
        run()
    return caught.value.record, caught.value.key


@pytest.fixture(params=["Parser", "Model"])
def compile_specs(request):
    return tp.Parser if request.param == "Parser" else lambda specs: tp.Model(tp.build_model(specs))


def test_one_long_row_in_a_padded_batch(compile_specs):
    parse = compile_specs({"x": tp.FixedLenSequenceFeature([], "int64", True)})
    records = [b""] * 5000 + [tp.encode_example({"x": np.zeros(200_000, int)})]
    assert refusal(lambda: parse(records)) == (5000, "x")
    assert parse(records[-2:])["x"].shape == (2, 200_000)


def test_a_huge_declared_shape(compile_specs):
    parse = compile_specs({"x": tp.FixedLenFeature([2**20, 2**10], "float32")})
    assert refusal(lambda: parse([b""])) == (None, "x")


@pytest.mark.parametrize(("row_id", "count"), [(2**62, 1), (2**31, 1), (10**9, 1), (10**6, 10**4)])
def test_huge_row_ids(row_id, count):
    specs = {"x": Ragged("int64", partitions=[Ragged.ValueRowIds("ids")])}
    records = [tp.encode_example({"x": 1, "ids": row_id})] * count
    assert refusal(lambda: tp.parse_example(records, specs))[0] == 0


def test_int32_splits_past_their_range():
    specs = {"x": Ragged("int64", partitions=[Ragged.ValueRowIds("ids")])}
    records = [tp.encode_example({"x": 1, "ids": 2**31 - 2})] * 2
    with pytest.raises(tp.ParseError, match="limit of int32 row splits"):
        tp.parse_example(records, specs)


def test_a_long_string_default_is_shared_or_refused():
    specs = {"x": tp.FixedLenFeature([], "string", bytes(2**20))}
    records = [b""] * 3000
    assert len(set(map(id, tp.Parser(specs)(records)["x"]))) == 1
    refusal(lambda: tp.Parser(specs, strings="arrow")(records))
    refusal(lambda: tp.Model(tp.build_model(specs))(records))


def test_records_that_overflow_a_string_tensor():
    texts, lengths = models.Open("string", (-1,)), models.Open("int32", (-1,))
    model = tp.Model(models.one_op_model("StringLength", [texts], [lengths]))
    refusal(lambda: model([bytes(2**20)] * 2100))
    assert [each.tolist() for each in model([b"ab"]).values()] == [[2]]


@measures_memory
def test_a_record_past_two_gibibytes():
    specs = {"x": tp.VarLenFeature("int64")}
    assert refusal(lambda: tp.parse_example([b"", bytes(2**31)], specs)) == (1, None)


def test_group_nesting():
    def nested(depth):
        return [b"\x4b" * depth + b"\x4c" * depth + wire.example(x=wire.ints([1]))]

    specs = {"x": tp.FixedLenFeature([], "int64")}
    assert tp.parse_example(nested(100), specs)["x"] == 1
    for depth in (101, 10**6):
        refusal(lambda: tp.parse_example(nested(depth), specs))


@measures_memory
def test_running_out_of_memory_is_an_error():
    code = """
        import resource, numpy as np, pytest, tflite_parse as tp
        long = tp.encode_example({"x": np.zeros(2**20, int)})
        fixed = tp.FixedLenFeature([2**20], "int64")
        parsers = [
            compile({"x": spec})
            for spec in (tp.RaggedFeature("int64"), tp.VarLenFeature("int64"), fixed)
            for compile in (tp.Parser, lambda specs: tp.Model(tp.build_model(specs)))
        ]
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**29, -1))
        while parsers:
            parse = parsers.pop()
            with pytest.raises((MemoryError, tp.ModelError)):
                parse([long] * 100)
            assert parse([long])
        print("survived")
    """
    assert run_python(code) == "survived\n"


def assert_flat(work, rounds):
    for _ in range(rounds // 10):
        work()
    before = resident_megabytes()
    for _ in range(rounds):
        work()
    assert resident_megabytes() - before < 3


SPECS = {
    "x": tp.FixedLenFeature([], "int64"),
    "s": tp.VarLenFeature("string"),
    "r": Ragged("float32"),
}
GOOD = tp.encode_example({"x": 1, "s": ["word"], "r": [0.5]})


@measures_memory
def test_a_million_calls_leave_memory_flat():
    parser, model = tp.Parser(SPECS), tp.Model(tp.build_model(SPECS))
    packed = tp.Parser(SPECS, strings="arrow")
    calls = [parser, model, packed, lambda records: tp.parse_example(records, SPECS)]
    calls.append(lambda records: tp.decode_example(records[-1]))

    def twenty_calls():
        for call in calls:
            call([GOOD])
            call([bytearray(GOOD), GOOD])
            with contextlib.suppress(tp.ParseError):
                call([GOOD, GOOD[:-1]])
            with contextlib.suppress(TypeError):
                call([GOOD, "text"])

    assert_flat(twenty_calls, 50_000)


@measures_memory
def test_a_thousand_models_leave_memory_flat():
    content = tp.build_model(SPECS)

    def one_model():
        resolver = tp.OpResolver()
        resolver.add_custom("Unused", lambda inputs, attrs: inputs)
        model = tp.Model(content, resolver=resolver)
        model([tp.encode_example({"x": 1, "r": np.zeros(5000)})])
        model([tp.encode_example({"x": 1})])  # which leaves outputs empty
        tp.Parser(SPECS)([GOOD])

    assert_flat(one_model, 1000)
