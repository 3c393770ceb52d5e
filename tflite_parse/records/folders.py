"""Finding local files, each of them once whatever symbolic links lead to it."""

from __future__ import annotations

import collections
import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import PurePath


def _walk(top: str, hidden: tuple[str, ...]) -> Iterator[str]:
    """`top` and the folders below it. Links come last, so that a folder goes by its own name."""
    pending, seen = collections.deque([top]), set()
    while pending:
        folder = pending.popleft()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        yield folder
        with os.scandir(folder or os.curdir) as entries:
            inner = [e for e in entries if not e.name.startswith(hidden) and os.path.isdir(e)]
        for entry in sorted(inner, key=lambda entry: entry.name):
            add = pending.append if entry.is_symlink() else pending.appendleft
            add(os.path.join(folder, entry.name))


def _matches(pattern: str, hidden: tuple[str, ...]) -> Iterator[str]:
    """As glob.glob, whose `**` would go round a loop of links."""
    parts = PurePath(pattern).parts
    if "**" not in parts:
        yield from glob.glob(pattern)
        return
    at = parts.index("**")
    for top in glob.glob(os.path.join(*parts[:at], "")) if at else [""]:
        for folder in _walk(top, hidden):
            rest = parts[at + 1 :] or ("*",)
            yield from _matches(os.path.join(glob.escape(folder), *rest), hidden)


def _each_once(paths: Iterable[str]) -> list[str]:
    """Two links to a file that is not itself listed both count, as in a content-addressed cache."""
    by_place: dict[str, str] = {}
    real_folders: dict[str, str] = {}
    for path in sorted(paths):
        folder, name = os.path.split(path)
        if folder not in real_folders:
            real_folders[folder] = os.path.realpath(folder)
        by_place.setdefault(os.path.join(real_folders[folder], name), path)
    return [
        path
        for path in by_place.values()
        if not (
            os.path.islink(path) and os.path.exists(path) and os.path.realpath(path) in by_place
        )
    ]


def find_files(pattern: str, hidden: tuple[str, ...] = (".",)) -> list[str]:
    """The files that match, sorted. `**` enters no folder whose name starts with `hidden`."""
    return _each_once(path for path in _matches(pattern, hidden) if not os.path.isdir(path))
