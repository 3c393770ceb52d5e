"""The forms in which a tensor's meaning can be known."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tflite_parse._values import Array
from tflite_parse.graph.columns import sizes
from tflite_parse.graph.columns.layout import regroup
from tflite_parse.graph.columns.proof import Unproven, require
from tflite_parse.graph.columns.sizes import BATCH, Dim, Shape, Size
from tflite_parse.graph.columns.streams import ONE_EACH, Rows, Stream, constant
from tflite_parse.graph.elements import Tensor


class Known:
    """A constant, which is read from the file only when it is needed."""

    def __init__(self, tensor: Tensor, undecoded: Known | None = None) -> None:
        self.tensor = tensor
        self.undecoded = undecoded  # the quantized constant that it is the floats of
        self.shape: tuple[int, ...] = tensor.shape

    @classmethod
    def of(cls, values: Array) -> Known:
        return cls(Tensor.constant("folded", values))

    @functools.cached_property
    def array(self) -> Array:
        if self.undecoded:
            return self.undecoded.decode(...)
        if 0 in self.shape:
            return np.empty(
                self.shape, object if self.tensor.dtype == "string" else self.tensor.dtype
            )
        if (values := self.tensor.to_array()) is None:
            raise Unproven
        return values

    @functools.cached_property
    def scales(self) -> Known:
        assert self.tensor.quantization
        return Known.of(np.array(self.tensor.quantization.scales, np.float32))

    def decode(self, rows: Any) -> Array:
        """Some of its rows as float32."""
        values: Array = self.array[rows].astype(np.float32)
        quantization = self.tensor.quantization
        if self.tensor.dtype.startswith("float"):
            return values
        require(quantization and quantization.scales)
        assert quantization
        shape = [-1 if axis == quantization.axis else 1 for axis in range(len(self.shape))]
        scales, zero_points = (
            np.broadcast_to(np.array(each, np.float32).reshape(shape), self.shape)[rows]
            for each in quantization[:2]
        )
        return scales * (values - zero_points)  # type: ignore[no-any-return]

    def as_stream(self) -> Stream:
        """Of a constant with one value."""
        require(self.array.size == 1)
        return constant(self.array, ONE_EACH)


class Dims(NamedTuple):
    """A few ints that were worked out from shapes."""

    array: Array  # of ints and Sizes

    @property
    def shape(self) -> Shape:
        return self.array.shape


def dims(values: Any) -> Dims:
    return Dims(np.array(values, object))


Numbers: TypeAlias = Known | Dims
_MOST_NUMBERS = 64


def numbers(form: Numbers) -> Array:
    """As an array of ints and Sizes."""
    if isinstance(form, Dims):
        return form.array
    require(form.tensor.dtype in ("int32", "int64", "bool") and form.array.size <= _MOST_NUMBERS)
    return form.array.astype(np.int64).astype(object)


def vector(form: Numbers) -> Shape:
    return tuple(numbers(form).ravel().tolist())


def integers(form: Numbers) -> tuple[int, ...]:
    return tuple(map(sizes.static, vector(form)))


def scalar(form: Numbers) -> Dim:
    (value,) = vector(form)
    return value


class Values(NamedTuple):
    """A stream's items, one after another along the first dimension."""

    stream: Stream
    # The first dimension is the count of the stream's rows, or a symbol of these kinds:
    # "distinct" for each distinct item once, and "sorted" for each record's items in another order.
    first: Dim
    inner: tuple[int, ...]  # the shape of an item

    @classmethod
    def of(cls, stream: Stream, *inner: int) -> Values:
        require(sizes.product(inner) == stream.width)
        return cls(stream, sizes.count(stream.rows), inner)

    @property
    def shape(self) -> Shape:
        return (self.first, *self.inner)

    @property
    def in_order(self) -> Stream:
        require(self.first == sizes.count(self.stream.rows))
        return self.stream

    @property
    def in_any_order(self) -> Stream:
        return self.stream if sizes.subject_of(self.first, "sorted") else self.in_order

    @property
    def dense(self) -> Stream:
        require(self.first == BATCH)
        return self.stream

    @property
    def along_second_axis(self) -> Stream:
        """A dense tensor as a list for each record."""
        return regroup(self.dense, self.inner[0])


class Padded(NamedTuple):
    """A stream's lists, padded to a length that depends on the batch."""

    stream: Stream
    padding: Stream  # an item for each record
    length: Size
    inner: tuple[int, ...]
    is_flat: bool = False  # the first two dimensions are one

    @property
    def shape(self) -> Shape:
        return (
            (BATCH * self.length, *self.inner)
            if self.is_flat
            else (BATCH, self.length, *self.inner)
        )


class Splits(NamedTuple):
    """Row splits: 0, then the end of each record's list among all items."""

    rows: Rows

    @property
    def shape(self) -> Shape:
        return (BATCH + 1,)


class Offsets(NamedTuple):
    """For each record, a place among all items: the start of its list, plus `stream`."""

    rows: Rows
    stream: Stream

    @property
    def shape(self) -> Shape:
        return (BATCH,)


class Ramp(NamedTuple):
    """0, 1 and so on, for the longest of some lists."""

    rows: Rows

    @property
    def shape(self) -> Shape:
        return (sizes.longest(self.rows),)


class Stacked(NamedTuple):
    """A matrix whose rows each hold all of a stream's items, of one value each."""

    streams: tuple[Stream, ...]

    @property
    def shape(self) -> Shape:
        return (len(self.streams), sizes.count(self.streams[0].rows))


class Vocabulary(NamedTuple):
    """The handle of a table that is filled once, from constants."""

    keys: Known
    values: Known

    @property
    def shape(self) -> Shape:
        raise Unproven


Form: TypeAlias = Known | Dims | Values | Padded | Splits | Offsets | Ramp | Stacked | Vocabulary
