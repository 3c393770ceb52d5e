"""From a SavedModel to a .tflite that has been proved to answer as it does."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from tflite_parse._native.frames import copy_records
from tflite_parse.conversion import quantization
from tflite_parse.conversion.converter import run_converter
from tflite_parse.conversion.folder import Folder
from tflite_parse.conversion.reference import Reference, make_reference
from tflite_parse.conversion.saved_model import SavedModel, Signature
from tflite_parse.conversion.signatures import choose
from tflite_parse.errors import ModelError, ParseError, printable
from tflite_parse.graph import optimizer
from tflite_parse.graph.model_file import ModelFile
from tflite_parse.harness import checking
from tflite_parse.harness.checking import OutputReport
from tflite_parse.harness.golden import GoldenBatch
from tflite_parse.records.json_examples import record_to_json
from tflite_parse.records.json_values import dump_line
from tflite_parse.records.reader import read_records
from tflite_parse.runtime.model import Model
from tflite_parse.runtime.resolver import OpResolver

QUANTIZATIONS = ("dynamic", "float16", "int8")
MOST_RECORDS = 10_000  # that are read, by default
_WORST_SHOWN = 3


@dataclasses.dataclass(frozen=True)
class Options:
    signatures: Sequence[str] = ()
    quantize: str | None = None
    optimize: bool = True
    resolver: OpResolver = dataclasses.field(default_factory=OpResolver)
    rtol: float = checking.RELATIVE_TOLERANCE
    atol: float | None = None
    progress: Callable[[str], object] = lambda _step: None

    def check(self, has_records: bool) -> None:
        if self.quantize not in (None, *QUANTIZATIONS):
            raise ValueError(f"quantize must be one of {QUANTIZATIONS}, not {self.quantize!r}")
        if self.quantize == "int8" and not has_records:
            raise ValueError("int8 is calibrated on real records: give some with --records")


class Proof(NamedTuple):
    """How one signature of a converted model compares with TensorFlow."""

    reference: Reference
    model: Model
    outputs: list[OutputReport]

    def difference_lines(self) -> list[str]:
        records = [record for batch in self.reference.batches for record in batch.records]
        lines = [f"Signature {self.reference.signature.key!r} differs from TensorFlow:"]
        lines += checking.report_lines(len(records), self.outputs)
        failed = next(output for output in self.outputs if not output.passed)
        if self.reference.is_made_up:
            number = failed.worst[0].records[0] if failed.worst else failed.problem_record or 0
            with contextlib.suppress(ParseError):  # an ExampleListWithContext has no JSON form
                shown = dump_line(record_to_json(records[number]))
                lines.append(f"Made-up record {number} is {shown:.1000}")
        if not self.reference.is_repeatable():
            lines.append(
                "TensorFlow's own answers change from run to run, so the model is random or keeps "
                "state. Export it for inference, with training=False."
            )
        return list(map(printable, lines))


class OutputsDifferError(ModelError):
    """A converted model that does not answer as the SavedModel does."""


class Conversion(NamedTuple):
    options: Options
    proofs: list[Proof]  # the main signature's comes first
    left_out: dict[str, str]  # why, by signature
    float_size: int  # before quantization
    fusions: list[optimizer.FeatureFusion]  # of the main signature

    @property
    def file(self) -> ModelFile:
        return self.proofs[0].model.file

    def golden_batches(self) -> Iterable[GoldenBatch]:
        """TensorFlow's answers; but a quantized model is held to its own."""
        reference, model, _ = self.proofs[0]
        if not self.options.quantize:
            return reference.batches
        return (GoldenBatch(records, model(records)) for records, _ in reference.batches)


def _is_rounded(output: OutputReport) -> bool:
    """Whether it has its type and shape, and no number has become NaN or infinite."""
    is_lost = (isinstance(d.expected, float) and isinstance(d.found, str) for d in output.worst)
    return not output.problem and not any(is_lost)  # a Difference has JSON's "NaN" for NaN


def _find_fusions(content: bytes, key: str) -> list[optimizer.FeatureFusion]:
    file = ModelFile(content)
    subgraph = file.signature(key).subgraph
    return [fusion for fusion in optimizer.fusion_report(file) if fusion.subgraph == subgraph]


