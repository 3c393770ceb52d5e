"""Which files a user means, and which of their records belong to one shard."""

from __future__ import annotations

import contextlib
import errno
import glob
import operator
import os
import re
import stat
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple, TypeAlias

from tflite_parse.records import remote
from tflite_parse.records.folders import find_files

PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | IO[bytes] | Iterable[PathLike | IO[bytes]]
# A local path, a URL, or a file that the caller opened.
File: TypeAlias = str | IO[bytes]
Shard: TypeAlias = tuple[int, int]

INDEX_SUFFIXES = (".idx", ".index", ".tfindex")

_SHARD_SET = re.compile(
    r"(?P<name>.*)@(?P<count>[1-9][0-9]{0,8})(?P<suffix>\.[^/\\@]*)?", re.DOTALL
)
_HIDDEN = (".", "_")
_COMPANION_SUFFIXES = (".crc", *INDEX_SUFFIXES)
_NOTE_SUFFIXES = (".json", ".txt", ".md", ".pbtxt", ".yaml", ".yml")
_NOTE_NAMES = ("readme", "license")


def shard_count(pattern: str) -> int | None:
    """The N of `name@N`."""
    shards = _SHARD_SET.fullmatch(pattern)
    return int(shards["count"]) if shards else None


def shard_names(pattern: str) -> Iterator[str]:
    if shards := _SHARD_SET.fullmatch(pattern):
        for index in range(count := int(shards["count"])):
            yield f"{shards['name']}-{index:05}-of-{count:05}{shards['suffix'] or ''}"


def is_sidecar(path: str) -> bool:
    """Whether a path within a folder is of a kind that tools leave beside records."""
    parts = re.split(r"[/\\]", path.lower())
    return (
        any(part.startswith(_HIDDEN) for part in parts)
        or parts[-1].endswith(_COMPANION_SUFFIXES + _NOTE_SUFFIXES)
        or parts[-1] in _NOTE_NAMES
    )


def _kind(path: str) -> str | None:
    if not remote.is_url(path):
        return "directory" if os.path.isdir(path) else "file" if os.path.exists(path) else None
    if not remote.is_web(path):
        return remote.kind(path)
    # A web server cannot tell, and is asked nothing until its file is read.
    is_pattern = "*" in path.partition("?")[0] or shard_count(path)
    return None if is_pattern else "directory" if path.endswith("/") else "file"


def _list_folder(folder: str) -> list[str]:
    if remote.is_url(folder):
        found = sorted(remote.list_folder(folder))
        inner = [path.removeprefix(folder.rstrip("/")) for path in found]
    else:
        found = find_files(os.path.join(glob.escape(folder), "**"), _HIDDEN)
        inner = list(map(os.path.basename, found))
    if paths := [path for path, name in zip(found, inner, strict=True) if not is_sidecar(name)]:
        return paths
    skipped = (
        f"; files such as {os.path.basename(found[-1])} are read only by name" if found else ""
    )
    raise FileNotFoundError(errno.ENOENT, f"the folder holds no record files{skipped}", folder)


def _list_shards(pattern: str) -> list[str]:
    if remote.is_web(pattern):
        return list(shard_names(pattern))
    exists = remote.list_beside(pattern).__contains__ if remote.is_url(pattern) else os.path.exists
    if missing := next((path for path in shard_names(pattern) if not exists(path)), None):
        raise remote.not_found(missing)
    return list(shard_names(pattern))


def _list_matches(pattern: str) -> list[str]:
    paths = sorted(remote.glob(pattern)) if remote.is_url(pattern) else find_files(pattern)
    if pattern.endswith("*"):  # so that indexing `train*` does not change what it means
        paths = [path for path in paths if not path.endswith(_COMPANION_SUFFIXES)]
    if not paths:
        raise remote.not_found(pattern)
    return paths


def _expand(pattern: str) -> list[str]:
    if kind := _kind(pattern):
        return _list_folder(pattern) if kind == "directory" else [pattern]
    return _list_shards(pattern) if shard_count(pattern) else _list_matches(pattern)


def list_files(paths: Paths) -> list[File]:
    """Expands folders, globs and `name@N` shard sets. A file's own name comes first."""
    is_one = isinstance(paths, str | bytes | os.PathLike) or hasattr(paths, "read")
    each: Any = [paths] if is_one else paths
    if isinstance(each, set | frozenset):  # whose order differs from one process to the next
        each = sorted(each, key=lambda path: label(path) if hasattr(path, "read") else str(path))
    files: list[File] = []
    for path in each:
        files += [path] if hasattr(path, "read") else _expand(remote.to_local(os.fsdecode(path)))
    return files


def label(file: File) -> str:
    names = (file, getattr(file, "name", None), getattr(file, "path", None))
    name = next((name for name in names if isinstance(name, str)), "the stream")
    return "standard input" if name == "<stdin>" else name


def identity(file: Any) -> object:
    """What all names of a regular file or a URL share; None for anything else."""
    if isinstance(file, str) and remote.is_url(file):
        file = remote.to_local(file.rpartition("::")[2])  # the store under any caches or archives
        if remote.is_url(file):
            return remote.identity(file)
    try:
        status = os.stat(file)
    except OSError:
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    # Some file systems on Windows number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(str(file))


def open_file(file: File) -> contextlib.AbstractContextManager[IO[bytes]]:
    """A file that the caller opened is read from where it stands, and is left open."""
    if not isinstance(file, str):
        return contextlib.nullcontext(file)
    return remote.open_to_read(file) if remote.is_url(file) else open(file, "rb", 0)


class Share(NamedTuple):
    """Every `step`-th record of a file, from the `first`."""

    file: File
    first: int = 0
    step: int = 1


def list_shares(paths: Paths, shard: Shard | None) -> list[Share]:
    """Shards take whole files if there are enough, and otherwise take turns within a file."""
    index, count = (0, 1) if shard is None else map(operator.index, shard)
    if not 0 <= index < count:
        raise ValueError(f"shard must be (index, count) with 0 <= index < count, not {shard}")
    files = list_files(paths)
    if len(files) >= count or not files:
        return [Share(file) for file in files[index::count]]
    turn, file = divmod(index, len(files))
    return [Share(files[file], turn, len(range(file, count, len(files))))]
