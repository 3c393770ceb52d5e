"""The tensors, nodes and signatures that a model is made of."""

from __future__ import annotations

import itertools
import math
import struct
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from tflite_parse._native.nodes import is_parsing_op
from tflite_parse._values import Array, as_values
from tflite_parse.graph.flatbuffer import ENUMS, Table

ABSENT = -1  # in place of an optional tensor
OPEN = -1  # in place of a dimension that is not known
FUSED_OP = "TfliteParseFeatures"
BUILTIN_NAMES = ENUMS["BuiltinOperator"]
BUILTIN_CODES = {name: code for code, name in BUILTIN_NAMES.items()}
CUSTOM_CODE = BUILTIN_CODES["CUSTOM"]
TYPE_NAMES = {number: name.lower() for number, name in ENUMS["TensorType"].items()}


class Quantization(NamedTuple):
    scales: tuple[float, ...]  # empty for a scheme that we don't know
    zero_points: tuple[int, ...]
    axis: int


class Tensor(NamedTuple):
    name: str
    dtype: str
    shape: tuple[int, ...]  # an unknown rank is ()
    data: memoryview | None = None  # of a constant
    has_rank: bool = True  # older converters never say so
    is_variable: bool = False
    quantization: Quantization | None = None
    is_plain: bool = True  # its data, if any, is in this file and in row-major order
    source: Table | None = None  # which holds all else that the file says of it

    @classmethod
    def constant(cls, name: str, values: Array) -> Tensor:
        if values.dtype != object:
            return cls(name, values.dtype.name, values.shape, memoryview(values.tobytes()))
        strings = values.ravel().tolist()
        offsets = itertools.accumulate(map(len, strings), initial=4 * (len(strings) + 2))
        data = np.array([len(strings), *offsets], "<i4").tobytes() + b"".join(strings)
        return cls(name, "string", values.shape, memoryview(data))

    def to_array(self) -> Array | None:
        """A constant's values as they are stored, or None if it is no readable constant."""
        if self.data is None or not self.is_plain or min(self.shape, default=0) < 0:
            return None
        count = math.prod(self.shape)
        try:
            if self.dtype != "string":
                return np.frombuffer(self.data, self.dtype, count).reshape(self.shape)
            stored, *offsets = struct.unpack_from(f"<{count + 2}I", self.data)
        except (OverflowError, TypeError, ValueError, struct.error):
            return None
        if stored != count or offsets != sorted(offsets) or offsets[-1] > len(self.data):
            return None
        strings = [bytes(self.data[start:end]) for start, end in itertools.pairwise(offsets)]
        return as_values(strings, "string").reshape(self.shape)


class Node(NamedTuple):
    code: int
    custom_name: str | None
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    options: memoryview = memoryview(b"")  # of a custom op
    # Those of the kinds that schema/model.fbs lists. One that is left out is 0 or empty.
    builtin_options: Mapping[str, Any] = MappingProxyType({})
    version: int = 1
    source: Table | None = None  # which holds all else that the file says of it

    @property
    def op(self) -> str:
        """A builtin's name, such as "GATHER", or a custom op's without its "Flex"."""
        if self.custom_name is not None:
            return self.custom_name.removeprefix("Flex")
        return BUILTIN_NAMES.get(self.code) or f"builtin {self.code}"

    @property
    def is_parsing(self) -> bool:
        name = self.custom_name
        return name is not None and (self.op == FUSED_OP or is_parsing_op(name))

    @property
    def called_subgraphs(self) -> list[int]:
        """By CALL_ONCE, IF or WHILE."""
        return [i for name, i in self.builtin_options.items() if name.endswith("_subgraph_index")]


class Signature(NamedTuple):
    key: str | None  # None for the main subgraph of a model with no signatures
    subgraph: int
    inputs: dict[str, int]
    outputs: dict[str, int]
