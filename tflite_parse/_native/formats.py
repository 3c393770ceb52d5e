"""The formats that people keep inside records."""

from __future__ import annotations

from typing import Any, NamedTuple

from tflite_parse._native import TYPE_NUMBERS, builtins
from tflite_parse._native.frames import RecordBlock
from tflite_parse._values import Array


class ExampleLists(NamedTuple):
    """ExampleListWithContext messages, cut into their serialized Examples."""

    contexts: RecordBlock  # empty bytes where there is none
    examples: RecordBlock  # a row of equal length for each record, padded with empty bytes
    sizes: Array  # of the lists as they are stored
    has_other_values: bool  # a second context, or a field that is neither


def split_example_lists(records: Any, list_size: int | None = None) -> ExampleLists:
    """Rows are cut or padded to `list_size`, or else padded to the longest."""
    contexts, examples, counts, has_other_values = builtins.split_example_lists(
        records, -1 if list_size is None else list_size
    )
    return ExampleLists(contexts, examples, counts[:, 0], has_other_values)


def read_tensor_proto(record: Any, dtype: str) -> Array:
    array: Array = builtins.parse_tensor((record,), TYPE_NUMBERS[dtype])
    return array
