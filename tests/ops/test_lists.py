"""Tensor lists: values that any op may read again, whatever has been made from them since."""

import numpy as np
import pytest
from hypothesis import strategies as st
from support import measures_memory, models, resident_megabytes
from support.answers import matches_tensorflow
from support.models import Open, file_type, plain_options
from support.oracle import Result
from support.tensors import SOMETIMES, filled, generators, int32, ragged, shapes

LIST, COUNT = Open("variant"), Open("int32")


class Program:
    """Draws calls on lists of one kind of item. Each takes any of the lists made so far."""

    def __init__(self, draw, min_rank):
        self.draw, self.calls, self.lengths = draw, [], []
        self.dtype = draw(st.sampled_from(["float32", "string", "int64", "bool", "float16"]))
        self.shape = draw(shapes(min_rank, 2))

    def items(self, *outer):
        return filled(self.draw, self.dtype, (*outer, *self.shape))

    def element_shape(self):
        hidden = [self.draw(st.sampled_from([size, size, -1])) for size in self.shape]
        return int32(self.draw(st.sampled_from([hidden, self.shape, -1])))

    def index(self, length):
        # Where the items are empty, TensorFlow checks no index.
        is_outside = all(self.shape) and self.draw(SOMETIMES)
        return int32(length if is_outside else self.draw(st.integers(0, max(length - 1, 0))))

    def add(self, op, length, **arguments):
        self.calls.append((op, arguments))
        self.lengths.append(length)

    def pick(self):
        call = len(self.calls) - 1 - self.draw(st.integers(0, len(self.calls) - 1))
        return Result(call), self.lengths[call]

    def create(self, op):
        count, shape = self.draw(st.sampled_from([2, 3, 1, 4, 0])), self.element_shape()
        typed = {"element_shape": shape, "element_dtype": self.dtype}
        rows = {"element_shape": shape, "tensor": self.items(count)}
        indices = int32(self.draw(st.permutations(range(5)))[:count])
        if op == "EmptyTensorList":
            self.add(op, 0, max_num_elements=int32(self.draw(st.sampled_from([-1, 2]))), **typed)
        elif op == "TensorListReserve":
            self.add(op, count, num_elements=int32(count), **typed)
        elif op == "TensorListScatter":
            self.add(op, max(indices, default=-1) + 1, indices=indices, **rows)
        elif op == "TensorListScatterV2":
            self.add(op, 5, indices=indices, num_elements=int32(5), **rows)
        else:
            self.add(op, count, **rows)

    def change(self, op):
        (handle, length), count = self.pick(), self.draw(st.integers(0, 5))
        if op == "TensorListSetItem":
            index, may_grow = self.index(length), self.draw(st.booleans()) or not length
            options = {"item": self.items(), "resize_if_index_out_of_bounds": may_grow}
            self.add(op, max(length, index + 1), input_handle=handle, index=index, **options)
        elif op == "TensorListPushBack":
            self.add(op, length + 1, input_handle=handle, tensor=self.items())
        elif op == "TensorListResize":
            self.add(op, count, input_handle=handle, size=int32(count))
        elif op == "TensorListPopBack":
            shape = {"element_shape": int32(self.shape), "element_dtype": self.dtype}
            self.add(op, max(length - 1, 0), input_handle=handle, **shape)
        else:
            count = min(count, length)  # TensorFlow aborts on the gap that this would leave
            rows = {"tensor": self.items(2), "indices": int32([count + 1, count])}
            self.add(op, max(length, count + 2), input_handle=handle, **rows)

    def read(self, op):
        handle, length = self.pick()
        typed = {"element_shape": self.element_shape(), "element_dtype": self.dtype}
        arguments = {
            "TensorListLength": {},
            "TensorListElementShape": {
                "shape_type": self.draw(st.sampled_from(["int32", "int64"]))
            },
            "TensorListGetItem": {"index": self.index(length), **typed},
            "TensorListGather": {"indices": int32([self.index(length), 0][:length]), **typed},
            "TensorListStack": {
                "num_elements": self.draw(st.sampled_from([-1, length, length, 2])),
                **typed,
            },
            "TensorListConcatV2": {"leading_dims": np.array([], np.int64), **typed},
        }[op]
        return op, {"input_handle": handle, **arguments}


CREATE = [
    "EmptyTensorList",
    *(f"TensorList{n}" for n in ("Reserve", "FromTensor", "Scatter", "ScatterV2")),
]
CHANGE = [
    f"TensorList{n}"
    for n in ("SetItem", "PushBack", "Resize", "PopBack", "ScatterIntoExistingList")
]
READ = [
    f"TensorList{n}" for n in ("Stack", "GetItem", "Gather", "ConcatV2", "Length", "ElementShape")
]


@matches_tensorflow(*READ)
def test_list(draw, op):
    program = Program(draw, min_rank=int(op == "TensorListConcatV2"))
    program.create(draw(st.sampled_from(CREATE)))
    for change in draw(st.lists(st.sampled_from(CHANGE), max_size=4)):
        program.change(change)
    return [*program.calls, program.read(op), program.read(op)]


