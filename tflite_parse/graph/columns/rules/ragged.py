"""Ops on ragged tensors, and TensorFlow's arithmetic on their row splits."""

from __future__ import annotations

from tflite_parse.graph.columns import arithmetic, layout, lists, sizes
from tflite_parse.graph.columns.proof import require
from tflite_parse.graph.columns.rules.sparse import padded, sparse_of
from tflite_parse.graph.columns.site import Site, rule
from tflite_parse.graph.columns.sizes import BATCH, Dim
from tflite_parse.graph.columns.streams import (
    ONE_EACH,
    Rows,
    Stream,
    constant,
    outside,
    scalar_of,
)
from tflite_parse.graph.columns.tensors import (
    Form,
    Known,
    Numbers,
    Offsets,
    Padded,
    Ramp,
    Splits,
    Values,
    integers,
    scalar,
    vector,
)


def rows_of_ids(ids: Values, records: Dim | None = BATCH) -> Rows:
    """Of segment ids that are each item's record. Without `records`, no list may be empty."""
    rows = ids.in_order.rows
    require(ids.stream is outside("record", rows) and not ids.inner)
    require(rows.is_never_empty if records is None else records == BATCH)
    return rows


@rule("CAST", "Identity")
def cast_places(at: Site, places: Splits | Offsets | Ramp) -> Form:
    require(at.dtype in ("int32", "int64"))
    return places


@rule("SUB")
def distance(at: Site, a: Offsets, b: Offsets) -> Values:
    require(a.rows is b.rows and not at.option("fused_activation_function"))
    if scalar_of(b.stream) == 0:
        return Values.of(a.stream)
    return Values.of(arithmetic.cast(arithmetic.binary("subtract", a.stream, b.stream), at.dtype))


@rule("ADD", "SUB")
def shift(at: Site, places: Offsets, amount: Known) -> Offsets:
    (value,) = integers(amount)
    require(
        abs(value) < 2**24 and len(amount.shape) < 2 and not at.option("fused_activation_function")
    )
    return Offsets(
        places.rows,
        arithmetic.with_scalar("add", places.stream, value if at.op == "ADD" else -value),
    )


@rule("MINIMUM", "MAXIMUM")
def clamp(at: Site, a: Offsets, b: Offsets) -> Offsets:
    require(a.rows is b.rows)
    return Offsets(a.rows, arithmetic.binary(at.op.lower(), a.stream, b.stream))


@rule("CUMSUM")
def running_total(at: Site, lengths: Values, axis: Numbers) -> Offsets:
    require(lengths.dense.op == "length" and not lengths.inner and integers(axis) in ((0,), (-1,)))
    require(not at.option("reverse"))
    rows = lengths.stream.arguments[0]
    return Offsets(rows, constant(0, ONE_EACH) if at.option("exclusive") else lengths.stream)


@rule("CONCATENATION")
def row_splits(at: Site, zero: Known, ends: Offsets) -> Splits:
    require(
        zero.shape == (1,) and integers(zero) == (0,) and ends.stream is lists.length(ends.rows)
    )
    return Splits(ends.rows)


@rule("LESS")
def sequence_mask(at: Site, places: Ramp, lengths: Values) -> Padded:
    require(lengths.inner == (1,) and lengths.dense is lists.length(places.rows))
    length = sizes.symbol("longest", places.rows)
    return Padded(constant(1, places.rows), constant(0, ONE_EACH), length, ())


def _stays_in_list(offsets: Stream, rows: Rows) -> bool:
    if offsets.op == "minimum":
        return any(_stays_in_list(each, rows) for each in offsets.inputs)
    return offsets is lists.length(rows)


@rule("RaggedRange")
def slices_of_lists(at: Site, starts: Offsets, limits: Offsets, delta: Numbers) -> list[Form]:
    rows = starts.rows
    require(limits.rows is rows and scalar(delta) == 1)
    require(starts.stream.bounds[0] >= 0 and _stays_in_list(limits.stream, rows))
    ends = (layout.spread(each.stream, rows) for each in (starts, limits))
    kept = lists.between(outside("index", rows), *ends)
    return [Splits(kept.rows), Values.of(kept)]


def _padded_to(shape: Numbers, values: Values, default: Known, rows: Rows) -> Values | Padded:
    wanted = vector(shape) if shape.shape else vector(shape) * (2 + len(values.inner))
    require(wanted[0] in (-1, BATCH) and values.in_order.rows is rows and default.shape == ())
    require(all(size in (-1, own) for size, own in zip(wanted[2:], values.inner, strict=True)))
    length = sizes.longest(rows) if wanted[1] == -1 else wanted[1]
    return padded(values.stream, default.as_stream(), length, values.inner)


@rule("RaggedTensorToTensor")
def pad_by_splits(
    at: Site, shape: Numbers, values: Values, default: Known, splits: Splits
) -> Values | Padded:
    require(at.option("row_partition_types") == ["ROW_SPLITS"])
    return _padded_to(shape, values, default, splits.rows)


@rule("RaggedTensorToTensor")
def pad_by_ids(
    at: Site, shape: Numbers, values: Values, default: Known, records: Numbers, ids: Values
) -> Values | Padded:
    require(at.option("row_partition_types") == ["FIRST_DIM_SIZE", "VALUE_ROWIDS"])
    return _padded_to(shape, values, default, rows_of_ids(ids, scalar(records)))


@rule("RaggedFillEmptyRows")
def fill_empty_lists(
    at: Site, ids: Values, values: Values, records: Numbers, default: Known
) -> list[Values | None]:
    rows = rows_of_ids(ids, scalar(records))
    require(values.in_order.rows is rows and not values.inner)
    filled = lists.fill(values.stream, default.as_stream())
    was_empty = Values.of(lists.is_empty(rows))
    return [Values.of(outside("record", filled.rows)), Values.of(filled), was_empty, None]


@rule("RaggedTensorToSparse")
def to_sparse(at: Site, splits: Splits, values: Values) -> list[Form]:
    require(values.in_order.rows is splits.rows and not values.inner)
    return sparse_of(values.stream)
