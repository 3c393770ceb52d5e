"""TensorFlow's answers, which a converted model must match."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tflite_parse.conversion.made_up.search import make_up_records
from tflite_parse.conversion.saved_model import Signature
from tflite_parse.harness import checking
from tflite_parse.harness.golden import GoldenBatch

_FIRST_SIZES = (1, 2, 3, 8)  # of batches, as a wrong conversion may be right at one size
_LATER_SIZE = 32


class Reference(NamedTuple):
    signature: Signature
    records: Sequence[bytes]
    is_made_up: bool
    batches: list[GoldenBatch]

    def is_repeatable(self) -> bool:
        """Whether TensorFlow gives the same answers again."""
        tolerances = checking.find_tolerances(self.batches)
        _, outputs = checking.check(self.signature, self.batches, tolerances, keep=0)
        return all(output.passed for output in outputs)


def _run(signature: Signature, records: Sequence[bytes], sizes: Iterator[int]) -> list[GoldenBatch]:
    batches: list[GoldenBatch] = []
    start = 0
    while start < len(records):
        stop = start + (signature.fixed_batch_size or next(sizes))
        batches += signature.golden_batches(list(records[start:stop]), start)
        start = stop
    return batches


def _has_answers(batches: list[GoldenBatch]) -> bool:
    """Beside scores that are all NaN, an estimator's constant class names prove nothing."""
    outputs = [output for batch in batches for output in batch.outputs.values() if output.size]
    floats = [output for output in outputs if output.dtype.kind == "f"]
    return not all(np.isnan(output).all() for output in floats) if floats else bool(outputs)


def make_reference(signature: Signature, given: Sequence[bytes] | None) -> Reference:
    """Raises ParseError for a given record that TensorFlow refuses."""
    records = make_up_records(signature) if given is None else given
    batches = _run(signature, records, itertools.chain(_FIRST_SIZES, itertools.repeat(_LATER_SIZE)))
    if given is None and not signature.fixed_batch_size:
        # Only so is a feature absent from a whole batch.
        batches = _run(signature, records, itertools.repeat(1)) + batches
    if not _has_answers(batches):
        raise signature.model.folder.error(
            f"the outputs of {signature.key!r} are all empty or NaN, so a conversion could not be "
            "proved. Give records that it has answers for with --records"
        )
    return Reference(signature, records, given is None, batches)
