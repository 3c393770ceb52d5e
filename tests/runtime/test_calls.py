"""No call of a Model affects another, and what cannot work is refused at load."""

import itertools
import signal
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import ai_edge_litert
import numpy as np
import pytest
from support import ROOT, measures_memory, models, run_python
from support.graphs import FAULTS, Graph, ints, options, records_of
from support.models import Open

import tflite_parse as tp
from tflite_parse.graph.draft import Draft
from tflite_parse.graph.model_file import ModelFile
from tflite_parse.graph.writer import write_borrowing
from tflite_parse.runtime.program import Program
from tflite_parse.runtime.session import Session

LITERT_VERSION = tuple(map(int, ai_edge_litert.__version__.split(".")[:2]))
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's own calls")


def with_python_op(function):
    graph, resolver = Graph(), tp.OpResolver()
    resolver.add_custom("Mine", lambda inputs, _: [function(inputs[0])])
    content = graph.with_outputs(y=graph.op("Mine", graph.parse(), shape=(-1,)))
    return tp.Model(content, resolver=resolver)


def test_an_lstm_starts_afresh_for_each_record():
    model = tp.Model(FAULTS / "lstm_batch1.tflite")
    record = tp.encode_example({"window": np.linspace(-1, 1, 12)})
    (first,) = model([record]).values()
    for count in (1, 3):
        assert next(iter(model([record] * count).values())).tolist() == first.tolist() * count


def test_a_nested_call_is_refused():
    model = with_python_op(lambda x: model(records_of(9.0))["y"] if x[0] == 1 else x)
    with pytest.raises(RuntimeError, match="within its own call"):
        model(records_of(1.0))
    assert model(records_of(2.0))["y"].tolist() == [2]


def test_an_op_may_call_another_model():
    inner = with_python_op(lambda x: -x)
    model = with_python_op(lambda x: x + inner(records_of(9.0))["y"])
    assert model(records_of(1.0, 2.0))["y"].tolist() == [-8, -7]


@pytest.mark.parametrize("kind", [KeyboardInterrupt, ValueError])
def test_an_interrupt_at_any_line_comes_out_as_it_is_and_does_no_harm(kind):
    model = with_python_op(lambda x: x * 2)
    for moment in itertools.count():
        steps, interrupt = itertools.count(), kind()

        def handler():
            raise interrupt

        def trace(frame, event, _):
            # Python runs signal handlers as a function starts, and after a native call.
            if event in ("call", "c_return") and next(steps) == moment:
                handler()

        model(records_of(1.0))
        records, caught = records_of(1.0, 2.0, 3.0), None
        try:
            sys.setprofile(trace)
            model(records)
        except kind as error:
            caught = error
        finally:
            sys.setprofile(None)
        assert model(records_of(4.0))["y"].tolist() == [8]
        if caught is None:
            break
        assert caught is interrupt
    assert moment > 10


@linux_only
def test_a_signal_handler_cannot_take_over_a_call():
    def handler(*_):
        with pytest.raises(RuntimeError, match="within its own call"):
            model(records_of(9.0))
        handled.append(True)

    handled, previous = [], signal.signal(signal.SIGUSR1, handler)
    model = with_python_op(lambda x: signal.raise_signal(signal.SIGUSR1) or x)
    try:
        assert model(records_of(1.0, 2.0))["y"].tolist() == [1, 2]
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert handled


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("unassigned_variables", r"variables that nothing fills \('sequential/dense/bias', "),
        ("empty_table", "tables that nothing fills .* loses its initializer"),
    ],
)
def test_what_nothing_fills_is_refused_at_load(name, message):
    with pytest.raises(tp.ModelError, match=message):
        tp.Model(FAULTS / f"{name}.tflite")


def handle(graph):
    return graph.op("VAR_HANDLE", dtype="resource", options=options("VarHandle", sharedName="v"))


@pytest.mark.parametrize("is_assigned", [False, True])
def test_a_variable_is_followed_into_a_branch(is_assigned):
    graph = Graph()
    graph.op("CALL_ONCE", options=options("CallOnce", initSubgraphIndex=2), count=0)
    branches = options("If", thenSubgraphIndex=1, elseSubgraphIndex=1)
    read = graph.op("IF", np.array(True), handle(graph), options=branches)
    graph.with_outputs(y=graph.op("ADD", graph.parse(), read))
    graph.start_subgraph()
    graph.op("READ_VARIABLE", Open("resource"))
    graph.start_subgraph()
    variable, graph.graph.outputs = handle(graph), []
    if is_assigned:
        graph.op("ASSIGN_VARIABLE", variable, np.float32(5), count=0)
        assert tp.Model(graph.finish())(records_of(1.0))["y"].tolist() == [6]
    else:
        with pytest.raises(tp.ModelError, match=r"nothing fills \('v'\)"):
            tp.Model(graph.finish())