class Converter:
    """Loads a SavedModel, to convert it once.

    Of the signatures that were not named, any but the main one may be left out if it cannot work.
    """

    def __init__(self, path: str | os.PathLike[str], options: Options) -> None:
        self._options = options
        options.progress("Loading the SavedModel")
        folder = Folder(path)
        self._keys, self._left_out = choose(folder, options.signatures)
        self._required = self._keys if options.signatures else self._keys[:1]
        self._model = SavedModel(folder, self._keys)
        self._is_cautious = False

    @property
    def main(self) -> Signature:
        return self._model.signatures[self._keys[0]]

    def _leave_out(self, key: str, error: ValueError) -> None:
        if key in self._required:
            raise error
        self._left_out[key] = str(error).replace(f"{self._model.folder.label}: ", "")

    def _reference(self, signature: Signature, records: Sequence[bytes] | None) -> Reference:
        try:
            return make_reference(signature, records)
        except ParseError:  # another signature may need more features, such as the label
            if signature is self.main or self._options.quantize == "int8":
                raise
            return make_reference(signature, None)

    def _references(self, records: Sequence[bytes] | None) -> dict[str, Reference]:
        references = {}
        for key, signature in self._model.signatures.items():
            try:
                references[key] = self._reference(signature, records)
            except (ModelError, ParseError) as error:
                self._leave_out(key, error)
        return references

    def _open(self, content: bytes, keys: Iterable[str]) -> list[Model]:
        """To run as they are stored, as a device will run them."""
        file = ModelFile(content, self._model.folder.label)
        return [Model(file, key, resolver=self._options.resolver, optimize=False) for key in keys]

    def _convert(self, keys: list[str]) -> tuple[bytes, list[str]]:
        """Also returns the signatures that it has."""
        try:
            content = run_converter(self._model, keys, self._is_cautious)
        except ModelError as error:
            for key in keys[1:] or keys:  # the main one may convert alone
                self._leave_out(key, error)
            return self._convert(self._required)
        usable = [key for key in keys if self._loads(content, key)]
        return (content, keys) if usable == keys else self._convert(usable)

    def _loads(self, content: bytes, key: str) -> bool:
        try:
            self._open(content, [key])
        except ModelError as error:
            self._leave_out(key, error)
            return False
        return True

    def _quantize(self, content: bytes, references: list[Reference]) -> bytes:
        if self._options.quantize == "float16":
            return quantization.to_float16(content)
        if self._options.quantize == "int8":
            records = {each.signature: each.records for each in references}
            return quantization.to_int8(content, records, self._options.resolver)
        keys = [each.signature.key for each in references]
        return run_converter(self._model, keys, self._is_cautious, dynamic_range=True)

    def _finish(self, content: bytes, references: list[Reference], is_exact: bool) -> list[Proof]:
        """Optimizes and proves. Unless it `is_exact`, values may be off by any amount."""
        if self._options.optimize:
            self._options.progress("Optimizing")
            content = optimizer.optimize(content)
        self._options.progress("Comparing with TensorFlow")
        models = self._open(content, (each.signature.key for each in references))
        proofs = []
        for reference, model in zip(references, models, strict=True):
            batches = reference.batches
            tolerances = checking.find_tolerances(batches, self._options.rtol, self._options.atol)
            _, outputs = checking.check(model, batches, tolerances, _WORST_SHOWN)
            proofs.append(Proof(reference, model, outputs))
            if not all(output.passed if is_exact else _is_rounded(output) for output in outputs):
                raise OutputsDifferError("\n".join(proofs[-1].difference_lines()))
        return proofs

    def _convert_and_prove(self, references: dict[str, Reference]) -> tuple[bytes, list[Proof]]:
        content, keys = self._convert(list(references))
        return content, self._finish(content, [references[key] for key in keys], is_exact=True)

    def run(self, records: Sequence[bytes] | None) -> Conversion:
        """With no records, it makes some up."""
        options = self._options
        if records is not None and not records:
            raise ValueError("there are no records, so a conversion could not be proved")
        options.progress(f"Running TensorFlow on {len(records) if records else 'made-up'} records")
        found = self._references(records)
        options.progress("Converting")
        try:
            content, proofs = self._convert_and_prove(found)
        except OutputsDifferError:
            options.progress("The answers differ; converting again, with fewer shortcuts")
            self._is_cautious = True
            content, proofs = self._convert_and_prove(found)
        references = [proof.reference for proof in proofs]
        float_size = len(proofs[0].model.file.content)
        if options.quantize:
            options.progress(f"Quantizing to {options.quantize}")
            content = self._quantize(content, references)
            proofs = self._finish(content, references, is_exact=False)
        fusions = _find_fusions(content, self.main.key) if options.optimize else []
        return Conversion(options, proofs, self._left_out, float_size, fusions)


def _take_records(records: Any) -> list[bytes]:
    """From records, or from whatever names TFRecord files."""
    is_one = isinstance(records, str | bytes | os.PathLike)
    items = list(itertools.islice([records] if is_one else records, MOST_RECORDS))
    if items and all(isinstance(item, str | os.PathLike) for item in items):
        return list(itertools.islice(read_records(items), MOST_RECORDS))
    return copy_records(items)


def convert(
    saved_model: str | os.PathLike[str],
    *,
    signatures: str | Sequence[str] | None = None,
    records: Any = None,
    quantize: str | None = None,
    optimize: bool = True,
    resolver: OpResolver | None = None,
) -> bytes:
    """Returns a .tflite that has given the SavedModel's answers, or raises ModelError.

    `signatures` defaults to those that take records. `records` are serialized records or TFRecord
    paths, of which the first 10,000 are used; without them, some are made up. `quantize` is
    "dynamic", "float16" or "int8", which needs `records`. It needs the extra `convert`.
    """
    named = [signatures] if isinstance(signatures, str) else list(signatures or ())
    options = Options(named, quantize, optimize, resolver or OpResolver())
    options.check(has_records=records is not None)
    given = None if records is None else _take_records(records)
    return bytes(Converter(saved_model, options).run(given).file.content)
