"""TF-Ranking's ExampleListWithContext: a list of Examples, and one more that they share."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from tflite_parse._native.formats import ExampleLists, split_example_lists
from tflite_parse._values import Array
from tflite_parse.errors import ParseError
from tflite_parse.parsing.batches import Records, as_batch
from tflite_parse.parsing.functions import parse_example
from tflite_parse.parsing.specs import Features
from tflite_parse.parsing.tensors import RaggedTensor, SparseTensor


def _as_lists(value: Any, count: int, width: int) -> Any:
    """Turns the first dimension, of all the examples, into one of lists and one within them."""
    if isinstance(value, SparseTensor):
        lists, places = np.divmod(value.indices[:, :1], max(width, 1))
        indices = np.hstack([lists, places, value.indices[:, 1:]])
        return SparseTensor(indices, value.values, np.array([count, width, *value.shape[1:]]))
    if isinstance(value, RaggedTensor):
        splits = np.arange(count + 1, dtype=value.nested_row_splits[0].dtype) * width
        return RaggedTensor(value.flat_values, [splits, *value.nested_row_splits])
    return value.reshape(count, width, *value.shape[1:])


def _parse_contexts(contexts: Any, features: Features | None) -> dict[str, Any]:
    try:
        return parse_example(contexts, features) if features else {}
    except ParseError as error:
        raise ParseError(f"in the context: {error.detail}", error.record, error.key) from None


def _parse_examples(lists: ExampleLists, width: int, features: Features | None) -> dict[str, Any]:
    try:
        return parse_example(lists.examples, features) if features else {}
    except ParseError as error:
        if error.record is None:
            raise
        record, place = divmod(error.record, width)
        detail = f"in example {place}: {error.detail}"
        if place >= lists.sizes[record]:
            detail = f"padding its list from {place} to {width} examples needs a default_value"
        raise ParseError(detail, record, error.key) from None


def parse_example_list(
    serialized: Records,
    context_features: Features | None,
    example_features: Features | None,
    list_size: int | None = None,
) -> tuple[dict[str, Any], dict[str, Any], Array]:
    """Parses ExampleListWithContext messages into contexts, examples and the lists' sizes.

    Examples are [batch, list, ...]. Each list is cut to `list_size`, and padded with the features'
    defaults to that or else to the longest. A size counts the examples that were kept. One record
    by itself gives results with no batch dimension.
    """
    if list_size is not None and not 0 < (list_size := operator.index(list_size)) < 2**31:
        raise ValueError(f"list_size must be from 1 to {2**31 - 1}, not {list_size}")
    batch, single = as_batch(serialized)
    try:
        lists = split_example_lists(batch, list_size)
    except ParseError as error:
        if error.record is None:
            raise
        raise ParseError(f"not an ExampleListWithContext: {error.detail}", error.record) from None
    width = list_size or int(lists.sizes.max(initial=0))
    sizes = np.minimum(lists.sizes, width, dtype=np.int64)
    context = _parse_contexts(lists.contexts[0] if single else lists.contexts, context_features)
    examples = _parse_examples(lists, width, example_features)
    if single:
        return context, examples, sizes.reshape(())
    return context, {k: _as_lists(v, len(sizes), width) for k, v in examples.items()}, sizes
