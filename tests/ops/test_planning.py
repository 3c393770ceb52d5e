"""Where the inputs' shapes decide an output's, it is known before the node runs."""

import numpy as np
import pytest
from support import models
from support.models import Open
from support.tensors import int32

MATRIX, IDS = Open("float64", (3, 4)), Open("int64", (3,))
PADDING = [np.array([-1, 5]), IDS, np.array(0), Open("int64", (3,))]
CALLS = {
    "DenseBincount": ([Open("int64", (3, 2)), np.array(9), np.empty(0)], {}, [3, 9]),
    "GatherV2": ([MATRIX, IDS, int32(1)], {}, [3, 3]),
    "RaggedTensorToTensor": (PADDING, {"row_partition_types": ["ROW_SPLITS"]}, [2, 5]),
    "RealDiv": ([MATRIX, np.ones((2, 1, 1))], {}, [2, 3, 4]),
    "Sum": ([MATRIX, int32(0)], {}, [4]),
    "Tile": ([MATRIX, int32([2, 1])], {}, [6, 4]),
    "UnsortedSegmentSum": ([MATRIX, IDS, int32(7)], {}, [7, 4]),
}


@pytest.mark.parametrize("route", models.ROUTES)
@pytest.mark.parametrize("op", CALLS)
def test_the_shape_is_fixed_when_tensors_are_allocated(op, route):
    inputs, attributes, shape = CALLS[op]
    output = Open("int64" if inputs is PADDING else "float64")
    runner = models.interpreter(
        models.one_op_model(op, inputs, [output], models.plain_options(attributes)), route
    )
    runner.allocate_tensors()
    assert runner.get_output_details()[0]["shape"].tolist() == shape


@pytest.mark.parametrize("route", models.ROUTES)
def test_a_call_that_is_refused_leaves_the_next_to_run(route):
    inputs = [Open("float64", (-1,)), np.ones(2)]
    runner = models.interpreter(models.one_op_model("AddV2", inputs, [Open("float64")]), route)
    assert models.invoke(runner, np.ones(2))[0].tolist() == [2, 2]
    with pytest.raises(RuntimeError, match="do not broadcast"):
        models.invoke(runner, np.ones(3))
    assert models.invoke(runner, np.zeros(1))[0].tolist() == [1, 1]
