"""Replaying a golden file, and reporting how the outputs differ."""

from __future__ import annotations

import collections
import dataclasses
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tflite_parse._values import Array
from tflite_parse.errors import ModelError, ParseError
from tflite_parse.harness.golden import GoldenBatch
from tflite_parse.records.json_values import dump_line, to_json

# A Model, or anything else that is called as one and fails as one.
Runner: TypeAlias = Callable[[list[bytes]], Mapping[str, Array]]

RELATIVE_TOLERANCE = 1e-4
_ABSOLUTE_SHARE = 1e-5  # of an output's size


class Tolerance(NamedTuple):
    """A float passes within `absolute + relative * |expected|`. Other types must be equal."""

    relative: float
    absolute: float


class _Magnitudes:
    """Finds how large an output's values are, without keeping them."""

    def __init__(self) -> None:
        self._largest = 0.0
        self._exponents: collections.Counter[int] = collections.Counter()

    def add(self, values: Array) -> None:
        if values.dtype.kind in "fc":
            magnitudes = np.abs(values[np.isfinite(values) & (values != 0)])
            self._largest = max(self._largest, float(magnitudes.max(initial=0)))
            exponents, counts = np.unique(np.frexp(magnitudes)[1], return_counts=True)
            self._exponents.update(dict(zip(exponents.tolist(), counts.tolist(), strict=True)))

    def size(self) -> float:
        """Above 1 it is the lower quartile, so that a few huge values hide no error in the rest."""
        if self._largest <= 1:
            return self._largest
        exponents, counts = zip(*sorted(self._exponents.items()), strict=True)
        quartile = exponents[np.searchsorted(np.cumsum(counts), sum(counts) / 4)]
        return max(1.0, math.ldexp(0.5, quartile))


def find_tolerances(
    batches: Iterable[GoldenBatch],
    relative: float = RELATIVE_TOLERANCE,
    absolute: float | None = None,
) -> dict[str, Tolerance]:
    """Each output's tolerance. Unless it is given, the absolute part follows the output's size."""
    outputs: dict[str, _Magnitudes] = collections.defaultdict(_Magnitudes)
    for batch in batches:
        for name, values in batch.outputs.items():
            outputs[name].add(values)
    return {
        name: Tolerance(relative, _ABSOLUTE_SHARE * found.size() if absolute is None else absolute)
        for name, found in outputs.items()
    }


def _name_records(first: int, last: int) -> str:
    return f"record {first}" if first == last else f"records {first} to {last}"


class Difference(NamedTuple):
    severity: float  # the error as a share of what is allowed
    records: tuple[int, int]  # the first and last that it may belong to
    position: tuple[int, ...]  # within the record's row
    expected: Any
    found: Any

    def __str__(self) -> str:
        values = f"expected {dump_line(self.expected):.80}, found {dump_line(self.found):.80}"
        return f"{_name_records(*self.records)}, at {list(self.position)}: {values}"


@dataclasses.dataclass
class OutputReport:
    name: str
    values: int = 0
    failures: int = 0
    largest_error: float = 0.0  # of those that are finite
    problem: str | None = None  # the first that kept values from being compared
    problem_record: int | None = None  # the first that it may belong to
    worst: list[Difference] = dataclasses.field(default_factory=list)  # one a record at most

    @property
    def passed(self) -> bool:
        return not self.failures and not self.problem

    def add_problem(self, problem: str, records: range) -> None:
        if self.problem is None:
            self.problem = f"{_name_records(records[0], records[-1])}: {problem}"
            self.problem_record = records[0]

    def summary(self) -> str:
        counts = f"{self.failures} of {self.values} values differ"
        return self.problem or f"{counts}; the largest error is {self.largest_error:.3g}"

    def to_json(self) -> dict[str, Any]:
        fields = ("records", "position", "expected", "found")
        worst = [
            {field: getattr(difference, field) for field in fields} for difference in self.worst
        ]
        return {**vars(self), "passed": self.passed, "worst": worst}


def _severities(found: Array, expected: Array, tolerance: Tolerance) -> tuple[Array, float]:
    """Returns each value's severity, and the largest finite error."""
    if expected.dtype == object:
        return np.where(found == expected, 0.0, math.inf), 0.0
    wide = np.complex128 if expected.dtype.kind == "c" else np.float64
    with np.errstate(all="ignore"):
        errors = np.abs(found.astype(wide) - expected.astype(wide))
        if expected.dtype.kind in "fc":
            severities = errors / (
                tolerance.absolute + tolerance.relative * np.abs(expected.astype(wide))
            )
        else:
            severities = 2 + errors  # fails, even where float64 cannot tell two ints apart
        same = (found == expected) | (np.isnan(found) & np.isnan(expected))
    severities = np.where(same, 0.0, np.where(np.isnan(severities), math.inf, severities))
    return severities, float(errors[np.isfinite(errors)].max(initial=0))


def _compare(
    report: OutputReport,
    found: Array,
    expected: Array,
    records: range,
    tolerance: Tolerance,
    keep: int,
) -> None:
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        wanted, given = (f"{array.dtype} of shape {array.shape}" for array in (expected, found))
        report.add_problem(f"expected {wanted}, found {given}", records)
        return
    if expected.size == 0:
        return
    has_rows = expected.shape[:1] == (len(records),)
    row_shape = expected.shape[has_rows:]
    found, expected = (array.reshape(-1, math.prod(row_shape)) for array in (found, expected))
    severities, largest_error = _severities(found, expected, tolerance)
    report.values += expected.size
    report.failures += int((severities > 1).sum())
    report.largest_error = max(report.largest_error, largest_error)
    for row in np.argsort(-severities.max(axis=1), kind="stable")[:keep]:
        column = severities[row].argmax()
        if severity := float(severities[row, column]):
            span = (records[row], records[row]) if has_rows else (records[0], records[-1])
            index = tuple(map(int, np.unravel_index(column, row_shape)))
            values = (to_json(array[row, column, ...]) for array in (expected, found))
            report.worst.append(Difference(severity, span, index, *values))
    report.worst = sorted(report.worst, key=lambda difference: -difference.severity)[:keep]


def check(
    model: Runner, batches: Iterable[GoldenBatch], tolerances: Mapping[str, Tolerance], keep: int
) -> tuple[int, list[OutputReport]]:
    """Returns the number of records, and a report for each golden output with its `keep` worst.

    Raises ValueError in place of passing with no value compared.
    """
    reports: dict[str, OutputReport] = {}
    count = 0
    for records, expected_outputs in batches:
        numbers, count = range(count, count + len(records)), count + len(records)
        outputs: Mapping[str, Array] = {}
        problem = "the model has no such output"
        try:
            outputs = model(records)
        except (ParseError, ModelError) as error:
            if isinstance(error, ParseError) and error.record is not None:
                error.record += numbers.start
            problem = f"the model failed: {error}"
        for name, expected in expected_outputs.items():
            report = reports.setdefault(name, OutputReport(name))
            if name in outputs:
                _compare(report, outputs[name], expected, numbers, tolerances[name], keep)
            else:
                report.add_problem(problem, numbers)
    if all(report.passed and not report.values for report in reports.values()):
        raise ValueError("every output is empty on these records, so no values were compared")
    return count, list(reports.values())


def report_lines(records: int, reports: list[OutputReport]) -> Iterator[str]:
    for report in reports:
        yield f"{'ok  ' if report.passed else 'FAIL'}  {report.name}: {report.summary()}"
        yield from (f"        {difference}" for difference in report.worst)
    passed = sum(report.passed for report in reports)
    yield f"{passed} of {len(reports)} outputs match on {records} records"
