from support.models import file_type
from support.oracle import Result

from op_seeds import F32, FLOATS, I64, STRING, WORDS, int32

LIST, I32, ANY = ("variant", ()), ("int32", ()), int32(-1)


def calls():
    first, second, third = map(Result, range(3))
    floats, lists = ({"element_dtype": file_type(name)} for name in ("float32", "variant"))
    yield [
        ("TensorListReserve", floats, [int32([-1]), int32(2)], [LIST]),
        ("TensorListSetItem", {}, [first, int32(1), FLOATS[0]], [LIST]),
        ("TensorListResize", {}, [second, int32(3)], [LIST]),
        ("TensorListStack", {"num_elements": 3}, [third, ANY], [F32]),
        ("TensorListGetItem", {}, [second, int32(0), ANY], [F32]),
        ("TensorListConcatV2", {}, [third, ANY, int32([])], [F32, I64]),
    ]
    yield [
        ("TensorListFromTensor", {}, [WORDS, ANY], [LIST]),
        ("EmptyTensorList", lists, [int32([]), ANY], [LIST]),
        ("TensorListPushBack", {}, [second, first], [LIST]),
        ("TensorListPopBack", {}, [third, ANY], [LIST, LIST]),
        ("TensorListGather", {}, [Result(3, 1), int32([2, 0]), ANY], [STRING]),
        ("TensorListLength", {}, [first], [I32]),
    ]
    yield [
        ("TensorListScatter", {}, [FLOATS, int32([2, 0, 4]), ANY], [LIST]),
        ("TensorListScatterV2", {}, [FLOATS, int32([2, 0, 4]), ANY, int32(6)], [LIST]),
        ("TensorListScatterIntoExistingList", {}, [first, FLOATS, int32([1, 7, 0])], [LIST]),
        ("TensorListSplit", {}, [FLOATS, int32([-1, 2]), int32([1, 2])], [LIST]),
        ("TensorListElementShape", {}, [Result(3)], [I32]),
    ]
    yield [
        (
            "RaggedTensorToVariant",
            {"batched_input": True},
            [int32([0, 0, 2]), int32([0, 1, 3]), FLOATS],
            [LIST],
        ),
        ("GatherV2", {}, [first, int32(1), int32(0)], [LIST]),
        ("RaggedTensorFromVariant", {}, [second], [I64, F32]),
        ("RaggedTensorFromVariant", {}, [first], [I32, I32, F32]),
    ]
