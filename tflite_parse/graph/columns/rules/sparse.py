"""Ops on sparse matrices that have a row for each record."""

from __future__ import annotations

import math

from tflite_parse.graph.columns import arithmetic, embeddings, layout, lists, sizes
from tflite_parse.graph.columns.proof import Unproven, require
from tflite_parse.graph.columns.rules.indexing import column_of, indices_of
from tflite_parse.graph.columns.rules.reshaping import resolve
from tflite_parse.graph.columns.site import Site, rule
from tflite_parse.graph.columns.sizes import BATCH, Dim, Size
from tflite_parse.graph.columns.streams import (
    INT64_RANGE,
    ONE_EACH,
    Stream,
    constant,
    even_rows,
    scalar_of,
    step,
)
from tflite_parse.graph.columns.tensors import (
    Dims,
    Form,
    Known,
    Numbers,
    Padded,
    Values,
    dims,
    integers,
    vector,
)


def _width(shape: Numbers) -> Dim:
    records, width = vector(shape)
    require(records == BATCH)
    return width


def _fits(column: Stream, width: Dim) -> bool:
    """Whether every column is in the matrix."""
    while column.op in ("filter", "fill") and isinstance(width, Size):
        column = column.inputs[0]
    if isinstance(width, Size):
        return column.op == "position" and width == sizes.longest(column.rows)
    return column.lies_within(0, width - 1)


def _checked_column(at: Site, column: Stream, width: Dim) -> Stream:
    return at.checked(embeddings.check(column, 0, sizes.static(width) - 1), column)


def _beside(at: Site, values: Values, indices: Values) -> Stream:
    """The values of a sparse matrix, item for item with its indices."""
    require(not values.inner and indices.inner == (2,))
    if values.first == indices.first:
        return values.stream
    return at.aligned(values.in_order, indices.in_order.rows)


@rule("SparseReshape")
def same_shape(at: Site, indices: Values, shape: Numbers, new_shape: Numbers) -> list[Form]:
    width, target = _width(shape), vector(new_shape)
    require(resolve(target, BATCH * width) == (BATCH, width))
    require(target[0] != -1 and _fits(column_of(indices.in_order), width))
    at.needs_records = -1 in target  # which cannot be worked out from no values
    return [indices, dims([BATCH, width])]


@rule("SparseFillEmptyRows")
def fill_empty_rows(
    at: Site, indices: Values, values: Values, shape: Numbers, default: Known
) -> list[Values | None]:
    _width(shape)
    column = lists.fill(column_of(indices.in_order), constant(0, ONE_EACH))
    filled = lists.fill(_beside(at, values, indices), default.as_stream())
    was_empty = lists.is_empty(indices.stream.rows)
    return [Values.of(indices_of(column), 2), Values.of(filled), Values.of(was_empty), None]


def padded(stream: Stream, padding: Stream, length: Dim, inner: tuple[int, ...]) -> Values | Padded:
    """The lists padded or cut to `length`, which is static or is the longest list's."""
    if not isinstance(length, Size):
        return Values.of(lists.pad(stream, padding, length), length, *inner)
    require(length == sizes.longest(stream.rows) and padding.dtype == stream.dtype)
    return Padded(stream, layout.repeat(padding, 1, stream.width), length, inner)


@rule("SPARSE_TO_DENSE", "SparseToDense")
def to_dense(
    at: Site, indices: Values, shape: Numbers, values: Values, default: Known
) -> Values | Padded:
    stream, width = _beside(at, values, indices), _width(shape)
    require(column_of(indices.in_order) is lists.position(stream.rows))
    if not isinstance(width, Size):
        stream = at.checked(lists.at_most(stream, width), stream)
    return padded(stream, default.as_stream(), width, ())


@rule("SPARSE_TO_DENSE", "SparseToDense")
def to_indicator(
    at: Site, indices: Values, shape: Numbers, values: Values | Known, default: Known
) -> Values:
    """The builtin op never checks that the indices are in order and distinct."""
    require(at.op == "SPARSE_TO_DENSE" or not at.option("validate_indices", True))
    ones = values.as_stream() if isinstance(values, Known) else _beside(at, values, indices)
    require(scalar_of(ones) == 1 and default.array.item() == 0 and indices.inner == (2,))
    width = sizes.static(_width(shape))
    ids = _checked_column(at, column_of(indices.in_any_order), width)
    return Values.of(arithmetic.cast(embeddings.multi_hot(ids, None, width, True), at.dtype), width)


@rule("SCATTER_ND")
def scatter(at: Site, indices: Values, values: Values, shape: Numbers) -> Values:
    width, weights = sizes.static(_width(shape)), _beside(at, values, indices)
    ids = _checked_column(at, column_of(indices.in_any_order), width)
    return Values.of(embeddings.multi_hot(ids, weights, width, is_binary=False), width)


