"""What the graph proves about rows, against what LiteRT computes."""

import numpy as np
import pytest
from ai_edge_litert.schema_py_generated import BuiltinOperator
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.graphs import Graph, ints, options, records_of
from support.models import Open
from support.results import assert_within

import tflite_parse as tp
from tflite_parse.graph.model_file import ModelFile
from tflite_parse.runtime.program import Program


def ramp(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape) % 5 - 2


def cut(graph, x, axis, begin, end, **masks):
    """`x[..., begin:end]` along an axis."""
    whole = 2**axis - 1
    stored = options("StridedSlice", **({"beginMask": whole, "endMask": whole} | masks))
    before = [0] * axis
    bounds = ints(*before, begin), ints(*before, end), ints(*[1] * (axis + 1))
    return graph.op("STRIDED_SLICE", x, *bounds, options=stored)


def size_of(graph, x, axis):
    shape = graph.op("SHAPE", x, dtype="int32", options=options("Shape", outType=2))
    return graph.op("GATHER", shape, ints(axis), dtype="int32")


def joined(graph, *parts, axis=0, dtype="float32"):
    return graph.op(
        "CONCATENATION", *parts, dtype=dtype, options=options("Concatenation", axis=axis)
    )


def swapped(graph, x, a):
    order = [0, 1, 2]
    order[a], order[a - 1] = order[a - 1], order[a]
    return graph.op("TRANSPOSE", x, ints(*order))


def lifted(graph, x, a):
    return graph.op("EXPAND_DIMS", x, ints(a))


def kept():
    return options("Reducer", keepDims=True)


def sized_like(graph, x, a, *rest):
    return joined(graph, size_of(graph, x, a), ints(*rest), dtype="int32")


# Each takes a tensor of rank 3 and an axis, and gives another.
STEPS = {
    "square": lambda g, x, a: g.op("MUL", x, x),
    "add_turned": lambda g, x, a: g.op("ADD", x, swapped(g, x, a)),
    "add_constant": lambda g, x, a: g.op("ADD", x, ramp(*[1] * a, 2, *[1] * (2 - a))),
    "centre": lambda g, x, a: g.op("SUB", x, g.op("MEAN", x, ints(a), options=kept())),
    "by_size": lambda g, x, a: g.op("MUL", x, g.op("CAST", size_of(g, x, a))),
    "sum": lambda g, x, a: lifted(g, g.op("SUM", x, ints(a)), 2),
    "softmax": lambda g, x, a: g.op("SOFTMAX", x, options=options("Softmax", beta=1.0)),
    "cumsum": lambda g, x, a: g.op("CUMSUM", x, np.int32(a)),
    "reverse": lambda g, x, a: g.op("REVERSE_V2", x, ints(a)),
    "top": lambda g, x, a: g.op("TOPK_V2", x, np.int32(1), count=2)[0],
    "swap": swapped,
    "reshape": lambda g, x, a: g.op("RESHAPE", x, np.roll(ints(-1, 2, 1), a)),
    "reshape_by_size": lambda g, x, a: g.op("RESHAPE", x, sized_like(g, x, a, -1, 1)),
    "reshape_for_two": lambda g, x, a: g.op("RESHAPE", x, np.roll(ints(2, -1, 1), a)),
    "head": lambda g, x, a: cut(g, x, a, 0, 2),
    "tail": lambda g, x, a: cut(g, x, a, 1, 0, endMask=7),
    "last": lambda g, x, a: lifted(g, cut(g, x, a, -1, 0, shrinkAxisMask=2**a), a),
    "slice": lambda g, x, a: g.op("SLICE", x, ints(0, 0, 0), np.roll(ints(1, -1, -1), a)),
    "gather": lambda g, x, a: g.op("GATHER", x, ints(0, 0), options=options("Gather", axis=a)),
    "join": lambda g, x, a: joined(g, x, g.op("NEG", x), axis=a),
    "split": lambda g, x, a: g.op(
        "SPLIT", np.int32(a), x, count=2, options=options("Split", numSplits=2)
    )[1],
    "tile": lambda g, x, a: g.op("TILE", x, np.roll(ints(2, 1, 1), a)),
    "pad": lambda g, x, a: g.op("PAD", x, np.roll(ints([1, 0], [0, 0], [0, 0]), a, 0)),
    "fill": lambda g, x, a: g.op("ADD", x, g.op("FILL", sized_like(g, x, a, 1, 1), np.float32(1))),
    "gram": lambda g, x, a: g.op("BATCH_MATMUL", x, x, options=options("BatchMatMul", adjY=True)),
    "dense": lambda g, x, a: lifted(g, g.op("FULLY_CONNECTED", x, ramp(3, 2), -1), a),
}


