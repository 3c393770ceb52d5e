"""Reading and writing records without a spec."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tflite_parse._native import builtins
from tflite_parse._values import Array

_KINDS = ("float32", "int64", "string")

# (features, feature lists as tuples or None, a function from a key and any value to a plain one)
encode_record: Callable[[dict[str, Any], Any, Callable[[str, Any], Any]], bytes] = (
    builtins.encode_record
)
# (columns as csrc/python/tables.c describes, rows, whether they are SequenceExamples) -> records
encode_table: Callable[[list[tuple[Any, ...]], int, bool], list[bytes]] = builtins.encode_table
# (an array) -> whether it has only bytes and str objects
holds_strings: Callable[[Array], bool] = builtins.holds_strings
# (a list of one record, strict, with lists) -> the features, or those and the feature lists
decode_record: Callable[[list[Any], bool, bool], Any] = builtins.decode_record
# (records, strict, the records before them, counts of features, counts of feature lists)
survey_records: Callable[[Any, bool, int, dict[str, bytearray], dict[str, bytearray]], None] = (
    builtins.survey_records
)
# (records, distinct keys, in lists) -> a bool for each key and record
find_present: Callable[[Any, list[bytes], bool], Array] = builtins.find_present


def read_counts(counts: bytearray) -> dict[str, Any]:
    """The fields of a tp_KeyCounts."""
    _, records, kindless, *by_kind, fewest, most, values = memoryview(counts).cast("q")
    present = [i for i in range(len(_KINDS)) if by_kind[i]]
    return {
        "records": records,
        "kindless": kindless,
        "kinds": {_KINDS[i]: by_kind[i] for i in present},
        "first_records": {_KINDS[i]: by_kind[len(_KINDS) + i] for i in present},
        "fewest": fewest,
        "most": most,
        "values": values,
    }