def test_only_the_ops_that_the_signature_reaches_are_needed():
    graph = Graph()
    graph.with_outputs(y=graph.parse())
    graph.start_subgraph()
    graph.op("Unheard", graph.parse())
    graph.signature("debug", ["records"], ["y"])
    assert tp.Model(graph.finish())(records_of(1.0))["y"].tolist() == [1]
    with pytest.raises(tp.MissingOpsError, match="Unheard"):
        tp.Model(graph.finish(), "debug")


def test_an_op_of_the_runtimes_own_is_not_missing():
    graph = Graph()
    stored = models.plain_options({"hadamard_size": 2, "random_binary_vector": [1, 1]})
    (rotated,) = graph.node(
        "aeq.hadamard_rotation", [graph.parse((2,))], [Open("float32", (1, 2))], stored
    )
    result = tp.Model(graph.with_outputs(y=rotated))(records_of([3.0, 1.0]))["y"]
    np.testing.assert_allclose(result * 2**0.5, [[4, 2]], 1e-6)


def test_a_model_of_plain_text_takes_str():
    texts = Open("string", (-1,))
    model = tp.Model(models.one_op_model("StringLower", [texts], [texts]))
    (name,) = model.output_names
    for given in (["Aé", b"B"], ("Aé", "B"), np.array(["Aé", "B"]), iter(["Aé", "B"])):
        assert model(given)[name].tolist() == ["aé".encode(), b"b"]
    assert model("AB")[name].tolist() == [b"ab"]
    with pytest.raises(TypeError, match="not str"):
        tp.Model(ROOT / "examples/fares.tflite")(["text"])


def test_an_input_may_be_a_vector_and_then_a_scalar():
    graph = Graph()
    model = tp.Model(graph.with_outputs(y=graph.op("POW", graph.parse(), Open("float32"))))
    for power, expected in ((2, [4, 9]), ([1, 2], [2, 9]), (3, [8, 27])):
        assert model(records_of(2.0, 3.0), input_1=power)["y"].tolist() == expected


def test_constants_can_be_borrowed_from_the_original_file():
    graph, table = Graph(), np.arange(2**19, dtype=np.float32).reshape(-1, 2)
    words = models.strings([b"%06d" % number for number in range(2**18)])
    ids = graph.parse(dtype="int64")
    rows = graph.op("GATHER", table, ids, shape=(-1, 2))
    original = graph.with_outputs(y=rows, word=graph.op("GATHER", words, ids, dtype="string"))
    content, borrowed = write_borrowing(Draft.of(ModelFile(original)))
    assert len(content) < 4096
    session = Session(Program(ModelFile(content), None, borrowed), tp.OpResolver(), None)
    outputs = session.run(records_of(3, 2**18 - 1), (2,), {})
    assert outputs["y"].tolist() == table[[3, -1]].tolist()
    assert outputs["word"].tolist() == [b"000003", b"262143"]
    cut = [(subgraph, index, data[:-4]) for subgraph, index, data in borrowed]
    with pytest.raises(tp.ModelError, match="does not hold the values"):
        Session(Program(ModelFile(content), None, cut), tp.OpResolver(), None)


@linux_only
def test_threads_are_capped():
    code = """
        import os, tflite_parse as tp
        before = len(os.listdir("/proc/self/task"))
        tp.Model("examples/fares.tflite", num_threads=10**6)([tp.encode_example({"miles": 1.0})])
        model = tp.Model("examples/fares.tflite", num_threads=200)
        model([tp.encode_example({"miles": 1.0})])
        print(len(os.listdir("/proc/self/task")) - before)
    """
    assert int(run_python(code.replace("examples", str(ROOT / "examples")))) <= 16


@linux_only
def test_a_model_runs_where_memory_cannot_be_both_written_and_executed():
    code = """
        import ctypes, sys
        if ctypes.CDLL(None).prctl(65, 1, 0, 0, 0):  # PR_SET_MDWE
            sys.exit(print("unsupported"))
        from runtime.test_calls import records_of, with_python_op
        print(with_python_op(lambda x: x * 2)(records_of(2.0))["y"])
    """
    if (printed := run_python(code).strip()) == "unsupported":
        pytest.skip("this kernel has no PR_SET_MDWE")
    assert printed == "[4.]"


@linux_only
@measures_memory
@pytest.mark.skipif(
    LITERT_VERSION < (2, 5), reason="older runtimes crash if their arena cannot grow"
)
def test_running_out_of_memory_is_an_error_with_a_message(tmp_path):
    graph = Graph()
    (tmp_path / "wide").write_bytes(
        graph.with_outputs(y=graph.op("TILE", graph.parse((1,)), ints(1, 2**20)))
    )
    code = """
        import resource, sys, tflite_parse as tp
        model, record = tp.Model(sys.argv[1]), tp.encode_example({"x": 1.0})
        model([record])
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**27,) * 2)
        for count in (20, 200):  # too many for the outputs' copies, then for the runtime
            try:
                model([record] * count)
            except (MemoryError, tp.ModelError) as error:
                print(type(error).__name__, error)
        print(model([record] * 2)["y"].shape)
    """
    *errors, shape = run_python(code, tmp_path / "wide").splitlines()
    assert ["not enough memory" in error for error in errors] == [True, True]
    assert errors[0].startswith(f"MemoryError {tmp_path / 'wide'}: ")
    assert shape == "(2, 1048576)"


