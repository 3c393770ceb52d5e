"""Specs compiled once, to parse many batches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

from tflite_parse._native.plans import Layout, Spec, compile_plan, parse
from tflite_parse.errors import ParseError
from tflite_parse.parsing.arrow import ArrowBatch
from tflite_parse.parsing.batches import Records, as_batch
from tflite_parse.parsing.specs import Features, read_all_specs
from tflite_parse.parsing.tensors import RaggedTensor, SparseTensor, StringArray
from tflite_parse.parsing.threads import thread_count

Strings: TypeAlias = Literal["bytes", "arrow"]
# A dict of arrays, SparseTensors and RaggedTensors; with strings="arrow", an ArrowBatch of them.
Batch: TypeAlias = Any
ExampleNames: TypeAlias = Sequence[str | bytes] | str | bytes | None


def _result_builder(specs: Sequence[tuple[Spec, int, int]]) -> Callable[[list[Any], bool], Batch]:
    """Each spec comes with where its outputs start and end."""
    names = [spec.name for spec, _, _ in specs]
    firsts = [start for _, start, _ in specs]
    is_in_order = firsts == list(range(len(firsts)))
    sparse = [
        (s.name, start, s.layout == Layout.SPARSE)
        for s, start, _ in specs
        if s.layout in (Layout.SPARSE, Layout.INDEXED)
    ]
    ragged = [(s.name, start, end) for s, start, end in specs if s.layout == Layout.RAGGED]

    def build(outputs: list[Any], single: bool) -> Batch:
        batch = dict(zip(names, outputs if is_in_order else map(outputs.__getitem__, firsts)))  # noqa: B905 (a keyword makes zip slower)
        for name, at, is_packed in sparse:
            batch[name] = SparseTensor(outputs[at], outputs[at + 1], outputs[at + 2], is_packed)
        for name, at, end in ragged:
            splits = outputs[at + 1 + single : end]
            batch[name] = RaggedTensor(outputs[at], splits) if splits else outputs[at]
        return batch

    return build


class _Compiled:
    _is_sequence: bool

    def __init__(self, specs: list[Spec], num_threads: int | None, strings: Strings) -> None:
        if strings not in ("bytes", "arrow"):
            raise ValueError(f"strings must be 'bytes' or 'arrow', not {strings!r}")
        self._arguments = specs, num_threads, strings
        self._threads = thread_count(num_threads)
        self._is_arrow = strings == "arrow"
        self._handle, starts = compile_plan(specs, self._is_sequence)
        placed = list(zip(specs, starts, starts[1:], strict=False))
        self._build_features = _result_builder([p for p in placed if not p[0].in_list])
        self._build_lists = _result_builder([p for p in placed if p[0].in_list])
        self._lengths = [
            (spec.name, start + 1)
            for spec, start, _ in placed
            if spec.in_list and spec.layout == Layout.PADDED
        ]

    def __getstate__(self) -> Any:
        return self._arguments

    def __setstate__(self, arguments: Any) -> None:
        _Compiled.__init__(self, *arguments)

    def _parse(self, records: Records, names: Any) -> tuple[list[Any], bool]:
        batch, single = (records, False) if type(records) is list else as_batch(records)
        if names is not None:
            names = [names] if isinstance(names, str | bytes) else list(names)
            if names and len(names) != len(batch):
                raise ValueError(f"there are {len(names)} example names for {len(batch)} records")
        try:
            outputs = parse(self._handle, batch, single, self._threads, self._is_arrow)
        except ParseError as error:
            if names and error.record is not None:
                error.name = names[error.record]
            raise
        if self._is_arrow:
            outputs = [StringArray(*o) if type(o) is tuple else o for o in outputs]
        return outputs, single


class Parser(_Compiled):
    """Parses tf.Examples as tf.io.parse_example does. It is thread-safe, and can be pickled.

    A large batch is split over up to `num_threads` threads; None means the cores that this process
    may use, up to 8. With `strings="arrow"`, strings are StringArrays and results ArrowBatches.
    """

    _is_sequence = False

    def __init__(
        self, features: Features, num_threads: int | None = None, *, strings: Strings = "bytes"
    ) -> None:
        super().__init__(read_all_specs(features), num_threads, strings)

    def __call__(self, records: Records, example_names: ExampleNames = None) -> Batch:
        """One record by itself gives results with no batch dimension."""
        outputs, single = self._parse(records, example_names)
        batch = self._build_features(outputs, single)
        return ArrowBatch(batch) if self._is_arrow else batch


class SequenceParser(_Compiled):
    """Parses tf.SequenceExamples as tf.io.parse_sequence_example does; otherwise as Parser."""

    _is_sequence = True

    def __init__(
        self,
        context_features: Features | None = None,
        sequence_features: Features | None = None,
        num_threads: int | None = None,
        *,
        strings: Strings = "bytes",
    ) -> None:
        super().__init__(read_all_specs(context_features, sequence_features), num_threads, strings)

    def __call__(
        self, records: Records, example_names: ExampleNames = None
    ) -> tuple[Batch, Batch, Batch]:
        """Returns the context, the feature lists, and the lengths of the dense feature lists."""
        outputs, single = self._parse(records, example_names)
        context, lists = self._build_features(outputs, single), self._build_lists(outputs, single)
        lengths = {name: outputs[at] for name, at in self._lengths}
        if self._is_arrow:
            return ArrowBatch(context), ArrowBatch(lists), ArrowBatch(lengths)
        return context, lists, lengths
