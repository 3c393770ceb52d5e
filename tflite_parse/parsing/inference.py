"""Specs inferred from what records hold."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from tflite_parse.errors import SpecError
from tflite_parse.parsing.batches import Records
from tflite_parse.parsing.features import (
    Feature,
    FixedLenFeature,
    FixedLenSequenceFeature,
    VarLenFeature,
)
from tflite_parse.parsing.survey import KeyCounts, Survey

_RECORDS_AT_A_TIME = 256


def _survey(records: Records) -> Survey:
    survey = Survey()
    if isinstance(records, Iterator):
        while batch := list(itertools.islice(records, _RECORDS_AT_A_TIME)):
            survey.add(batch)
    else:
        survey.add(records)
    return survey


def describe_conflict(counts: KeyCounts) -> str:
    return " but ".join(f"{dtype} in record {at}" for dtype, at in counts.first_records.items())


def _infer(keys: dict[str, KeyCounts], records: int, are_lists: bool) -> dict[str, Feature]:
    conflicts = [
        f"{key!r} is {describe_conflict(c)}" for key, c in keys.items() if len(c.kinds) > 1
    ]
    if conflicts:
        raise SpecError(f"conflicting types: {'; '.join(conflicts)}")
    features: dict[str, Feature] = {}
    for key, counts in keys.items():
        is_even = counts.fewest == counts.most > 0 and not counts.kindless
        is_always_there, shape = counts.records == records, [counts.most] * (counts.most > 1)
        for dtype in counts.kinds:
            if is_even and are_lists:
                features[key] = FixedLenSequenceFeature(shape, dtype, not is_always_there)
            elif is_even and is_always_there:
                features[key] = FixedLenFeature(shape, dtype)
            else:
                features[key] = VarLenFeature(dtype)
    return features


def infer_from_survey(survey: Survey) -> tuple[dict[str, Feature], dict[str, Feature]]:
    context = _infer(survey.features(), survey.records, are_lists=False)
    return context, _infer(survey.feature_lists(), survey.records, are_lists=True)


def infer_features(records: Records) -> dict[str, Feature]:
    """A spec that parses every one of the records, which may be a stream, and loses no value.

    A key with the same number of values in every record is a FixedLenFeature, and any other a
    VarLenFeature. One that never has a kind is left out. Conflicting types raise SpecError.
    """
    survey = _survey(records)
    return _infer(survey.features(), survey.records, are_lists=False)


def infer_sequence_features(records: Records) -> tuple[dict[str, Feature], dict[str, Feature]]:
    """As infer_features, for the context and the feature lists of SequenceExamples."""
    return infer_from_survey(_survey(records))
