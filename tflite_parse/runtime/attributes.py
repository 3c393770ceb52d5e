"""Makes a plain conversion's attributes look like a Flex one's, from the op's declaration.

A plain conversion stores a type as a number, and drops empty lists, lists of types or bools, shapes
and tensors.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from tflite_parse._native.options import numpy_type
from tflite_parse.errors import printable
from tflite_parse.graph.elements import TYPE_NAMES

# Each attribute's kind, in TensorFlow's words. One that is left out comes as it is stored.
Declaration: TypeAlias = Mapping[str, str]

_KEPT = ("int", "float", "bool", "string", "type")
_KEPT_UNLESS_EMPTY = ("list(int)", "list(float)", "list(string)")
_DROPPED = ("shape", "list(shape)", "list(type)", "list(bool)")
# In place of "list(type)", where those are the types of the node's last inputs or outputs.
_TENSOR_TYPES = re.compile(r"(inputs|outputs)\[([0-9]+):\]")
_USUAL_DECLARATION = {"T": "type"}


@functools.cache
def _tensorflow_ops() -> dict[str, dict[str, Declaration]]:
    import tomllib  # slow to import, and most models never need it

    table = Path(__file__).with_name("tensorflow_ops.toml")
    return tomllib.loads(table.read_text(encoding="utf-8"))


def safe_tensorflow_ops() -> Mapping[str, Declaration]:
    """Those that only compute: with no state, and no file, network or Python function."""
    return _tensorflow_ops()["safe"]


def unsafe_tensorflow_ops() -> Mapping[str, Declaration]:
    return _tensorflow_ops()["unsafe"]


def default_declaration(op: str) -> Declaration:
    return safe_tensorflow_ops().get(op, unsafe_tensorflow_ops().get(op, _USUAL_DECLARATION))


def checked_declaration(declaration: Declaration) -> Declaration:
    kinds = _KEPT + _KEPT_UNLESS_EMPTY + _DROPPED
    for name, kind in declaration.items():
        if kind not in kinds and not _TENSOR_TYPES.fullmatch(kind):
            raise ValueError(f"the attribute {name!r} must be one of {kinds}, not {kind!r}")
    return dict(declaration)


def without_dropped(declaration: Declaration) -> Declaration:
    return {name: kind for name, kind in declaration.items() if kind not in _DROPPED}


def explain_lost(op: str, declaration: Declaration, stored: Collection[str]) -> str | None:
    """Why a plain node with these attributes cannot run, if it cannot."""
    lost = [name for name, kind in declaration.items() if kind in _DROPPED and name not in stored]
    if not lost:
        return None
    return (
        f"{printable(op)}: a conversion with allow_custom_ops alone drops its attribute "
        f"{', '.join(lost)}; convert with tf.lite.OpsSet.SELECT_TF_OPS, "
        "as `tflite-parse convert` does"
    )


def restore(
    declaration: Declaration, stored: dict[str, Any], types: Mapping[str, Sequence[Any]]
) -> dict[str, Any]:
    """`types` has the dtypes of the node's "inputs" and of its "outputs"."""
    restored = dict(stored)
    for name, kind in declaration.items():
        if kind == "type" and type(stored.get(name)) is int:
            restored[name] = numpy_type(TYPE_NAMES.get(stored[name]))
        elif kind in _KEPT_UNLESS_EMPTY:
            restored.setdefault(name, [])
        elif place := _TENSOR_TYPES.fullmatch(kind):
            restored.setdefault(name, list(types[place[1]][int(place[2]) :]))
    return restored
