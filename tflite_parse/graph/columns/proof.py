"""Giving up on a node whose meaning cannot be shown."""

from __future__ import annotations


class Unproven(Exception):
    """A rule does not apply. The node then stays in the graph as it is."""


def require(condition: object) -> None:
    if not condition:
        raise Unproven