def model_of(steps, batch=-1):
    graph = Graph()
    x = graph.parse((2, 2), batch=batch)
    for name, axis in steps:
        x = STEPS[name](graph, x, axis)
    return tp.Model(graph.with_outputs(y=x))


def answer(model, rows):
    try:
        return model(records_of(*rows))["y"]
    except tp.ModelError:
        return None


ROWS = np.random.default_rng(0).normal(size=(5, 4))
some_steps = st.lists(st.tuples(st.sampled_from(list(STEPS)), st.integers(0, 2)), max_size=4)


@settings(max_examples=500)
@given(some_steps)
@example([("swap", 1), ("reshape", 0)])
@example([("swap", 1), ("reshape_by_size", 1)])
@example([("swap", 0), ("softmax", 0), ("swap", 0)])
def test_rows_that_are_proved_independent_are_so(steps):
    model = model_of(steps)
    if model.rows.are_independent and model.rows.batched:
        alone = [answer(model, [row]) for row in ROWS]
        for count in (2, 4, 5):
            together = answer(model, ROWS[:count])
            # XNNPACK in LiteRT 2.1.4 may keep an earlier shape for a result with no values.
            if alone[0] is not None and together is not None and alone[0].size:
                expected = np.concatenate(alone[:count])
                assert_within(together, expected, 1e-4, 1e-4)


@settings(max_examples=300)
@given(some_steps)
def test_a_short_batch_is_padded_only_where_that_changes_nothing(steps):
    model = model_of(steps, batch=2)
    full, padded = answer(model, ROWS[:2]), answer(model, ROWS[1:2])
    if full is not None and padded is not None and model.rows.batched:
        assert_within(padded, full[1:], 1e-4, 1e-4)


@pytest.mark.parametrize("name", sorted(STEPS.keys() - {"reshape", "reshape_for_two", "dense"}))
def test_a_step_within_each_record_is_proved_independent(name):
    axis = 0 if name in ("reshape_by_size", "fill") else 2
    assert model_of([(name, axis)]).rows == ({"y"}, set(), True)


@pytest.mark.parametrize(
    "steps",
    [
        [("dense", 1), ("reshape_by_size", 0)],  # flattened on the way, with two rows a record
        [("swap", 1), ("cumsum", 0), ("swap", 1)],  # with the batch on the second axis
    ],
)
def test_the_batch_is_followed_as_it_moves(steps):
    graph = Graph()
    x = first = graph.parse((2, 2))
    for name, axis in steps:
        x = STEPS[name](graph, x, axis)
    y = graph.op("RESHAPE", x, sized_like(graph, first, 0, -1))
    assert tp.Model(graph.with_outputs(y=y)).rows.are_independent


def test_a_padded_feature_depends_on_its_neighbours():
    graph = Graph()
    padded = graph.parse((-1,))
    mean, flat = graph.op("MEAN", padded, ints(1)), graph.op("RESHAPE", padded, ints(-1))
    assert tp.Model(graph.with_outputs(mean=mean, flat=flat)).rows == ({"mean"}, set(), False)


