"""Which files a user means, and which of their records belong to one shard."""

from __future__ import annotations

import errno
import glob
import operator
import os
import re
from collections.abc import Iterable
from typing import IO, Any, NamedTuple, TypeAlias

Source: TypeAlias = str | os.PathLike[str] | IO[bytes]
Sources: TypeAlias = Source | Iterable[Source]
Shard: TypeAlias = tuple[int, int]

_SHARD_SET = re.compile(r"(?P<name>.*)@(?P<count>[1-9][0-9]{0,8})(?P<suffix>\.[^/@]*)?", re.DOTALL)


class Share(NamedTuple):
    """Every `step`-th record of a file, from the `first`."""

    file: str | IO[bytes]
    first: int = 0
    step: int = 1

    @property
    def label(self) -> str:
        names = (self.file, getattr(self.file, "name", None), getattr(self.file, "path", None))
        return next((name for name in names if isinstance(name, str)), "the stream")


def _not_found(path: str) -> FileNotFoundError:
    return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)


def _expand(pattern: str) -> list[str]:
    if os.path.exists(pattern):
        return [pattern]
    if shards := _SHARD_SET.fullmatch(pattern):
        count, paths = int(shards["count"]), []
        for index in range(count):
            paths.append(f"{shards['name']}-{index:05}-of-{count:05}{shards['suffix'] or ''}")
            if not os.path.exists(paths[-1]):
                raise _not_found(paths[-1])
        return paths
    paths = sorted(path for path in glob.glob(pattern, recursive=True) if not os.path.isdir(path))
    if not paths:
        raise _not_found(pattern)
    return paths


def list_files(sources: Sources) -> list[str | IO[bytes]]:
    """Expands globs, in sorted order, and `name@N` shard sets. A file's own name comes first."""
    is_one = isinstance(sources, str | bytes | os.PathLike) or hasattr(sources, "read")
    each: Any = [sources] if is_one else sources
    files: list[str | IO[bytes]] = []
    for source in each:
        files += [source] if hasattr(source, "read") else _expand(os.fsdecode(source))
    return files


def list_shares(sources: Sources, shard: Shard | None) -> list[Share]:
    """Shards take whole files if there are enough, and otherwise take turns within a file."""
    index, count = (0, 1) if shard is None else map(operator.index, shard)
    if not 0 <= index < count:
        raise ValueError(f"shard must be (index, count) with 0 <= index < count, not {shard}")
    files = list_files(sources)
    if len(files) >= count or not files:
        return [Share(file) for file in files[index::count]]
    turn, file = divmod(index, len(files))
    return [Share(files[file], turn, len(range(file, count, len(files))))]
