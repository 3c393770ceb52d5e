"""Which of a model's custom ops cannot run here."""

from __future__ import annotations

from collections.abc import Iterable

from tflite_parse.errors import MissingOpsError, ModelError, printable
from tflite_parse.graph.elements import Node
from tflite_parse.graph.model_file import ModelFile
from tflite_parse.runtime.litert import Interpreter
from tflite_parse.runtime.resolver import OpResolver


def _runtime_ops(file: ModelFile, resolver: OpResolver) -> list[str]:
    """Those of the model's custom ops that the installed runtime has kernels of its own for."""
    try:
        interpreter = Interpreter(file, resolver.load_delegate())
    except (ImportError, ModelError):
        return []
    return interpreter.delegate.runtime_ops()


def find_missing_ops(
    file: ModelFile, nodes: Iterable[Node], resolver: OpResolver
) -> dict[str, str | None]:
    """By name, each with the reason if the op is here but cannot serve one of these nodes."""
    missing: dict[str, str | None] = {}
    for node in nodes:
        if node.custom_name is None:
            continue
        if node.custom_name not in resolver:
            missing[node.custom_name] = None
        elif reason := resolver.lacks(node):
            missing[node.custom_name] = reason
    # Asking loads the model, and no runtime has Flex ops among its own.
    is_in_doubt = any(name not in resolver and not name.startswith("Flex") for name in missing)
    supplied = _runtime_ops(file, resolver) if is_in_doubt else []
    return {name: missing[name] for name in sorted(missing) if name not in supplied}


def check_ops(file: ModelFile, nodes: Iterable[Node], resolver: OpResolver) -> None:
    missing = find_missing_ops(file, nodes, resolver)
    problems = list(dict.fromkeys(filter(None, missing.values())))
    if absent := [name for name, reason in missing.items() if reason is None]:
        listed, advice = printable(", ".join(absent)), resolver.advice(absent)
        problems.insert(0, f"it needs ops that are missing: {listed}; {advice}")
    if missing:
        raise MissingOpsError(f"{file.label}: {'; '.join(problems)}", list(missing))
