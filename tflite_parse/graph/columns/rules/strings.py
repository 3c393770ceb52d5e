"""Ops on strings."""

from __future__ import annotations

from typing import Any

from tflite_parse._native.text import c_takes_replacement
from tflite_parse._values import encode_text
from tflite_parse.graph.columns.proof import require
from tflite_parse.graph.columns.rules.elementwise import map_values
from tflite_parse.graph.columns.rules.sparse import sparse_of
from tflite_parse.graph.columns.site import Site, rule
from tflite_parse.graph.columns.streams import (
    step,
)
from tflite_parse.graph.columns.tensors import (
    Form,
    Known,
    Padded,
    Splits,
    Values,
)


def _map_strings(
    at: Site, strings: Values | Padded, op: str, *arguments: Any, **fields: Any
) -> Values | Padded:
    require(strings.stream.dtype == "string")
    return map_values(at, lambda stream: step(op, (stream,), arguments, **fields), strings)


@rule("StringToHashBucketFast", "StringToHashBucketStrong")
def hash_bucket(at: Site, strings: Values | Padded) -> Values | Padded:
    buckets, is_strong = at.option("num_buckets"), at.op.endswith("Strong")
    key = at.option("key") if is_strong else []
    require(type(buckets) is int and buckets > 0 and list(map(type, key)) == [int] * 2 * is_strong)
    op = "strong_hash" if is_strong else "hash"
    return _map_strings(at, strings, op, buckets, *key, dtype="int64", bounds=(0, buckets - 1))


@rule("AsString")
def decimal(at: Site, values: Values) -> Values:
    require(
        at.input_dtype in ("int32", "int64")
        and at.option("width", -1) == at.option("precision", -1) == -1
    )
    require(not any(at.option(name) for name in ("scientific", "shortest", "fill")))
    return values._replace(
        stream=step("decimal", (values.stream,), dtype="string", makes_text=True)
    )


@rule("StringLower")
def lower(at: Site, strings: Values | Padded) -> Values | Padded:
    require(not at.option("encoding"))
    return _map_strings(at, strings, "lower", makes_text=True)


@rule("StringStrip")
def strip(at: Site, strings: Values | Padded) -> Values | Padded:
    return _map_strings(at, strings, "strip")


@rule("StaticRegexReplace")
def replace(at: Site, strings: Values | Padded) -> Values | Padded:
    pattern, rewrite = encode_text(at.option("pattern")), encode_text(at.option("rewrite"))
    require(c_takes_replacement(pattern, rewrite))
    is_global = int(bool(at.option("replace_global", True)))
    return _map_strings(at, strings, "replace", pattern, rewrite, is_global, makes_text=True)


@rule("StringSplitV2")
def split(at: Site, strings: Values, separator: Known) -> list[Form]:
    most, delimiter = at.option("maxsplit", -1), separator.array.item()
    require(strings.dense.dtype == "string" and not strings.inner)
    require(type(most) is int and type(delimiter) is bytes)
    return sparse_of(step("split", (strings.stream,), (delimiter, most), has_own_rows=True))


@rule("StringJoin")
def join(at: Site, *parts: Values | Known) -> Values | Padded:
    require(len({part.shape for part in parts} - {()}) == 1)
    separator = encode_text(at.option("separator", ""))
    return map_values(
        at, lambda *streams: step("join", streams, (separator,), makes_text=True), *parts
    )


@rule("StringNGrams")
def ngrams(at: Site, tokens: Values, splits: Splits) -> list[Form]:
    """With padding, a record's n-grams depend on whether any other record has a token."""
    require(tokens.in_order.rows is splits.rows and not tokens.inner and at.dtype == "string")
    require(at.option("pad_width") == 0 and at.option("preserve_short_sequences") is False)
    attributes = {
        "separator": encode_text(at.option("separator")),
        "ngram_widths": tuple(at.option("ngram_widths")),
        "pad_width": 0,
    }
    arguments = (frozenset(attributes.items()),)
    stream = step("ngrams", (tokens.stream,), arguments, has_own_rows=True, makes_text=True)
    return [Values.of(stream), Splits(stream.rows)]
