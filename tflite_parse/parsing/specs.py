"""Turns feature specs, ours or tf.io's, into one plain form. The C plan checks what they mean."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tflite_parse._values import Array, as_values, decode_text, encode_text, unwrap
from tflite_parse.errors import SpecError
from tflite_parse.parsing import features as forms
from tflite_parse.parsing.plans import PARTITION_KINDS, Layout, Spec

Features = Mapping[str, Any]

_INT64_RANGE = range(-(2**63), 2**63)
_TENSORFLOW_ENUMS = {1: "float32", 3: "int32", 7: "string", 9: "int64"}


def dtype_name(dtype: Any) -> str:
    """The name of a dtype given as a name, as TensorFlow's enum, or as a library's own."""
    if hasattr(dtype, "as_datatype_enum"):  # a tf.DType
        return str(dtype.name)
    if isinstance(dtype, str) and dtype in ("string", "float32", "int64"):
        return dtype
    if isinstance(dtype, int) and not isinstance(dtype, bool):
        return _TENSORFLOW_ENUMS.get(dtype, f"the enum {dtype}")
    if dtype is None:
        raise TypeError("the dtype is missing")
    if dtype is float or (isinstance(dtype, str) and dtype == "float"):  # as TensorFlow reads them
        return "float32"
    numpy_dtype = np.dtype(dtype)
    return "string" if numpy_dtype.kind in "OSUT" else numpy_dtype.name


def _one_of(dtype: Any, *allowed: str) -> str:
    name = dtype_name(dtype)
    if name not in allowed:
        raise TypeError(f"expected a dtype of {' or '.join(allowed)}, found {name}")
    return name


def _integer(value: Any) -> int:
    number = operator.index(value)
    if number not in _INT64_RANGE:
        raise ValueError(f"{number} does not fit in an int64")
    return number


def _shape(shape: Any) -> tuple[int, ...]:
    if shape is None:
        raise TypeError("the shape is missing")
    shape = unwrap(shape)
    sizes = list(shape) if hasattr(shape, "__iter__") else [shape]
    if any(size is None for size in sizes):
        raise ValueError("every dimension must be known; use FixedLenSequenceFeature for steps")
    return tuple(map(_integer, sizes))


def _default(value: Any, dtype: str) -> Array | None:
    return None if value is None else as_values(value, dtype).flatten()


def _fixed(base: Spec, feature: Any) -> Spec:
    shape, default = _shape(feature.shape), _default(feature.default_value, base.dtype)
    # To the op an empty default means "required"; given here, it is a mistake.
    if default is not None and default.size == 0 and 0 not in shape:
        raise ValueError("the default is empty")
    return base._replace(layout=Layout.DENSE, shape=shape, default=default)


def _padded(base: Spec, feature: Any) -> Spec:
    if base.in_list and feature.default_value is not None:
        raise ValueError("a feature list takes no default_value; it is padded with zeros")
    if not base.in_list and not feature.allow_missing:
        raise ValueError("outside a feature list, FixedLenSequenceFeature needs allow_missing=True")
    default = _default(feature.default_value, base.dtype)
    if default is not None and default.size != 1:
        raise ValueError(f"expected one padding value as the default, found {default.size}")
    return base._replace(
        layout=Layout.PADDED,
        shape=_shape(feature.shape),
        default=default,
        allow_missing=bool(feature.allow_missing),
    )


def _partition(partition: Any) -> tuple[str, bytes | int]:
    kind = _known_class(partition, PARTITION_KINDS, "a RaggedFeature partition")
    is_uniform = kind == "UniformRowLength"
    return kind, _integer(partition.length) if is_uniform else encode_text(partition.key)


def _ragged(base: Spec, feature: Any) -> Spec:
    return base._replace(
        layout=Layout.RAGGED,
        key=base.key if feature.value_key is None else encode_text(feature.value_key),
        partitions=tuple(map(_partition, feature.partitions)),
        splits_dtype=_one_of(feature.row_splits_dtype, "int32", "int64"),
    )


def _indexed(base: Spec, feature: Any) -> Spec:
    keys = [feature.index_key] if isinstance(feature.index_key, str | bytes) else feature.index_key
    index_keys, shape = tuple(map(encode_text, keys)), _shape(feature.size)
    if not index_keys or len(index_keys) != len(shape):
        raise ValueError("expected one or more index keys, and a size for each")
    return base._replace(
        layout=Layout.INDEXED,
        key=encode_text(feature.value_key),
        index_keys=index_keys,
        shape=shape,
        already_sorted=bool(feature.already_sorted),
    )


_READERS: dict[str, Callable[[Spec, Any], Spec]] = {
    "FixedLenFeature": _fixed,
    "FixedLenSequenceFeature": _padded,
    "VarLenFeature": lambda base, _: base,
    "RaggedFeature": _ragged,
    "SparseFeature": _indexed,
}


def _known_class(value: Any, names: Mapping[str, object], expected: str) -> str:
    """Classes are known by name, so that tf.io's are too without importing TensorFlow."""
    for cls in type(value).__mro__:
        if cls.__name__ in names:
            return cls.__name__
    raise TypeError(f"expected {expected}, found {type(value).__name__}")


def read_specs(features: Features | None, in_list: bool = False) -> list[Spec]:
    if features is None:
        return []
    if not isinstance(features, Mapping):
        raise SpecError(f"expected a mapping of names to features, found {type(features).__name__}")
    specs = []
    for name, feature in features.items():
        try:
            read = _READERS[_known_class(feature, _READERS, "a feature such as FixedLenFeature")]
            dtype = _one_of(feature.dtype, "float32", "int64", "string")
            specs.append(
                read(Spec(name, encode_text(name), dtype, Layout.SPARSE, in_list), feature)
            )
        except (AttributeError, TypeError, ValueError) as error:
            raise SpecError(f"feature {name!r}: {error}") from None
    return specs


def read_all_specs(features: Features | None, lists: Features | None = None) -> list[Spec]:
    specs = read_specs(features) + read_specs(lists, in_list=True)
    if not specs:
        raise SpecError("at least one feature is needed")
    return specs


def as_feature(spec: Spec) -> forms.Feature:
    """A feature that reads back as the spec."""
    key, shape = decode_text(spec.key), list(spec.shape)
    if spec.layout == Layout.DENSE:
        default = None if spec.default is None else spec.default.reshape(shape).tolist()
        return forms.FixedLenFeature(shape, spec.dtype, default)
    if spec.layout == Layout.PADDED:
        default = None if spec.default is None else spec.default.item()
        return forms.FixedLenSequenceFeature(shape, spec.dtype, spec.allow_missing, default)
    if spec.layout == Layout.SPARSE:
        return forms.VarLenFeature(spec.dtype)
    if spec.layout == Layout.INDEXED:
        index_keys = list(map(decode_text, spec.index_keys))
        return forms.SparseFeature(index_keys, key, spec.dtype, shape, spec.already_sorted)
    partitions = tuple(
        getattr(forms, kind)(decode_text(argument) if isinstance(argument, bytes) else argument)
        for kind, argument in spec.partitions
    )
    value_key = None if key == spec.name else key
    return forms.RaggedFeature(spec.dtype, value_key, partitions, spec.splits_dtype)
