"""Choosing the signatures of a SavedModel that take records."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tflite_parse._native.nodes import is_parsing_op
from tflite_parse.conversion import confinement
from tflite_parse.conversion._tensorflow import shorten, tf
from tflite_parse.conversion.folder import Folder
from tflite_parse.conversion.graphs import GraphDef, all_nodes, prune
from tflite_parse.graph.model_file import DEFAULT_SIGNATURE

_EXPORT_ADVICE = (
    "Export a tf.function that takes records, calls tf.io.parse_example and returns tensors"
)


class Choice(NamedTuple):
    keys: list[str]  # the first is the main one
    left_out: dict[str, str]  # the reason, by key


def signature_graph(folder: Folder, keys: Sequence[str], also: Sequence[str] = ()) -> GraphDef:
    """What these signatures, and the nodes in `also`, need."""
    signatures = [folder.signatures[key] for key in keys]
    ends = [info.name for s in signatures for info in (*s.inputs.values(), *s.outputs.values())]
    graph = prune(folder.meta_graph.graph_def, [*ends, *also])
    confinement.silence_prints(graph)
    return prune(graph, [*ends, *also])


def _find_misfit(folder: Folder, key: str, must_parse: bool) -> str | None:
    """Why a signature is not one that takes records and returns tensors."""
    signature = folder.signatures[key]
    if [info.dtype for info in signature.inputs.values()] != [tf.string.as_datatype_enum]:
        return f"it takes {shorten(str(sorted(signature.inputs)))}, not just records"
    infos = (*signature.inputs.values(), *signature.outputs.values())
    if not signature.outputs or not all(info.name for info in infos):
        return "it must return plain tensors, as a .tflite does, not sparse or ragged ones"
    if must_parse and not any(
        is_parsing_op(n.op) for n in all_nodes(signature_graph(folder, [key]))
    ):
        return "it parses no records"
    return None


def _require(folder: Folder, key: str) -> None:
    if key not in folder.signatures:
        raise folder.error(f"there is no signature {key!r}; it has {list(folder.signatures)}")
    if misfit := _find_misfit(folder, key, must_parse=False):
        raise folder.error(f"signature {key!r}: {misfit}. {_EXPORT_ADVICE}")
    if problem := confinement.find_problem(signature_graph(folder, [key])):
        raise folder.error(f"signature {key!r}: {problem}")


def choose(folder: Folder, named: Sequence[str]) -> Choice:
    """Those named, or else all that take records, or else the default if it takes strings."""
    if named:
        for key in named:
            _require(folder, key)
        return Choice(list(dict.fromkeys(named)), {})
    if not folder.signatures:
        raise folder.error(f"it has no signatures. {_EXPORT_ADVICE}")
    keys = sorted(folder.signatures, key=lambda key: key != DEFAULT_SIGNATURE)
    misfits = {key: _find_misfit(folder, key, must_parse=True) for key in keys}
    main = next((key for key in keys if not misfits[key]), keys[0])
    _require(folder, main)
    problems = {
        key: misfits[key] or confinement.find_problem(signature_graph(folder, [key]))
        for key in keys
        if key != main
    }
    others = [key for key, problem in problems.items() if not problem]
    return Choice([main, *others], {key: problem for key, problem in problems.items() if problem})
