"""Finds varied records that a signature accepts.

A graph assumes much that its parsing spec does not say: that a list holds one value at most, that
an id is in range, that a string is a date. So the search finds one record that TensorFlow accepts,
then tries changes to it, and keeps each change that TensorFlow accepts too.
"""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tflite_parse._values import Array, as_values
from tflite_parse.conversion._tensorflow import any_pb2, tf
from tflite_parse.conversion.features import Feature, Place
from tflite_parse.conversion.made_up.hints import find_hints
from tflite_parse.conversion.made_up.values import (
    MOST_VALUES,
    POOL_SIZE,
    TYPICAL_COUNT,
    Pool,
    make_pools,
)
from tflite_parse.conversion.saved_model import Signature
from tflite_parse.errors import ModelError
from tflite_parse.harness.golden import fill_batch
from tflite_parse.parsing.examples import encode_example, encode_sequence_example
from tflite_parse.parsing.plans import Layout

# A feature's values at each step, or None if it is absent. A plain feature has one step.
Steps: TypeAlias = list[Array] | None
Draft: TypeAlias = dict[int, Steps]  # by the feature's index

_FIRST_TRIES = 200
_TRIES_A_ROUND = 64
_MIXED_RECORDS = 64
_WITH_STEPS = (Place.FEATURE_LISTS, Place.LIST_EXAMPLES)


class _Form(NamedTuple):
    """One guess at what a feature holds."""

    pool: Pool
    unit: int  # how many values go together
    steps: int  # how many steps do


class _Round(NamedTuple):
    """One change, which is tried on every feature."""

    value: int  # in the pool
    units: int = 1
    steps: int | None = 1  # None leaves the feature out


_ROUNDS = [
    *map(_Round, range(1, POOL_SIZE)),
    _Round(0, steps=None),
    _Round(0, units=0),
    *(_Round(4 + units, units=units) for units in (2, 3, 7)),
    *(_Round(4 + steps, steps=steps) for steps in (2, 5)),
]


def _find_forms(signature: Signature, feature: Feature, rng: random.Random) -> list[_Form]:
    hints, spec = find_hints(signature, feature), feature.spec
    units = [math.prod(spec.shape)]
    if spec.layout != Layout.DENSE:
        units += [size for size in map(math.prod, hints.shapes[:1]) if size <= MOST_VALUES]
    steps = [1]
    if feature.place in _WITH_STEPS:
        steps += [shape[0] for shape in hints.shapes[:1] if math.prod(shape) <= MOST_VALUES]
    pools = make_pools(spec.dtype, hints, rng)
    return list(itertools.starmap(_Form, itertools.product(pools, units, steps)))


def _encode_list(examples: list[bytes], context: bytes) -> bytes:
    """An ExampleListWithContext, from messages whose fields have the same numbers, 1 and 2."""
    parts = tf.train.BytesList(value=examples), any_pb2.Any(value=context)
    return b"".join(part.SerializeToString() for part in parts)


def _has_rows(output: Array, count: int) -> bool:
    return output.shape[:1] == (count,) and output.size > 0


def _is_finite(output: Array) -> bool:
    return output.dtype.kind != "f" or bool(np.isfinite(output).all())


