"""Comparing outputs with golden ones."""

import numpy as np
import pytest

from tflite_parse.harness import checking
from tflite_parse.harness.golden import GoldenBatch


def passes(expected, found, **tolerance):
    """Each value is a batch of its own, so an output's size must come from them all."""
    batches = [GoldenBatch([b""], {"y": np.float32([value])}) for value in expected]
    answers = ({"y": np.float32([value])} for value in found)
    tolerances = checking.find_tolerances(batches, **tolerance)
    return checking.check(lambda _: next(answers), batches, tolerances, keep=1)[1][0].passed


@pytest.mark.parametrize(
    ("expected", "found", "verdict"),
    [
        ([1e-6, 2e-6], [-3e-7, -6e-7], False),
        ([1e-6, 2e-6], [1.00001e-6, 2e-6], True),
        ([1e-9, 0.9], [-1e-9, 0.9], True),
        ([0.01, 1e5, 2e5, 3e5, 4e5], [0.02, 1e5, 2e5, 3e5, 4e5], True),
        ([0.5, 1e9, 1e9], [0.501, 1e9, 1e9], False),
        ([1e-6, np.inf, np.nan], [2e-6, np.inf, np.nan], False),
        ([0, 0], [0, 1e-7], False),
    ],
)
def test_the_default_tolerance_follows_the_size_of_the_output(expected, found, verdict):
    assert passes(expected, found) == verdict


def test_a_given_absolute_tolerance_is_not_scaled():
    assert passes([1e-6], [-3e-7], absolute=1e-5)


def test_a_check_of_no_values_does_not_pass():
    with pytest.raises(ValueError, match="no values were compared"):
        passes([[]], [[]])
    assert not passes([[]], [[1]])
