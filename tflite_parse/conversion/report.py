"""What a conversion gave, as JSON values and as lines for people."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tflite_parse.conversion.folder import Folder
from tflite_parse.conversion.pipeline import Conversion, Converter, Options, Proof
from tflite_parse.errors import ModelError
from tflite_parse.runtime.resolver import OpResolver

_MOST_NAMES = 12  # on a line


def _describe_proof(proof: Proof) -> dict[str, Any]:
    reference = proof.reference
    dtypes = {name: output.dtype for name, output in reference.batches[0].outputs.items()}
    floats = [output for output in proof.outputs if dtypes[output.name].kind in "fc"]
    others = [output for output in proof.outputs if output not in floats]
    return {
        "key": reference.signature.key,
        "features": {f.spec.name: f.spec.dtype for f in reference.signature.features},
        "outputs": list(dtypes),
        "records": len(reference.records),
        "made_up": reference.is_made_up,
        "largest_error": max((output.largest_error for output in floats), default=0.0),
        "changed": {o.name: [o.failures, o.values] for o in others if o.failures},
    }


def describe(conversion: Conversion) -> dict[str, Any]:
    file, resolver = conversion.file, conversion.options.resolver
    custom = [node for graph in file.subgraphs for node in graph.nodes if node.custom_name]
    return {
        "signatures": list(map(_describe_proof, conversion.proofs)),
        "left_out": conversion.left_out,
        "bytes": len(file.content),
        "quantize": conversion.options.quantize,
        "float_bytes": conversion.float_size,
        "optimized": conversion.options.optimize,
        "fused": [fusion.key for fusion in conversion.fusions if fusion.stopped_at is None],
        "python_ops": sorted({node.op for node in custom if not resolver.runs_in_c(node)}),
    }


def _listed(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + f" and {rest} more" * (rest > 0)


def _proof_text(signature: dict[str, Any], is_quantized: bool) -> str:
    records = f"{signature['records']} {'made-up ' * signature['made_up']}records"
    verdict = "compared with" if is_quantized else "matches"
    parts = [f"{signature['key']} {verdict} TensorFlow on {records}"]
    parts.append(f"the largest error is {signature['largest_error']:.3g}")
    parts += (f"{n} of {of} values of {k} differ" for k, (n, of) in signature["changed"].items())
    return "; ".join(parts)


def _fusion_text(features: list[str], fused: list[str], is_optimized: bool) -> str:
    if not is_optimized:
        return "nothing, as asked"
    rest = sorted(set(features) - set(fused))
    text = f"{len(features) - len(rest)} of {len(features)} features"
    return f"{text}, but not {_listed(rest)}" if fused and rest else text


def _rows(described: dict[str, Any]) -> Iterator[tuple[str, str]]:
    main, quantize = described["signatures"][0], described["quantize"]
    yield "Features", _listed(list(main["features"])) or "not known"
    yield "Outputs", _listed(main["outputs"])
    for signature in described["signatures"]:
        yield "Proof", _proof_text(signature, bool(quantize))
    for key, reason in described["left_out"].items():
        yield "Left out", f"{key}: {reason}"
    yield "Fused", _fusion_text(list(main["features"]), described["fused"], described["optimized"])
    saving = f" as {quantize}, from {described['float_bytes']:,}" if quantize else ""
    yield "Size", f"{described['bytes']:,} bytes{saving}"
    python_ops = _listed(described["python_ops"])
    yield "Device", f"needs Python, for {python_ops}" if python_ops else "runs with no Python"


def lines(described: dict[str, Any]) -> Iterator[str]:
    return (f"{title:10}{text}" for title, text in _rows(described))


def describe_saved_model(path: Path, resolver: OpResolver) -> dict[str, Any]:
    """Whether it converts and runs, found by doing both in memory.

    Raises ModelError only for a folder that holds no readable SavedModel.
    """
    Folder(path)
    try:
        conversion = Converter(path, Options(resolver=resolver)).run(None)
    except ModelError as error:
        return {"ok": False, "problem": str(error)}
    return {"ok": True, **describe(conversion)}


def saved_model_lines(described: dict[str, Any]) -> Iterator[str]:
    if described["ok"]:
        yield "This SavedModel will convert and run."
        yield from lines(described)
    else:
        yield "This SavedModel will not convert and run as it is."
        yield from described["problem"].splitlines()
