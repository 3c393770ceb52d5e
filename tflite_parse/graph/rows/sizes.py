"""The size of a dimension, as far as it is known before a model runs."""

from __future__ import annotations

import dataclasses
import enum
import functools
from collections.abc import Iterable
from typing import TypeAlias

_LARGEST = 2**31 - 1


@dataclasses.dataclass(frozen=True)
class Batch:
    """`scale` times the number of records, plus `extra`."""

    scale: int = 1
    extra: int = 0


class Varying(enum.Enum):
    """A size that follows what the records hold, such as the length of a list."""

    VARYING = enum.auto()


BATCH = Batch()
VARYING = Varying.VARYING

Size: TypeAlias = int | Batch | Varying | None  # None is not known
Shape: TypeAlias = tuple[Size, ...]


def _terms(size: int | Batch) -> tuple[int, int]:
    return (size.scale, size.extra) if isinstance(size, Batch) else (0, size)


def _linear(scale: int, extra: int) -> Size:
    if max(abs(scale), abs(extra)) > _LARGEST:
        return None
    return Batch(scale, extra) if scale else extra


def _unknown(a: Size, b: Size) -> Size:
    return VARYING if VARYING in (a, b) else None


def add(a: Size, b: Size) -> Size:
    if not (isinstance(a, int | Batch) and isinstance(b, int | Batch)):
        return None if None in (a, b) else VARYING
    (a_scale, a_extra), (b_scale, b_extra) = _terms(a), _terms(b)
    return _linear(a_scale + b_scale, a_extra + b_extra)


def multiply(a: Size, b: Size) -> Size:
    if isinstance(a, int) and isinstance(b, int | Batch):
        scale, extra = _terms(b)
        return _linear(a * scale, a * extra)
    return multiply(b, a) if isinstance(a, Batch) and isinstance(b, int) else _unknown(a, b)


def subtract(a: Size, b: Size) -> Size:
    # What a list lacks of some size is not varying in the same way: the two add up to that size.
    return None if b is VARYING and a is not VARYING else add(a, multiply(-1, b))


def divide(a: Size, b: Size) -> Size:
    """Known only if nothing is left over, whatever the number of records."""
    if not (isinstance(a, int | Batch) and isinstance(b, int | Batch)):
        return _unknown(a, b)
    scale, extra = _terms(a)
    if isinstance(b, Batch):
        quotient: Size = scale // b.scale
    else:
        quotient = _linear(scale // b, extra // b) if b else None
    return quotient if multiply(quotient, b) == a else None


def product(sizes: Iterable[Size]) -> Size:
    start: Size = 1
    return functools.reduce(multiply, sizes, start)


def batch_axes(shape: Shape) -> list[int]:
    return [axis for axis, size in enumerate(shape) if isinstance(size, Batch)]
