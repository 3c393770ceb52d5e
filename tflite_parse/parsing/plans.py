"""Features in the one plain form that plans are compiled from."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import NamedTuple

from tflite_parse._native import plans
from tflite_parse._native.plans import PARTITION_KINDS as PARTITION_KINDS
from tflite_parse._values import Array
from tflite_parse.parsing.strings import BlobArray, StringArray
from tflite_parse.parsing.tensors import RaggedTensor, SparseTensor


class Layout(enum.IntEnum):
    DENSE = plans.LAYOUTS["DENSE"]
    PADDED = plans.LAYOUTS["PADDED"]
    SPARSE = plans.LAYOUTS["SPARSE"]
    RAGGED = plans.LAYOUTS["RAGGED"]
    INDEXED = plans.LAYOUTS["INDEXED"]


class Spec(NamedTuple):
    """A tp_Feature, and the name that its result goes by."""

    name: str
    key: bytes
    dtype: str
    layout: Layout
    in_list: bool = False
    shape: tuple[int, ...] = ()
    default: Array | None = None  # flat
    allow_missing: bool = False
    splits_dtype: str = "int32"
    partitions: tuple[tuple[str, bytes | int], ...] = ()  # a kind, and its key or length
    index_keys: tuple[bytes, ...] = ()
    already_sorted: bool = False

    @classmethod
    def of(cls, fields: plans.Fields) -> Spec:
        """From the fields that the binding has read."""
        return cls(**fields)._replace(layout=Layout(fields["layout"]))


def compile_plan(
    specs: Sequence[Spec], is_sequence: bool, packs_strings: bool = False, threads: int = 1
) -> object:
    """A handle to parse with. Raises SpecError for specs that describe no valid parse."""
    classes = SparseTensor, RaggedTensor, StringArray, BlobArray
    features = [spec._asdict() for spec in specs]
    return plans.new_parser(features, is_sequence, classes, packs_strings, threads)


def output_parts(spec: Spec) -> list[str]:
    """What each output of a valid spec holds, in the order of its plan and of the parsing ops."""
    return plans.output_parts(spec._asdict())