def _sorted(column: Stream, values: Stream) -> list[Form]:
    first = sizes.symbol("sorted", column)
    return [Values(indices_of(column), first, (2,)), Values(values, first, ())]


@rule("SparseReorder")
def reorder(at: Site, indices: Values, values: Values, shape: Numbers) -> list[Form]:
    _width(shape)
    return _sorted(column_of(indices.in_any_order), _beside(at, values, indices))


@rule("SparseSlice")
def whole_slice(
    at: Site, indices: Values, values: Values, shape: Numbers, start: Numbers, size: Numbers
) -> list[Form]:
    """TensorFlow drops the ids that are out of range by cutting a matrix to its own shape."""
    require(vector(start) == (0, 0) and vector(size) == vector(shape))
    require(sizes.subject_of(indices.first, "sorted"))
    column, width = column_of(indices.stream), sizes.static(_width(shape))
    clipped = arithmetic.with_scalar(
        "minimum", arithmetic.with_scalar("maximum", column, 0), width - 1
    )
    mask = (
        constant(1, column.rows)
        if clipped is column
        else arithmetic.binary("equal", clipped, column)
    )
    return [
        *_sorted(lists.keep(clipped, mask), lists.keep(_beside(at, values, indices), mask)),
        dims(vector(shape)),
    ]


@rule("SparseSlice")
def first_columns(
    at: Site, indices: Values, values: Values, shape: Numbers, start: Numbers, size: Numbers
) -> list[Form]:
    items = _beside(at, values, indices)
    require(vector(start) == (0, 0) and _width(shape) == sizes.longest(items.rows))
    require(column_of(indices.in_order) is lists.position(items.rows))
    most = sizes.static(_width(size))
    require(most > 0)
    return sparse_of(lists.first_items(items, most))


@rule("SparseTensorDenseMatMul")
def times_table(at: Site, indices: Values, values: Values, shape: Numbers, table: Known) -> Values:
    require(not at.option("adjoint_a") and not at.option("adjoint_b"))
    height, width = table.shape
    require(_width(shape) == height)
    ids = _checked_column(at, column_of(indices.in_any_order), height)
    vectors = embeddings.gather(embeddings.table_of(table), ids)
    weighted = arithmetic.binary(
        "multiply", vectors, layout.repeat(_beside(at, values, indices), 1, width)
    )
    return Values.of(embeddings.combine(weighted, "sum"), width)


@rule("SparseReduceSum")
def sum_rows(at: Site, indices: Values, values: Values, shape: Numbers, axes: Numbers) -> Values:
    require(
        integers(axes) in ((1,), (-1,)) and _fits(column_of(indices.in_any_order), _width(shape))
    )
    sums = arithmetic.cast(embeddings.combine(_beside(at, values, indices), "sum"), at.dtype)
    return Values.of(sums, *[1] * bool(at.option("keep_dims")))


def _crossed_column(stream: Stream) -> Stream:
    require(stream.width == 1 and stream.dtype != "float32")
    return step("hash", (stream,), (0,), dtype="int64") if stream.dtype == "string" else stream


def _sparse_column(at: Site, indices: Form, values: Form, shape: Form) -> Stream:
    if not (isinstance(indices, Values) and isinstance(values, Values) and isinstance(shape, Dims)):
        raise Unproven
    _width(shape)
    column_of(indices.in_order)
    return _beside(at, values, indices)


def _dense_column(values: Form) -> Stream:
    if not isinstance(values, Values) or len(values.inner) != 1:
        raise Unproven
    return values.along_second_axis


@rule("SparseCross")
def cross(at: Site, *inputs: Form) -> list[Form]:
    """The inputs are N indices, N values and N shapes, then the dense columns."""
    count, buckets = at.option("N"), at.option("num_buckets") or INT64_RANGE[1]
    require(at.option("hashed_output") and buckets > 0 and 0 <= 3 * count <= len(inputs))
    columns = [_sparse_column(at, *inputs[i : 3 * count : count]) for i in range(count)]
    columns += map(_dense_column, inputs[3 * count :])
    length = math.prod(column.rows.length for column in columns)
    ids = step(
        "cross",
        list(map(_crossed_column, columns)),
        (buckets, at.option("hash_key")),
        rows=even_rows(length) if length else None,
        has_own_rows=not length,
        bounds=(0, buckets - 1),
    )
    return sparse_of(ids)


def sparse_of(stream: Stream) -> list[Form]:
    """The indices, values and shape of a matrix that each record's list fills a row of."""
    indices = Values.of(indices_of(lists.position(stream.rows)), 2)
    return [indices, Values.of(stream), dims([BATCH, sizes.longest(stream.rows)])]
