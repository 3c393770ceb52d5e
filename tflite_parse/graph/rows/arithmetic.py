"""Rules for the ops that compute: element by element, along an axis, and as layers."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from tflite_parse.graph.rows import sizes
from tflite_parse.graph.rows.facts import Fact, Kind, Step, derive, derive_along, rule, to_axis
from tflite_parse.graph.rows.shapes import align, reshape
from tflite_parse.graph.rows.sizes import Shape, Size, batch_axes

_ON_SIZES = {"ADD": sizes.add, "SUB": sizes.subtract, "MUL": sizes.multiply}


def _broadcast(step: Step, operands: Sequence[Fact]) -> Fact:
    rank = max(operand.rank for operand in operands)
    shape: list[Size] = []
    mixes = False
    for axis in range(-rank, 0):
        sized = [each for each in operands if each.rank >= -axis and each.shape[axis] != 1]
        size, is_aligned = align(step, sized, axis) if sized else (1, True)
        shape.append(size)
        mixes |= not is_aligned
    return derive(shape, *operands, mixes=mixes)


@rule(
    "ABS ADD ADD_N ATAN2 BITWISE_XOR BUCKETIZE CEIL COMPLEX_ABS COS DEQUANTIZE DIV ELU EQUAL EXP "
    "FAKE_QUANT FLOOR FLOOR_DIV FLOOR_MOD GELU GREATER GREATER_EQUAL HARD_SWISH IMAG LEAKY_RELU "
    "LESS LESS_EQUAL LOG LOGICAL_AND LOGICAL_NOT LOGICAL_OR LOGISTIC MAXIMUM MINIMUM MUL NEG "
    "NOT_EQUAL POW PRELU QUANTIZE REAL RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 RIGHT_SHIFT ROUND RSQRT "
    "SELECT_V2 SIGN SIN SQRT SQUARE SQUARED_DIFFERENCE SUB TANH ZEROS_LIKE "
    "AddV2 AsString Bucketize Ceil DivNoNan Equal Erf Expm1 FloorDiv FloorMod IsFinite IsInf IsNan "
    "Log1p MulNoNan NotEqual RealDiv RegexFullMatch RegexReplace Selu SelectV2 Softplus Softsign "
    "StaticRegexFullMatch StaticRegexReplace StringJoin StringLength StringLower StringStrip "
    "StringToHashBucket StringToHashBucketFast StringToHashBucketStrong StringToNumber StringUpper "
    "Substr"
)
def _elementwise(step: Step) -> Fact:
    result = _broadcast(step, step.inputs)
    combine = _ON_SIZES.get(step.node.op)
    if not combine or step.option("fused_activation_function"):
        return result
    left, right = (operand.known_items for operand in step.inputs)
    if left and right and result.rank <= 1:
        count = max(len(left), len(right))
        items = map(combine, itertools.cycle(left), itertools.cycle(right))
        return result._replace(known_items=tuple(itertools.islice(items, count)))
    return result


@rule("CAST Cast EnsureShape Identity")
def _same_values(step: Step) -> Fact:
    return step.inputs[0]._replace(constant=None)


@rule("SELECT Select")
def _select_rows(step: Step) -> Fact:
    """Its condition lines up with the first axes, not the last."""
    condition, *choices = step.inputs
    shape = condition.shape + (1,) * (choices[0].rank - condition.rank)
    return _broadcast(step, [condition._replace(known_shape=shape), *choices])


@rule("SOFTMAX LOG_SOFTMAX L2_NORMALIZATION LOCAL_RESPONSE_NORMALIZATION")
def _along_last_axis(step: Step) -> Fact:
    source = step.inputs[0]
    return derive_along(source.shape, source, [source.rank - 1])


def _named_axes(step: Step) -> set[int]:
    return {to_axis(number, step.inputs[0].rank) for number in step.inputs[1].numbers}


@rule("CUMSUM REVERSE_V2")
def _along_axes(step: Step) -> Fact:
    return derive_along(step.inputs[0].shape, step.inputs[0], _named_axes(step))


@rule("ARG_MAX ARG_MIN MEAN REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD SUM")
def _reduce(step: Step) -> Fact:
    source, axes, keeps = step.inputs[0], _named_axes(step), step.option("keep_dims")
    shape = [1 if a in axes else s for a, s in enumerate(source.shape) if keeps or a not in axes]
    result = derive_along(shape, source, axes)
    if step.node.op == "REDUCE_PROD" and source.known_items and len(axes) == source.rank:
        return result._replace(known_items=(sizes.product(source.items),))
    return result


@rule("TOPK_V2")
def _top_k(step: Step) -> Fact:
    source, count = step.inputs
    return derive_along((*source.shape[:-1], *count.numbers), source, [source.rank - 1])


@rule("FULLY_CONNECTED")
def _fully_connected(step: Step) -> Fact:
    source, weights, *_ = step.inputs
    units, width = weights.shape
    if not step.option("keep_num_dims") and source.shape[1:] not in ((None,), (sizes.VARYING,)):
        source = reshape(step, source, (-1, width))
    mixes = weights.kind != Kind.FIXED or source.shape[-1] != width
    return derive((*source.shape[:-1], units), source, *step.inputs[1:], mixes=mixes)


@rule("BATCH_MATMUL")
def _batch_matmul(step: Step) -> Fact:
    def turned(operand: Fact, option: str) -> Shape:
        return operand.shape[:-3:-1] if step.option(option) else operand.shape[-2:]

    left, right = step.inputs
    (rows, inner), (other_inner, columns) = turned(left, "adj_x"), turned(right, "adj_y")
    spread = [
        left._replace(known_shape=(*left.shape[:-2], rows, 1)),
        right._replace(known_shape=(*right.shape[:-2], 1, columns)),
    ]
    result = _broadcast(step, spread)
    return derive(result.shape, result, mixes=bool(batch_axes((inner, other_inner))))


@rule(
    "AVERAGE_POOL_2D CONV_2D CONV_3D DEPTHWISE_CONV_2D DEPTH_TO_SPACE L2_POOL_2D MAX_POOL_2D "
    "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR SPACE_TO_DEPTH ResizeBilinear"
)
def _on_images(step: Step) -> Fact:
    """The file's declared shape supplies the sizes that this leaves unknown."""
    images, *parameters = step.inputs
    mixes = any(each.kind != Kind.FIXED for each in parameters)
    mixes |= bool(batch_axes(images.shape[1:]))
    return derive((images.shape[0], *[None] * (images.rank - 1)), images, mixes=mixes)


@rule("UNIDIRECTIONAL_SEQUENCE_LSTM")
def _lstm(step: Step) -> Fact:
    """Its state has rows for one batch size only, and starts at zero in each call."""
    sequences, *parameters = step.inputs
    mixes = (
        step.batch_size is None
        or any(each.kind != Kind.FIXED for each in parameters)
        or batch_axes(sequences.shape) != [int(step.option("time_major"))]
    )
    return derive((*sequences.shape[:2], None), sequences, mixes=mixes)
