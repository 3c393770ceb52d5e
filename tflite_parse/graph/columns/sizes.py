"""Dimensions that are known in terms of the batch: B + 1, or B times the longest list."""

from __future__ import annotations

import collections
import math
from collections.abc import Hashable, Iterable
from typing import Any, TypeAlias

from tflite_parse.graph.columns.proof import Unproven, require
from tflite_parse.graph.columns.streams import Rows, Stream, even_rows

# A symbol is a kind and what it is of. A term is a product of symbols.
Symbol: TypeAlias = tuple[str, Any]
_Term: TypeAlias = tuple[Symbol, ...]
_MOST_TERMS = 8


class Size:
    """A polynomial that is not a constant. Arithmetic gives a plain int where it can."""

    __slots__ = ("terms",)

    def __init__(self, terms: dict[_Term, int]) -> None:
        self.terms = terms

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Size) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: Dim) -> Dim:
        return _sum([*self.terms.items(), *_terms(other)])

    def __mul__(self, other: Dim) -> Dim:
        return _sum(
            (tuple(sorted(mine + theirs, key=hash)), factor * other_factor)
            for mine, factor in self.terms.items()
            for theirs, other_factor in _terms(other)
        )

    def __sub__(self, other: Dim) -> Dim:
        return self + other * -1

    def __rsub__(self, other: Dim) -> Dim:
        return self * -1 + other

    __radd__ = __add__
    __rmul__ = __mul__


Dim: TypeAlias = int | Size
Shape: TypeAlias = tuple[Dim, ...]


def _terms(size: Dim) -> list[tuple[_Term, int]]:
    return list(size.terms.items()) if isinstance(size, Size) else [((), size)]


def _sum(terms: Iterable[tuple[_Term, int]]) -> Dim:
    totals: dict[_Term, int] = collections.defaultdict(int)
    for term, factor in terms:
        totals[term] += factor
    kept = {term: factor for term, factor in totals.items() if factor}
    require(len(kept) <= _MOST_TERMS and all(len(term) <= _MOST_TERMS for term in kept))
    return Size(kept) if kept.keys() - {()} else kept.get((), 0)


def symbol(kind: str, subject: Hashable = None) -> Size:
    return Size({((kind, subject),): 1})


def subject_of(size: Dim, kind: str) -> Any:
    """What `size` is the `kind` of, if it is just such a symbol, or else None."""
    match _terms(size):
        case [(((found, subject),), 1)] if found == kind:
            return subject
    return None


BATCH = symbol("batch")


def unknown() -> Size:
    return symbol("unknown", object())


def count(rows: Rows) -> Dim:
    """Of the items in the whole batch."""
    return BATCH * rows.length if rows.length else symbol("count", rows)


def longest(rows: Rows) -> Dim:
    return rows.length or symbol("longest", rows)


def rows_of(size: Dim) -> Rows:
    """Those whose count this is."""
    if rows := subject_of(size, "count"):
        return rows  # type: ignore[no-any-return]
    return even_rows(static(divide(size, BATCH)))


def static(size: Dim) -> int:
    if isinstance(size, Size):
        raise Unproven
    return size


def product(sizes: Iterable[Dim]) -> Dim:
    return math.prod(sizes)


def divide(total: Dim, part: Dim) -> Dim:
    """Of single terms that divide evenly."""
    ((symbols, factor),), ((divisors, divisor),) = _terms(total), _terms(part)
    left = list(symbols)
    for each in divisors:
        require(each in left)
        left.remove(each)
    require(divisor > 0 and factor % divisor == 0)
    return _sum([(tuple(left), factor // divisor)])


def largest(stream: Stream) -> Dim:
    """The largest of a stream's values, which for an empty batch is the lowest of its type."""
    return symbol("largest", stream)


def maximum(a: Dim, b: Dim) -> Dim:
    if not isinstance(a, Size):
        return max(a, b) if not isinstance(b, Size) else maximum(b, a)
    stream = subject_of(a, "largest")
    if b == 0 and stream and stream.op == "length":
        return longest(stream.arguments[0])
    return a if b == 0 and subject_of(a, "longest") else symbol("maximum", frozenset((a, b)))


def shortfall_of(size: Dim, length: Dim) -> int | None:
    """n, if `size` is maximum(n - length, 0): what `length` lacks to be n."""
    operands = set(subject_of(size, "maximum") or ())
    if 0 not in operands:
        return None
    (difference,) = operands - {0}
    total = difference + length
    return None if isinstance(total, Size) else int(total)


def minimum(a: Dim, b: Dim) -> Dim:
    """Keras sizes a bincount as minimum(maximum(x, n), n), which is n whatever x is."""
    if not isinstance(a, Size) and not isinstance(b, Size):
        return min(a, b)
    for low, other in (a, b), (b, a):
        if low in (subject_of(other, "maximum") or ()):
            return low
    return unknown()
