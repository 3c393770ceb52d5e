"""The package's exceptions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any


class SpecError(ValueError):
    """A feature spec that describes no valid parse."""


class ParseError(ValueError):
    """A record that is damaged, does not fit the spec, or is past a limit.

    `record` is its index in the batch, or in the file `path` if it was read from one. `key` is the
    feature at fault and `name` the record's example name. Each is None where it is not known.
    """

    def __init__(
        self,
        detail: str,
        record: int | None = None,
        key: str | None = None,
        name: str | bytes | None = None,
        path: str | None = None,
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.record = record
        self.key = key
        self.name = name
        self.path = path
        self.line: int | None = None  # if the record was typed as text

    def __str__(self) -> str:
        places = []
        if self.path is not None:
            places.append(printable(self.path))
        if self.line is not None:
            places.append(f"line {self.line}")
        elif self.record is not None:
            places.append(f"record {self.record}" + (f" ({self.name!r})" if self.name else ""))
        if self.key is not None:
            places.append(f"feature {self.key!r}")
        return f"{', '.join(places)}: {self.detail}" if places else self.detail


class RecordFileError(ValueError):
    """A file that is cut, corrupt or no TFRecord. `offset` counts bytes after decompression."""

    def __init__(self, detail: str, path: str, record: int, offset: int) -> None:
        super().__init__(detail, path, record, offset)
        self.detail = detail
        self.path = path
        self.record = record
        self.offset = offset

    def __str__(self) -> str:
        return f"{printable(self.path)}, record {self.record}, offset {self.offset}: {self.detail}"


class ModelError(ValueError, RuntimeError):
    """A model that cannot be read or run. LiteRT raises both bases, so its handlers catch this."""


class MissingOpsError(ModelError):
    """A model that needs ops which nothing provides; `ops` names them all."""

    def __init__(self, message: str, ops: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.ops = tuple(ops)


def printable(text: Any) -> str:
    """Text from a file, with anything that a terminal would act on written as an escape."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))
