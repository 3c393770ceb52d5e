"""The nodes between the records and dense tensors become one node.

A feature that an unproven node needs in a sparse or ragged form keeps its own nodes.
"""

from __future__ import annotations

from typing import NamedTuple

from tflite_parse.graph.columns.analysis import STREAM_TYPES, Analysis, Feature
from tflite_parse.graph.columns.program import MOST_STEPS, Program
from tflite_parse.graph.columns.sizes import BATCH
from tflite_parse.graph.columns.streams import Stream
from tflite_parse.graph.columns.tensors import Values
from tflite_parse.graph.elements import CUSTOM_CODE, FUSED_OP, Node
from tflite_parse.graph.model_builder import make_parsing_node, output_tensors


class Cut(NamedTuple):
    """Where the fused node ends."""

    kept: list[int]  # nodes, in order, without the parsing node
    outputs: dict[int, Stream]  # by tensor
    unfused: list[Feature]


def _fusable(analysis: Analysis, index: int) -> Stream | None:
    form = analysis.forms.get(index)
    if not isinstance(form, Values) or analysis.graph.tensors[index].dtype not in STREAM_TYPES:
        return None
    stream = form.stream
    return stream if form.first == BATCH and stream.is_local and not stream.has_new_text else None


def find_cut(analysis: Analysis) -> Cut:
    """Works back from the outputs, and stops at the first tensors that the fused op can give."""
    graph, cut = analysis.graph, Cut([], {}, [])
    needed = set(graph.outputs)

    def take(tensors: tuple[int, ...]) -> bool:
        streams = {index: _fusable(analysis, index) for index in tensors if index in needed}
        if all(streams.values()):
            cut.outputs.update(streams)  # type: ignore[arg-type]
        return all(streams.values())

    for index, node in reversed(list(enumerate(graph.nodes))):
        site = analysis.sites.get(index)
        if index == analysis.parser:
            cut.unfused.extend(
                f for f in analysis.features if not (f.stream and take(f.parsed.outputs))
            )
            needed.update(node.inputs if cut.unfused else node.inputs[:1])
        elif not (site and all(check.is_local for check in site.checks) and take(node.outputs)):
            cut.kept.append(index)
            needed.update(node.inputs)
    cut.kept.reverse()
    return cut


def _leftover_parser(analysis: Analysis, features: list[Feature]) -> Node:
    graph, parser = analysis.graph, analysis.graph.nodes[analysis.parser]
    for (spec, outputs), _ in features:  # a plain node finds its shapes in its outputs
        for index, tensor in zip(outputs, output_tensors(spec), strict=True):
            graph.tensors[index] = tensor._replace(name=graph.tensors[index].name)
    parsed = [feature.parsed for feature in features]
    return make_parsing_node(graph, parser.inputs[0], parsed, "Sequence" in parser.op)


def fuse_features(analysis: Analysis, cut: Cut) -> bool:
    """Returns whether that was worth doing."""
    graph, parser = analysis.graph, analysis.graph.nodes[analysis.parser]
    kept = set(cut.kept)
    removed = [site for index, site in analysis.sites.items() if index not in kept]
    # Every feature is still parsed, and every check made, so that every error is still one.
    parsed = [
        f.stream for f in analysis.features if f.stream and not any(f is g for g in cut.unfused)
    ]
    outputs = dict(sorted(cut.outputs.items()))
    checks = [check for site in removed for check in site.checks]
    program = Program([*parsed, *checks, *outputs.values()])
    if not removed or not outputs or len(program.steps) > MOST_STEPS:
        return False

    needs_records = any(site.needs_records for site in removed)
    options = program.options(list(outputs.values()), "Sequence" in parser.op, needs_records)
    inputs = (parser.inputs[0], *map(graph.add, program.constants))
    new = [Node(CUSTOM_CODE, FUSED_OP, inputs, tuple(outputs), memoryview(options))]
    if cut.unfused:
        new.append(_leftover_parser(analysis, cut.unfused))
    before = [graph.nodes[index] for index in cut.kept if index < analysis.parser]
    graph.nodes = before + new + [graph.nodes[index] for index in cut.kept[len(before) :]]
    return True
