"""What some records hold, as JSON values."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from typing import Any

from tflite_parse._native.formats import split_example_lists
from tflite_parse.errors import ParseError
from tflite_parse.harness.json_specs import specs_to_json
from tflite_parse.parsing.inference import describe_conflict, infer_from_survey
from tflite_parse.parsing.survey import KeyCounts, Survey
from tflite_parse.records.blocks import RecordBatch
from tflite_parse.records.sifting import check_examples


def _add_batch(survey: Survey, batch: RecordBatch) -> None:
    with batch.locating(-survey.records):
        survey.add(batch.records)


def survey_batches(batches: Iterable[RecordBatch]) -> Survey:
    survey = Survey()
    for batch in batches:
        _add_batch(survey, batch)
    return survey


def _describe_key(counts: KeyCounts) -> dict[str, Any]:
    lists = sum(counts.kinds.values())
    lengths = (
        {"min": counts.fewest, "mean": counts.values / lists, "max": counts.most} if lists else None
    )
    return {
        "dtypes": list(counts.kinds),
        "records": counts.records,
        "with_kind": lists,
        "without_kind": counts.kindless,
        "lengths": lengths,
        "conflict": describe_conflict(counts) if len(counts.kinds) > 1 else None,
    }


def _describe_survey(survey: Survey) -> dict[str, Any]:
    groups = {"features": survey.features(), "feature_lists": survey.feature_lists()}
    has_conflict = any(len(c.kinds) > 1 for keys in groups.values() for c in keys.values())
    return {
        "records": survey.records,
        **{
            group: {key: _describe_key(c) for key, c in keys.items()}
            for group, keys in groups.items()
        },
        "spec": None if has_conflict else specs_to_json(*infer_from_survey(survey)),
    }


def _find_other_fields(batch: RecordBatch) -> str | None:
    """Names the first record with a field that a parser skips, if there is one."""
    try:
        with batch.locating():
            check_examples(batch.records)
    except ParseError as error:
        return str(error)
    return None


def _describe_examples(batches: Iterable[RecordBatch]) -> dict[str, Any]:
    survey, other_fields = Survey(), None
    for batch in batches:
        _add_batch(survey, batch)
        other_fields = other_fields or _find_other_fields(batch)
    return _describe_survey(survey) | {"other_fields": other_fields}


def _add_ranking(record: bytes, contexts: Survey, examples: Survey) -> None:
    try:
        lists = split_example_lists([record])
        if lists.has_other_values:
            raise ParseError("the record has fields that an ExampleListWithContext has not")
        contexts.add(lists.contexts)
        examples.add(lists.examples)
    except ParseError as error:
        error.record = 0
        raise


def _describe_rankings(batches: Iterable[RecordBatch]) -> dict[str, Any]:
    contexts, examples = Survey(strict=True), Survey(strict=True)
    for batch in batches:
        for row, record in enumerate(batch.records):
            with batch.locating(row):
                _add_ranking(record, contexts, examples)
    return {
        "records": contexts.records,
        "context": _describe_survey(contexts),
        "examples": _describe_survey(examples),
    }


def _takes(describe: Callable[[list[RecordBatch]], object], batches: list[RecordBatch]) -> bool:
    try:
        describe(batches)
    except ParseError:
        return False
    return True


def describe_records(batches: Iterable[RecordBatch]) -> dict[str, Any]:
    """Examples or SequenceExamples, or else TF-Ranking's lists if the first batch is of those."""
    rest = iter(batches)
    first = list(itertools.islice(rest, 1))
    are_rankings = not _takes(survey_batches, first) and _takes(_describe_rankings, first)
    describe = _describe_rankings if are_rankings else _describe_examples
    return describe(itertools.chain(first, rest))
