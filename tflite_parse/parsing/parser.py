"""Specs compiled once, to parse many batches."""

from __future__ import annotations

import reprlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, TypeVar, overload

import numpy as np

from tflite_parse._native.builtins import parse
from tflite_parse._values import unwrap
from tflite_parse.errors import ParseError
from tflite_parse.parsing.arrow import ArrowBatch
from tflite_parse.parsing.batches import Records, as_batch
from tflite_parse.parsing.plans import Layout, Spec, compile_plan
from tflite_parse.parsing.specs import Features, as_feature, read_all_specs
from tflite_parse.parsing.threads import thread_count

Strings: TypeAlias = Literal["bytes", "arrow"]
# Arrays, SparseTensors and RaggedTensors. Which a name has depends on its spec.
Batch: TypeAlias = dict[str, Any]
ExampleNames: TypeAlias = Sequence[str | bytes] | str | bytes | Any

if TYPE_CHECKING:  # typing has defaults only from Python 3.13
    import typing_extensions

    Result = typing_extensions.TypeVar(
        "Result", bound=Mapping[str, Any], default=Batch, covariant=True
    )
else:
    Result = TypeVar("Result", covariant=True)


def _read_names(names: ExampleNames, count: int) -> list[Any]:
    names = unwrap(names)
    is_array = isinstance(names, str | bytes) or hasattr(names, "__array__")
    listed = np.asarray(names, object).ravel().tolist() if is_array else list(names)
    if listed and len(listed) != count:
        raise ValueError(f"there are {len(listed)} example names for {count} records")
    return listed


class _Compiled:
    _is_sequence: bool

    def __init__(
        self,
        specs: list[Spec],
        num_threads: int | None,
        strings: Strings,
        given: Sequence[Features | None] = (),
    ) -> None:
        if strings not in ("bytes", "arrow"):
            raise ValueError(f"strings must be 'bytes' or 'arrow', not {strings!r}")
        self._specs, self._num_threads, self._strings = specs, num_threads, strings
        self._given = [dict(group or {}) for group in given]
        self._is_arrow = strings == "arrow"
        self._padded = [
            {s.name for s in specs if s.layout == Layout.PADDED and s.in_list == in_list}
            for in_list in (False, True)
        ]
        threads = thread_count(num_threads)
        self._handle = compile_plan(specs, self._is_sequence, self._is_arrow, threads)

    def __getstate__(self) -> Any:
        """Leaves out the given features, whose classes another process may not have."""
        return self._specs, self._num_threads, self._strings

    def __setstate__(self, arguments: Any) -> None:
        _Compiled.__init__(self, *arguments)

    def __repr__(self) -> str:
        names = reprlib.repr([spec.name for spec in self._specs])
        count = f"{len(self._specs)} feature{'s' * (len(self._specs) != 1)}"
        return f"<{type(self).__name__} of {count} {names}, strings={self._strings!r}>"

    def _features(self, in_list: bool) -> dict[str, Any]:
        if self._given:
            return dict(self._given[in_list])
        return {spec.name: as_feature(spec) for spec in self._specs if spec.in_list == in_list}

    def _parse(self, records: Records, example_names: ExampleNames) -> Any:
        batch, single = as_batch(records)
        names = None if example_names is None else _read_names(example_names, len(batch))
        try:
            results = parse(self._handle, batch, single)
        except ParseError as error:
            if names and error.record is not None:
                error.name = names[error.record]
            raise
        if not self._is_arrow:
            return results
        if not self._is_sequence:
            return ArrowBatch(results, self._padded[0], not single)
        groups = zip(results, [*self._padded, set()], strict=True)
        return tuple(ArrowBatch(group, padded, not single) for group, padded in groups)


class Parser(_Compiled, Generic[Result]):
    """Parses tf.Examples as tf.io.parse_example does. It is thread-safe, and can be pickled.

    A large batch is split over up to `num_threads` threads; None means the cores that this process
    may use, up to 8. With `strings="arrow"`, strings are StringArrays and results ArrowBatches.
    """

    _is_sequence = False

    @overload
    def __init__(
        self: Parser[Batch],
        features: Features,
        num_threads: int | None = None,
        *,
        strings: Literal["bytes"] = "bytes",
    ) -> None: ...
    @overload
    def __init__(
        self: Parser[ArrowBatch],
        features: Features,
        num_threads: int | None = None,
        *,
        strings: Literal["arrow"],
    ) -> None: ...
    @overload
    def __init__(
        self: Parser[Mapping[str, Any]],
        features: Features,
        num_threads: int | None = None,
        *,
        strings: Strings,
    ) -> None: ...
    def __init__(
        self, features: Features, num_threads: int | None = None, *, strings: Strings = "bytes"
    ) -> None:
        super().__init__(read_all_specs(features), num_threads, strings, [features])

    @property
    def features(self) -> dict[str, Any]:
        """A copy of the spec."""
        return self._features(in_list=False)

    def __call__(self, records: Records, example_names: ExampleNames = None) -> Result:
        """One record by itself gives results with no batch dimension."""
        is_plain = type(records) is list and example_names is None and not self._is_arrow
        results: Result = (
            parse(self._handle, records, False) if is_plain else self._parse(records, example_names)
        )
        return results


class SequenceParser(_Compiled, Generic[Result]):
    """Parses tf.SequenceExamples as tf.io.parse_sequence_example does; otherwise as Parser."""

    _is_sequence = True

    @overload
    def __init__(
        self: SequenceParser[Batch],
        context_features: Features | None = None,
        sequence_features: Features | None = None,
        num_threads: int | None = None,
        *,
        strings: Literal["bytes"] = "bytes",
    ) -> None: ...
    @overload
    def __init__(
        self: SequenceParser[ArrowBatch],
        context_features: Features | None = None,
        sequence_features: Features | None = None,
        num_threads: int | None = None,
        *,
        strings: Literal["arrow"],
    ) -> None: ...
    @overload
    def __init__(
        self: SequenceParser[Mapping[str, Any]],
        context_features: Features | None = None,
        sequence_features: Features | None = None,
        num_threads: int | None = None,
        *,
        strings: Strings,
    ) -> None: ...
    def __init__(
        self,
        context_features: Features | None = None,
        sequence_features: Features | None = None,
        num_threads: int | None = None,
        *,
        strings: Strings = "bytes",
    ) -> None:
        given = context_features, sequence_features
        super().__init__(read_all_specs(*given), num_threads, strings, given)

    @property
    def context_features(self) -> dict[str, Any]:
        return self._features(in_list=False)

    @property
    def sequence_features(self) -> dict[str, Any]:
        return self._features(in_list=True)

    def __call__(
        self, records: Records, example_names: ExampleNames = None
    ) -> tuple[Result, Result, Result]:
        """Returns the context, the feature lists, and the lengths of the dense feature lists."""
        results: tuple[Result, Result, Result] = self._parse(records, example_names)
        return results
