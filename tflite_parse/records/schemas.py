"""The Arrow schema that holds all of some records."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from typing import Any

from tflite_parse._native.frames import RecordBlock
from tflite_parse.errors import ParseError, SpecError
from tflite_parse.parsing.columns import import_pyarrow
from tflite_parse.parsing.features import RaggedFeature
from tflite_parse.parsing.inference import infer_from_survey
from tflite_parse.parsing.parser import SequenceParser
from tflite_parse.parsing.survey import KeyCounts, Survey
from tflite_parse.parsing.tensors import to_column
from tflite_parse.records.blocks import RecordBatch


def _binary_keys(records: RecordBlock, keys: set[tuple[str, bool]]) -> set[tuple[str, bool]]:
    """Those of the string features (a key, and whether it is a list) that are not UTF-8 here."""
    spec, found = RaggedFeature("string"), set()
    specs = [{key: spec for key, is_list in keys if is_list == side} for side in (False, True)]
    results = SequenceParser(specs[0], specs[1], strings="arrow")(records)
    for key, is_list in keys:
        try:
            to_column(results[is_list][key].flat_values).cast(import_pyarrow().large_string())
        except import_pyarrow().ArrowInvalid:
            found.add((key, is_list))
    return found


def _column_type(counts: KeyCounts, is_list: bool, is_binary: bool) -> Any:
    pa = import_pyarrow()
    types = {"int64": pa.int64(), "float32": pa.float32()}
    types["string"] = pa.binary() if is_binary else pa.string()
    kind = next((types[dtype] for dtype in counts.kinds), pa.null())
    if is_list:
        return pa.list_(pa.list_(kind))
    return kind if not counts.kinds or counts.fewest == counts.most == 1 else pa.list_(kind)


def _all_counts(survey: Survey) -> dict[tuple[str, bool], KeyCounts]:
    features = {(key, False): counts for key, counts in survey.features().items()}
    return features | {(key, True): counts for key, counts in survey.feature_lists().items()}


def infer_schema(batches: Iterable[RecordBatch]) -> Any:
    """Looks at every record, as a sample could not show that a column is always one text."""
    survey, binary = Survey(strict=True), set[tuple[str, bool]]()
    for batch in batches:
        with batch.locating(-survey.records):
            survey.add(batch.records)
        texts = {key for key, c in _all_counts(survey).items() if "string" in c.kinds} - binary
        with contextlib.suppress(ParseError):  # of types that conflict, which are named below
            binary |= _binary_keys(batch.records, texts) if texts else set()
    infer_from_survey(survey)  # which refuses those
    if both := survey.features().keys() & survey.feature_lists().keys():
        raise SpecError(
            f"{min(both)!r} is both a feature and a feature list, so it is no one column"
        )
    counts = _all_counts(survey)
    return import_pyarrow().schema(
        [(key[0], _column_type(counts[key], key[1], key in binary)) for key in counts]
    )