def doubling():
    graph = Graph()
    return graph.with_outputs(y=graph.op("MUL", graph.parse(), np.float32(2), shape=(-1,)))


def test_batch_sizes_may_change_on_every_call_and_among_failures():
    model, rng = tp.Model(doubling()), np.random.default_rng(0)
    for call, count in enumerate(rng.choice([0, 1, 2, 3, 70], 400)):
        if call % 50 == 0:
            with pytest.raises(tp.ParseError, match=f"record {count},"):
                model([*records_of(*[1.0] * count), b""])
        values = np.arange(count, dtype=np.float32) + call
        assert model(records_of(*values))["y"].tolist() == (values * 2).tolist()
    assert sorted(model._session._spares) == [0, 1, 2, 3]
    model.delegate.set_timing(True)
    for count in (1, 2, 3) * 20:
        model(records_of(*[1.0] * count))
    assert [node.calls for node in model.delegate.node_times()] == [60]


def test_a_model_is_freed_with_its_last_reference():
    model = tp.Model(doubling())
    for _ in range(2):
        model(records_of(1.0))
    session = weakref.ref(model._session)
    del model
    assert session() is None


@linux_only
def test_a_call_that_waits_for_its_turn_can_be_interrupted():
    def wait(x):
        started.set()
        assert finish.wait(60)
        return x

    def interrupt(*_):
        raise KeyboardInterrupt

    started, finish, model = threading.Event(), threading.Event(), with_python_op(wait)
    previous = signal.signal(signal.SIGUSR1, interrupt)
    arguments = threading.get_ident(), signal.SIGUSR1
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(model, records_of(1.0))
        try:
            assert started.wait(60)
            threading.Timer(0.1, signal.pthread_kill, arguments).start()
            with pytest.raises(KeyboardInterrupt):
                model(records_of(2.0))
        finally:
            finish.set()
            signal.signal(signal.SIGUSR1, previous)
    assert (first.result()["y"].tolist(), model(records_of(3.0))["y"].tolist()) == ([1], [3])


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_an_interrupt_while_loading_does_not_leave_an_op_out():
    def interrupt(frame, event, _):
        if event == "call" and frame.f_code.co_name == "_find_kernel":
            raise KeyboardInterrupt

    sys.setprofile(interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            with_python_op(abs)
    finally:
        sys.setprofile(None)


def test_all_but_running_works_with_no_runtime_installed():
    code = """
        import sys
        sys.modules["ai_edge_litert"] = sys.modules["tflite_runtime"] = None
        import pytest, tflite_parse as tp
        from support.command import FARES, TRIPS
        from tflite_parse.cli.commands.inspect import inspect
        assert all(getattr(tp, name) for name in tp.__all__)
        spec = {"miles": tp.FixedLenFeature([], "float32")}
        assert tp.parse_example(list(tp.read_records(TRIPS)), spec)["miles"].shape == (3,)
        inspect([str(FARES)], standalone_mode=False)
        with pytest.raises(ImportError, match="running a model needs ai-edge-litert"):
            tp.Model(FARES)
    """
    assert "Ops missing: none" in run_python(code)


def test_records_reach_readers_other_than_the_parsing_op():
    """Those that are only parsed are lent to our kernels, and never written to the input."""
    graph, records = Graph(), records_of(1.0, 2.0)
    parsed, (given,) = graph.parse(), graph.graph.inputs
    last = graph.op("GATHER", given, ints(1), dtype="string", shape=(1,))
    assert tp.Model(graph.with_outputs(x=parsed, y=last))(records)["y"].tolist() == records[1:]

    graph = Graph()
    content = graph.with_outputs(x=graph.parse(), y=graph.graph.inputs[0])
    assert tp.Model(content)(records)["y"].tolist() == records

    graph, resolver = Graph(), tp.OpResolver()
    resolver.add_custom("ParseExampleV2", lambda inputs, _: [np.float32([*map(len, inputs[0])])])
    model = tp.Model(graph.with_outputs(x=graph.parse()), resolver=resolver)
    assert model([b"abc", b""])["x"].tolist() == [3, 0]


def test_a_model_names_its_file_and_signature():
    path = FAULTS / "values.tflite"
    assert repr(tp.Model(path)) == f"Model({str(path)!r}, signature='serving_default')"