@pytest.mark.parametrize(
    ("op", "operands", "outputs", "batched"),
    [
        ("Bincount", "xcc", 1, []),
        ("DenseBincount", "xcc", 1, []),
        ("DenseBincount", "mcc", 1, [0]),
        ("DynamicPartition", "mx", 2, []),
        ("RaggedGather", "xxx", 2, []),
        ("RaggedRange", "cxc", 2, []),
        ("RaggedTensorToSparse", "xx", 3, []),
        ("SparseReduceSum", "mxsc", 1, []),
        ("UnicodeDecode", "x", 2, []),
        ("UniqueWithCounts", "x", 3, [1]),
    ],
)
def test_a_flat_list_is_not_taken_for_rows(op, operands, outputs, batched):
    graph = Graph()
    x = graph.parse(dtype="int64")
    known = {"x": x, "m": lifted(graph, x, 1), "c": np.int64(0), "s": np.int64([2, 2])}
    made = graph.op(f"Flex{op}", *map(known.get, operands), dtype="int64", count=outputs)
    named = {str(n): tensor for n, tensor in enumerate(made if outputs > 1 else [made])}
    rows = Program(ModelFile(graph.with_outputs(**named)), None).rows
    assert rows == (set(map(str, batched)), set(), False)


def test_a_graph_that_assigns_a_variable_is_not_independent():
    graph = Graph()
    variable = graph.op("VAR_HANDLE", dtype="resource", options=options("VarHandle"))
    graph.op("ASSIGN_VARIABLE", variable, graph.op("SUM", x := graph.parse(), ints(0)), count=0)
    total = graph.op("READ_VARIABLE", variable, shape=())
    model = tp.Model(graph.with_outputs(y=graph.op("ADD", x, total), total=total))
    assert model.rows == ({"y"}, set(), False)


def looped(steps, batch=-1, limit=np.int32(3)):  # noqa: B008
    """Takes `state + x` through the steps three times, or `limit(graph, x)` times."""
    graph = Graph()
    x = graph.op("TRANSPOSE", graph.parse((2, 2), batch=batch), ints(1, 0, 2))
    zeros = graph.op("ZEROS_LIKE", x) if batch < 0 else np.zeros((2, batch, 2), np.float32)
    operands = [np.int32(0), limit(graph, x) if callable(limit) else limit, zeros, x]
    kinds = [Open("int32"), Open("int32"), Open("float32", (2, -1, 2)), Open("float32", (2, -1, 2))]
    state = graph.node(BuiltinOperator.WHILE, operands, kinds)[2]
    graph.set_options(options("While", condSubgraphIndex=1, bodySubgraphIndex=2))
    graph.with_outputs(y=graph.op("TRANSPOSE", state, ints(1, 0, 2)))
    for is_body in (False, True):
        graph.start_subgraph()
        count, last, state, x = graph.graph.inputs = list(map(graph.tensor, kinds))
        if not is_body:
            graph.op("LESS", count, last, dtype="bool", shape=())
            continue
        state = graph.op("ADD", state, x)
        for name, axis in steps:
            state = STEPS[name](graph, state, axis)
        graph.graph.outputs = [graph.op("ADD", count, np.int32(1), dtype="int32"), last, state, x]
    return tp.Model(graph.finish())


@pytest.mark.parametrize("batch", [-1, 3])
def test_a_loop_over_time_is_followed(batch):
    model = looped([("cumsum", 0), ("softmax", 2)], batch)
    assert model.rows.are_independent
    alone = np.concatenate([answer(model, [row]) for row in ROWS])
    np.testing.assert_allclose(answer(model, ROWS), alone, 1e-5)
    assert not looped([("cumsum", 1)], batch).rows.are_independent


def test_a_loop_that_runs_once_for_each_record_is_not_independent():
    def batch_size(graph, x):
        return graph.op("SUM", size_of(graph, x, 1), ints(0), dtype="int32")

    assert not looped([], limit=batch_size).rows.are_independent
