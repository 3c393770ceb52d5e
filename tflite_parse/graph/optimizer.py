"""Runs the passes over a model; docs/optimizing.md says what they do."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Container
from typing import NamedTuple

from tflite_parse.graph.columns.analysis import Analysis, Feature
from tflite_parse.graph.columns.proof import Unproven
from tflite_parse.graph.columns.tensors import Known, Vocabulary
from tflite_parse.graph.draft import Draft
from tflite_parse.graph.model_file import ModelFile, ModelSource
from tflite_parse.graph.passes.fit_compiled_model import fit_compiled_model
from tflite_parse.graph.passes.fold_shapes import fold_shapes
from tflite_parse.graph.passes.fuse_features import Cut, find_cut, fuse_features
from tflite_parse.graph.passes.remove_unused_tables import remove_unused_tables
from tflite_parse.graph.vocabularies import constant_tables, handles
from tflite_parse.graph.writer import (
    Borrowed,
    can_write,
    generated_classes,
    write_borrowing,
    write_model,
)

# These name nodes or tensors by numbers that a rewrite changes.
_STALE_METADATA = ("model_control_dependencies", "OfflineMemoryAllocation", "debug_metadata")


class FeatureFusion(NamedTuple):
    subgraph: int
    key: str
    # None if it is fused. Else a node and its op, or None and a reason.
    stopped_at: tuple[int | None, str] | None


class Optimized(NamedTuple):
    file: ModelFile
    borrowed: list[Borrowed]
    report: list[FeatureFusion]


def _what_stopped(analysis: Analysis, cut: Cut, feature: Feature) -> tuple[int | None, str]:
    reached = set(feature.parsed.outputs)
    for index in cut.kept:
        node = analysis.graph.nodes[index]
        if not reached.isdisjoint(node.inputs):
            if index not in analysis.sites:
                return index, node.op
            reached.update(node.outputs)
    if any(feature is each for each in cut.unfused):
        return None, "an output of the model needs it in a form that is not dense"
    return None, "nothing that follows it can be fused"


def _analyse(draft: Draft, replaced: Container[str]) -> list[tuple[int, Analysis]]:
    tables = {name: Vocabulary(*map(Known, each)) for name, each in constant_tables(draft).items()}
    analyses = []
    for index in sorted({signature.subgraph for signature in draft.signatures}):
        named = handles(draft.graphs[index])
        known = {handle: tables[name] for handle, name in named.items() if name in tables}
        try:
            analyses.append((index, Analysis(draft.graphs[index], known, replaced)))
        except Unproven:
            continue
    return analyses


def _drop_stale_metadata(draft: Draft) -> None:
    draft.metadata = [entry for entry in draft.metadata if entry[0] not in _STALE_METADATA]


def _fuse(draft: Draft, replaced: Container[str]) -> tuple[bool, list[FeatureFusion]]:
    """Returns whether anything was fused, and the report."""
    has_fused, report = False, []
    for index, analysis in _analyse(draft, replaced):
        fold_shapes(analysis)
        cut = find_cut(analysis)
        stops = [_what_stopped(analysis, cut, feature) for feature in analysis.features]
        is_fused = fuse_features(analysis, cut)
        unfused = {feature.parsed.outputs for feature in cut.unfused}
        report += [
            FeatureFusion(index, spec.name, None if is_fused and outputs not in unfused else stop)
            for ((spec, outputs), _), stop in zip(analysis.features, stops, strict=True)
        ]
        has_fused |= is_fused
    if has_fused:
        remove_unused_tables(draft)
        _drop_stale_metadata(draft)
    return has_fused, report


def fusion_report(file: ModelFile, replaced: Container[str] = ()) -> list[FeatureFusion]:
    """It is empty if no signature parses a batch of any size, by constant keys and defaults."""
    return _fuse(Draft.of(file), replaced)[1]


def optimize_to_run(file: ModelFile, replaced: Container[str] = ()) -> Optimized | None:
    """For this process, whose resolver has its own kernels for the ops in `replaced`."""
    draft = Draft.of(file)
    if not can_write(draft):
        return None
    has_fused, report = _fuse(draft, replaced)
    if not has_fused:
        return None
    with file.reading():
        content, borrowed = write_borrowing(draft)
    return Optimized(ModelFile(content, file.label), borrowed, report)


def _with_associated_files(content: bytes, original: bytes) -> bytes:
    """LiteRT's metadata tools keep labels and the like in a zip archive after the model."""
    if not zipfile.is_zipfile(io.BytesIO(original)):
        return content
    result = io.BytesIO(content)
    with zipfile.ZipFile(io.BytesIO(original)) as source, zipfile.ZipFile(result, "a") as archive:
        for member in source.infolist():
            archive.writestr(member, source.read(member))
    return result.getvalue()


def optimize(model: ModelSource | ModelFile) -> bytes:
    """A model that gives the same answers, with its feature columns fused into one op.

    `model` is a path or the file's bytes. What cannot be proven the same is left as it is.
    """
    file = model if isinstance(model, ModelFile) else ModelFile(model)
    draft = Draft.of(file)
    generated_classes()  # whose absence is an ImportError here
    if not can_write(draft):
        raise file.error("it has external weights, or ops that this ai-edge-litert does not know")
    has_fused, _ = _fuse(draft, ())
    if not fit_compiled_model(draft) and not has_fused:
        return file.content
    _drop_stale_metadata(draft)
    with file.reading():
        return _with_associated_files(write_model(draft), file.content)
