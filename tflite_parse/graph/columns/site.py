"""Finding the rule for a node. A rule is a function whose annotations say which forms it takes."""

from __future__ import annotations

import collections
import dataclasses
import functools
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from tflite_parse._native.options import read_options
from tflite_parse.graph.columns.layout import moved
from tflite_parse.graph.columns.lists import carrier
from tflite_parse.graph.columns.proof import Unproven
from tflite_parse.graph.columns.streams import Rows, Stream, step
from tflite_parse.graph.columns.tensors import Form
from tflite_parse.graph.elements import Node

_Function = TypeVar("_Function", bound=Callable[..., Any])
# A malformed node can break a rule in any of these ways, and is left for the runtime to refuse.
_FAILURES = Unproven, ArithmeticError, LookupError, RecursionError, TypeError, ValueError


@dataclasses.dataclass
class Site:
    """A node as its rule sees it, and what the rule notes about the node's errors."""

    node: Node
    input_dtype: str  # of the first input
    dtype: str  # of the first output
    checks: list[Stream] = dataclasses.field(default_factory=list)  # that fail where the node does
    needs_records: bool = False  # the node fails on an empty batch

    @property
    def op(self) -> str:
        return self.node.op

    @functools.cached_property
    def options(self) -> Mapping[str, Any]:
        is_custom = self.node.custom_name is not None
        return read_options(self.node.options) if is_custom else self.node.builtin_options

    def option(self, name: str, default: Any = 0) -> Any:
        return self.options.get(name, default)

    def checked(self, stream: Stream, unchecked: Stream) -> Stream:
        if stream is not unchecked:
            self.checks.append(stream)
        return stream

    def aligned(self, stream: Stream, rows: Rows) -> Stream:
        """For two features that the node pairs item by item, such as ids and their weights."""
        if stream.rows is rows:
            return stream
        self.checks.append(step("align", (carrier(stream.rows),), (rows,), rows=rows))
        return moved("align", stream, rows)


class _Rule(NamedTuple):
    function: Callable[..., Any]
    forms: list[Any]
    takes_more: bool  # of the last form

    def fits(self, inputs: Sequence[Form | None]) -> bool:
        extra = len(inputs) - len(self.forms)
        if extra and not (self.takes_more and extra >= -1):
            return False
        return all(map(isinstance, inputs, self.forms + self.forms[-1:] * extra))


_rules: dict[str, list[_Rule]] = collections.defaultdict(list)


def rule(*ops: str) -> Callable[[_Function], _Function]:
    """The function takes a Site and the inputs' forms. It returns a form, or a list of them."""

    def register(function: _Function) -> _Function:
        _, *forms, _ = typing.get_type_hints(function).values()
        takes_more = len(forms) >= function.__code__.co_argcount
        for op in ops:
            _rules[op].append(_Rule(function, forms, takes_more))
        return function

    return register


def apply_rules(site: Site, inputs: Sequence[Form | None]) -> list[Form | None] | None:
    """The forms of the node's outputs, by the first rule that holds."""
    for each in _rules.get(site.op, ()):
        if each.fits(inputs):
            try:
                result = each.function(site, *inputs)
            except _FAILURES:
                site.checks.clear()
                site.needs_records = False
            else:
                return result if isinstance(result, list) else [result]
    return None