@matches_tensorflow("TensorListSplit")
def test_list_split(draw, op):
    lengths, inner = draw(st.lists(st.integers(0, 3), max_size=4)), draw(shapes(0, 2))
    dtype = draw(st.sampled_from(["float32", "string"]))
    tensor = filled(draw, dtype, (sum(lengths) + draw(SOMETIMES), *inner))
    shape = {"element_shape": int32([-1, *inner])}
    joined = {"leading_dims": np.array([], np.int64), "element_dtype": dtype, **shape}
    return [
        (op, {"tensor": tensor, "lengths": np.array(lengths, np.int64), **shape}),
        ("TensorListConcatV2", {"input_handle": Result(0), **joined}),
    ]


@matches_tensorflow("RaggedTensorToVariant")
def test_ragged_variants(draw, op):
    (splits, values), is_batched = ragged(draw), draw(st.booleans())
    calls = [
        (op, {"rt_nested_splits": splits, "rt_dense_values": values, "batched_input": is_batched})
    ]
    rank, rows = len(splits), len(splits[0]) - 1
    if is_batched and rows:  # as map_fn takes one row, or a list gives several back
        indices = int32(draw(generators()).integers(0, rows, draw(shapes(0, 1, min_side=1))))
        calls.append(("GatherV2", {"params": Result(0), "indices": indices, "axis": int32(0)}))
        rank -= indices.ndim == 0
    types = {
        "Tvalues": "string" if values.dtype == object else values.dtype.name,
        "Tsplits": splits[0].dtype.name,
    }
    ranks = {"input_ragged_rank": len(splits) - is_batched, "output_ragged_rank": rank}
    return [
        *calls,
        ("RaggedTensorFromVariant", {"encoded_ragged": Result(len(calls) - 1), **ranks, **types}),
    ]


def new_list(writer, dtype):
    options = plain_options({"element_dtype": file_type(dtype)})
    return writer.node("EmptyTensorList", [int32(-1), int32(-1)], [LIST], options)[0]


def loop_model(dtype, make_item, read):
    """Pushes an item for each of the steps that are fed, and then reads the list."""
    writer = models.ModelWriter()
    inputs = [int32(0), COUNT, new_list(writer, dtype)]
    ended = writer.builtin(
        "WHILE", inputs, [COUNT, COUNT, LIST], condSubgraphIndex=1, bodySubgraphIndex=2
    )
    read(writer, ended[2])
    step, steps, _ = writer.start_subgraph(COUNT, COUNT, LIST)
    writer.builtin("LESS", [step, steps], [Open("bool")])
    step, steps, items = writer.start_subgraph(COUNT, COUNT, LIST)
    (longer,) = writer.node("TensorListPushBack", [items, make_item(writer, step)], [LIST])
    writer.graph.outputs = [writer.builtin("ADD", [step, int32(1)], [COUNT])[0], steps, longer]
    return writer.finish()


def stack(writer, items):
    writer.node("TensorListStack", [items, int32(-1)], [Open("int32", (-1,))])


@pytest.mark.parametrize("route", models.ROUTES)
def test_a_list_inside_a_list_outlives_its_tensor(route):
    def inner_list(writer, step):
        return writer.node("TensorListPushBack", [new_list(writer, "int32"), step], [LIST])[0]

    def read_second(writer, lists):
        stack(writer, writer.node("TensorListGetItem", [lists, int32(1), int32(-1)], [LIST])[0])

    runner = models.interpreter(loop_model("variant", inner_list, read_second), route)
    for steps in (500, 2, 500):
        assert models.invoke(runner, int32(steps))[0].tolist() == [1]


@measures_memory
def test_a_long_loop_neither_copies_nor_keeps_its_list():
    def kilobyte(writer, step):
        return writer.builtin("ADD", [step, np.zeros(256, np.int32)], [Open("int32", (256,))])[0]

    runner = models.interpreter(loop_model("int32", kilobyte, stack), "delegate")
    before = resident_megabytes()
    for _ in range(20):  # 5 MB each, or 12 GB if each step copied the list
        assert models.invoke(runner, int32(5000))[0][:, 0].tolist() == list(range(5000))
    assert resident_megabytes() - before < 50


def test_refuses_a_huge_list():
    options = plain_options({"element_dtype": file_type("int32")})
    content = models.one_op_model(
        "TensorListReserve", [int32(-1), int32(2**31 - 1)], [LIST], options
    )
    with pytest.raises(RuntimeError, match="size limit"):
        models.invoke(models.interpreter(content, "delegate"))


def test_scattering_does_not_grow_a_list_past_its_maximum():
    writer, typed = models.ModelWriter(), models.plain_options({"element_dtype": 0})
    (empty,) = writer.node(
        "EmptyTensorList", [int32(-1), int32(2)], [models.Open("variant")], typed
    )
    inputs = [empty, np.float32([1]), int32([2])]
    (grown,) = writer.node("TensorListScatterIntoExistingList", inputs, [models.Open("variant")])
    writer.node("TensorListLength", [grown], [models.Open("int32")])
    with pytest.raises(RuntimeError, match="the list is full, at 2 items"):
        models.invoke(models.interpreter(writer.finish(), "delegate"))
