"""Keeps an untrusted graph from the host's files, network and Python while TensorFlow runs it."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable

from tflite_parse.conversion._tensorflow import kernels, op_registry, tf
from tflite_parse.conversion.graphs import GraphDef, NodeDef, all_nodes, node_lists

# The input that names the file. Each is rewritten so that it can name only the model's own.
_FILE_READERS = {
    "InitializeTableFromTextFile": 1,
    "InitializeTableFromTextFileV2": 1,
    "ReadFile": 0,
    "RestoreV2": 0,
    "TFRecordDataset": 0,
    "TFRecordDatasetV2": 0,
    "TextLineDataset": 0,
}
# Ops with side effects are refused, but for these, whose effects stay within the session.
_CONTAINED = re.compile(
    r"""(Stateful)?PartitionedCall | If | While | Case | Assert | CheckNumerics(V2)? | Empty
    | Variable(V2)? | VarHandleOp | VarIsInitializedOp | VariableShape | ReadVariableOp
    | Assign(Add|Sub)?VariableOp | DisableCopyOnRead | Resource(Gather|Scatter)\w*
    | (Mutable(Dense)?)?HashTable(OfTensors)?(V2)?
    | LookupTable\w+ | InitializeTable(V2|FromDataset)?
    | TensorArray\w+ | Stack(Push|Pop|Close)?V2 | Random\w+ | TruncatedNormal | Multinomial
    | RngReadAndSkip | Timestamp
    | (Batch|Filter|FlatMap|Map|Options|ParallelMap|Range|Rewrite|Skip|Take|TensorSlice|Zip)
      Dataset(V2)?""",
    re.VERBOSE,
)
# These reach outside, though TensorFlow does not mark them all as having side effects.
_REACHING = re.compile(
    r"_.*|.*(Dataset|Debug|PyFunc|Xla).*|GenerateVocabRemapping|ImmutableConst|MatchingFiles"
)
_INLINE_DESCRIPTORS = (b"local://", b"bytes://")
_ELSEWHERE = b"/(a file that is not among the SavedModel's assets)"


def _exists(op: str) -> bool:
    """TensorFlow still declares some ops whose kernels it has dropped."""
    return bool(op_registry.get(op) and kernels.get_registered_kernels_for_op(op).kernel)


def _is_allowed(node: NodeDef) -> bool:
    if node.op in _FILE_READERS or _CONTAINED.fullmatch(node.op):
        return True
    if (source := node.attr.get("descriptor_source")) and source.s:
        return bool(source.s.startswith(_INLINE_DESCRIPTORS))
    return not (op_registry.get(node.op).is_stateful or _REACHING.fullmatch(node.op))


def silence_prints(graph: GraphDef) -> None:
    """They change no output, and PrintV2 can write to any file."""
    for node in all_nodes(graph):
        if node.op in ("Print", "PrintV2"):
            passes_value = node.op == "Print"
            inputs = [*node.input[:passes_value], *(i for i in node.input if i.startswith("^"))]
            attrs = {"T": node.attr["T"]} if passes_value else {}
            op = "Identity" if passes_value else "NoOp"
            node.CopyFrom(tf.compat.v1.NodeDef(name=node.name, op=op, input=inputs, attr=attrs))


def find_problem(graph: GraphDef) -> str | None:
    """Why the graph cannot be run here, with a next step."""
    functions = {function.signature.name for function in graph.library.function}
    if shadowed := sorted(name for name in functions if op_registry.get(name)):
        return f"it has functions that pose as the ops {shadowed}"
    nodes = [node for node in all_nodes(graph) if node.op not in functions]
    if unknown := sorted(itertools.filterfalse(_exists, {node.op for node in nodes})):
        return (
            f"it needs ops that TensorFlow {tf.__version__} does not have: {unknown}. Export it "
            "without them, or import the library that has them, then call tflite_parse.convert"
        )
    if refused := sorted({node.op for node in nodes if not _is_allowed(node)}):
        return (
            f"it has ops that could reach outside the model, so it was not run: {refused}. "
            "Export it without them"
        )
    return None


def confine_reading(graph: GraphDef, paths: Iterable[str]) -> None:
    """Turns any other file name into one that does not exist, however the graph computes it."""
    allowed = "|".join(map(re.escape, paths)).encode()
    rewrites = [(rb"^(?:(%b)|\C*)$" % allowed, rb"\1"), (b"^$", _ELSEWHERE)]
    for index, nodes in enumerate(node_lists(graph)):
        output = ":output:0" if index else ""  # a function names its nodes' outputs
        for reader in [node for node in nodes if node.op in _FILE_READERS]:
            position = _FILE_READERS[reader.op]
            for step, (pattern, rewrite) in enumerate(rewrites):
                guard = nodes.add(name=f"{reader.name}/confined_{step}", op="StaticRegexReplace")
                guard.input.extend(reader.input[position : position + 1])
                guard.attr["pattern"].s, guard.attr["rewrite"].s = pattern, rewrite
                guard.attr["replace_global"].b = False
                reader.input[position : position + 1] = [guard.name + output]
