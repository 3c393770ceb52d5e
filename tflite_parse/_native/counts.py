"""The survey's counts of one key, which Python holds as bytes."""

from __future__ import annotations

from typing import Any

_KINDS = ("float32", "int64", "string")


def read_counts(counts: bytearray) -> dict[str, Any]:
    """The fields of a tp_KeyCounts."""
    _, records, kindless, *by_kind, fewest, most, values = memoryview(counts).cast("q")
    present = [i for i in range(len(_KINDS)) if by_kind[i]]
    return {
        "records": records,
        "kindless": kindless,
        "kinds": {_KINDS[i]: by_kind[i] for i in present},
        "first_records": {_KINDS[i]: by_kind[len(_KINDS) + i] for i in present},
        "fewest": fewest,
        "most": most,
        "values": values,
    }