class _Search:
    def __init__(self, signature: Signature, features: list[Feature]) -> None:
        self._signature, self._features = signature, features
        self._rng = random.Random(0)
        self._choices = [_find_forms(signature, each, self._rng) for each in features]
        self._forms, self._first, self._first_outputs = self._find_first()
        self._takes_pairs = not signature.fixed_batch_size and self._runs_twice(self._first)
        self._prefer_likeliest_forms()

    def _steps(self, index: int, form: _Form, change: _Round) -> Steps:
        if change.steps is None:
            return None
        spec, place, _ = self._features[index]
        count = form.unit * (1 if spec.layout == Layout.DENSE else change.units)
        safer = form.pool[: change.value + 1]

        def step() -> Array:
            values = [safer[-1], *self._rng.choices(safer, k=count)]
            return as_values(values[:count], spec.dtype)

        return [step() for _ in range(form.steps * change.steps if place in _WITH_STEPS else 1)]

    def _encode(self, draft: Draft) -> bytes:
        parts: dict[Place, dict[str, Any]] = {place: {} for place in Place}
        for index, steps in draft.items():
            if steps is not None:
                parts[self._features[index].place][self._features[index].spec.name] = steps

        def at(place: Place, step: int = 0) -> dict[str, Array]:
            return {key: steps[step] for key, steps in parts[place].items() if step < len(steps)}

        places = {feature.place for feature in self._features}
        if Place.FEATURE_LISTS in places:
            return encode_sequence_example(at(Place.FEATURES), parts[Place.FEATURE_LISTS])
        if places == {Place.FEATURES}:
            return encode_example(at(Place.FEATURES))
        count = max(map(len, parts[Place.LIST_EXAMPLES].values()), default=1)
        examples = [encode_example(at(Place.LIST_EXAMPLES, step)) for step in range(count)]
        return _encode_list(examples, encode_example(at(Place.LIST_CONTEXT)))

    def _run(self, draft: Draft) -> dict[str, Array]:
        return self._signature(fill_batch([self._encode(draft)], self._signature.fixed_batch_size))

    def _runs_twice(self, draft: Draft) -> bool:
        """Alone, a list of ids may pass with too few weights, as one value broadcasts."""
        try:
            self._signature([self._encode(draft)] * 2)
        except ModelError:
            return False
        return True

    def _guesses(self) -> Iterator[list[_Form]]:
        """Each feature's first form, then each one's second, and in the end random ones."""
        for index in range(max(map(len, self._choices))):
            yield [forms[index % len(forms)] for forms in self._choices]
        while True:
            yield list(map(self._rng.choice, self._choices))

    def _find_first(self) -> tuple[list[_Form], Draft, dict[str, Array]]:
        """One with finite outputs if there is one."""
        accepted, errors = [], []
        for forms in itertools.islice(self._guesses(), _FIRST_TRIES):
            draft = {i: self._steps(i, form, _Round(0)) for i, form in enumerate(forms)}
            try:
                outputs = self._run(draft)
            except ModelError as error:
                errors.append(error)
                continue
            if all(map(_is_finite, outputs.values())):
                return forms, draft, outputs
            accepted.append((forms, draft, outputs))
        if accepted:
            return accepted[0]
        raise ModelError(f"{errors[0]}. It accepts no made-up record: give it some with --records")

    def _prefer_likeliest_forms(self) -> None:
        """A guess changes the form of every feature, though only one may have needed it."""
        changes = {
            index: self._steps(index, forms[0], _Round(0))
            for index, forms in enumerate(self._choices)
            if forms[0] is not self._forms[index]
        }
        for index, steps in self._keep_accepted(changes).items():
            self._forms[index], self._first[index] = self._choices[index][0], steps

    def _accepts(self, draft: Draft) -> bool:
        """A record that makes an output lose its rows, or turn to NaN, is out of bounds too."""
        try:
            outputs = self._run(draft)
        except ModelError:
            return False
        if self._takes_pairs and not self._runs_twice(draft):
            return False
        count = self._signature.fixed_batch_size or 1
        return all(
            _is_finite(outputs[name]) >= _is_finite(first)
            and (outputs[name].shape[:1] == (count,) or not _has_rows(first, count))
            for name, first in self._first_outputs.items()
        )

    def _keep_accepted(self, changes: Draft) -> Draft:
        """Tries them all at once, then by halves."""
        kept: Draft = {}
        groups = [self._rng.sample(list(changes), len(changes))]
        for group in itertools.islice(groups, _TRIES_A_ROUND):  # which grows meanwhile
            tried = kept | {index: changes[index] for index in group}
            if self._accepts(self._first | tried):
                kept = tried
            elif len(group) > 1:
                groups += group[::2], group[1::2]
        return kept

    def records(self) -> list[bytes]:
        drafts = [self._first]
        for change in _ROUNDS:
            changes = {i: self._steps(i, form, change) for i, form in enumerate(self._forms)}
            drafts.append(self._first | self._keep_accepted(changes))
        mixed = [
            {index: self._rng.choice(sources)[index] for index in self._first}
            for sources in (drafts[:TYPICAL_COUNT], drafts)
            for _ in range(_MIXED_RECORDS // 2)
        ]
        return list(dict.fromkeys(map(self._encode, [*drafts, *filter(self._accepts, mixed)])))


def make_up_records(signature: Signature) -> list[bytes]:
    """The same ones on every run. Raises ModelError if it finds none that TensorFlow accepts."""
    features = signature.features
    problem = None
    if not features:
        problem = "its graph does not show which features it reads"
    elif sum(math.prod(feature.spec.shape) for feature in features) > MOST_VALUES:
        problem = f"a record would hold over {MOST_VALUES} values"
    if problem:
        raise signature.model.folder.error(
            f"no records can be made up for {signature.key!r}, as {problem}. Give some with "
            "--records"
        )
    return _Search(signature, features).records()
