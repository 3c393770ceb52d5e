"""Ops that find items, and that pick items or rows of a table."""

from __future__ import annotations

from tflite_parse.graph.columns import arithmetic, embeddings, layout, lists, sizes
from tflite_parse.graph.columns.proof import Unproven, require
from tflite_parse.graph.columns.site import Site, rule
from tflite_parse.graph.columns.streams import (
    Stream,
    outside,
    scalar_of,
)
from tflite_parse.graph.columns.tensors import (
    Known,
    Numbers,
    Padded,
    Values,
    scalar,
)


def indices_of(column: Stream) -> Stream:
    """The indices of a sparse matrix: each item's record, then its column."""
    return layout.concat([outside("record", column.rows), column])


def column_of(indices: Stream) -> Stream:
    require(indices.op == "concat" and indices.inputs[0] is outside("record", indices.rows))
    require(indices.width == 2)
    return indices.inputs[1]


@rule("WHERE")
def where(at: Site, mask: Values | Padded) -> Values:
    if isinstance(mask, Padded):
        require(scalar_of(mask.padding) == 0 and not mask.inner)
        require(mask.length == sizes.longest(mask.stream.rows))
        flags, is_matrix, kind = mask.stream, not mask.is_flat, "padded index"
    else:
        is_matrix, kind = len(mask.inner) == 1, "index"
        flags = mask.along_second_axis if mask.inner else mask.in_order
        require(len(mask.inner) < 2)
    places = indices_of(lists.position(flags.rows)) if is_matrix else outside(kind, flags.rows)
    kept = lists.keep(places, arithmetic.cast(flags, "bool"))
    return Values.of(kept, kept.width)


@rule("UNIQUE")
def unique(at: Site, ids: Values) -> list[Values]:
    stream = ids.in_order
    require(not ids.inner and stream.dtype != "float32")
    places = outside("distinct index", stream.rows, 1, stream)
    return [ids._replace(first=sizes.symbol("distinct", stream)), Values.of(places)]


def _rows_of_table(at: Site, table: Known, ids: Stream) -> Stream:
    found = embeddings.table_of(table)
    checked = at.checked(embeddings.check(ids, 0, table.shape[0] - 1), ids)
    return embeddings.gather(found, checked)


def take(at: Site, tensor: Known | Values | Padded, indices: Values) -> Values:
    """`tensor[indices]`."""
    if isinstance(tensor, Known):
        rows = _rows_of_table(at, tensor, indices.stream)
        return Values(rows, indices.first, indices.inner + tensor.shape[1:])
    selection = indices.in_order
    start, items = lists.unfiltered(selection), tensor.stream
    require(not indices.inner)
    if isinstance(tensor, Padded):
        require(tensor.is_flat and tensor.length == sizes.longest(items.rows))
        require(start is outside("padded index", items.rows))
    elif start.op == "distinct index":
        require(tensor.first == sizes.symbol("distinct", start.inputs[0]))
    elif start.op == "record":
        items = layout.spread(tensor.dense, start.rows)
    else:
        require(start.op == "index")
        require(items.rows is start.rows or not (items.rows.length or start.rows.length))
        items = at.aligned(tensor.in_order, start.rows)
    return Values.of(lists.follow(selection, start, items), *tensor.inner)


def _require_first_axis(at: Site) -> None:
    require(at.option("axis") == 0 and at.option("batch_dims") == 0)


@rule("GATHER")
def gather(at: Site, tensor: Known | Values | Padded, indices: Values) -> Values:
    _require_first_axis(at)
    return take(at, tensor, indices)


@rule("GATHER")
def gather_padded(at: Site, table: Known, ids: Padded) -> Padded:
    _require_first_axis(at)
    require(ids.padding.lies_within(0, table.shape[0] - 1))
    stream, padding = (_rows_of_table(at, table, each) for each in (ids.stream, ids.padding))
    return ids._replace(stream=stream, padding=padding, inner=ids.inner + table.shape[1:])


@rule("EMBEDDING_LOOKUP")
def embedding_lookup(at: Site, ids: Values, table: Known) -> Values:
    require(not ids.inner and embeddings.table_of(table).zero_point == 0)
    return take(at, table, ids)


def _picked(column: Stream, items: Stream) -> Stream:
    """The items whose positions these are."""
    places, mask = lists.position(items.rows), column.rows.mask
    if column is places:
        return items
    if mask is None or column is not lists.keep(places, mask):
        raise Unproven
    return lists.keep(items, mask)


@rule("GATHER_ND")
def gather_cells(at: Site, tensor: Values | Padded, indices: Values) -> Values:
    """The cells of a matrix that WHERE found in one of the same shape."""
    require(indices.inner == (2,))
    column = column_of(indices.in_order)
    if isinstance(tensor, Padded):
        require(not tensor.is_flat)
        items, inner = tensor.stream, tensor.inner
    else:
        items, inner = tensor.along_second_axis, tensor.inner[1:]
    return Values.of(_picked(column, items), *inner)


@rule("ONE_HOT")
def one_hot(
    at: Site, ids: Values | Padded, depth: Numbers, on: Known, off: Known
) -> Values | Padded:
    size = sizes.static(scalar(depth))
    require(
        (on.array.item(), off.array.item()) == (1, 0) and at.option("axis") in (-1, len(ids.shape))
    )

    def encode(stream: Stream) -> Stream:
        return arithmetic.cast(embeddings.one_hot(stream, size), at.dtype)

    encoded = ids._replace(stream=encode(ids.stream), inner=(*ids.inner, size))
    return (
        encoded._replace(padding=encode(encoded.padding))
        if isinstance(encoded, Padded)
        else encoded
    )
