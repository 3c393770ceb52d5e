"""The package's exceptions."""

from __future__ import annotations

import ast
import contextlib
import functools
import sys
from collections.abc import Sequence
from typing import Any

_FIELDS_NOTE = "tflite_parse's fields: "


class _PortableError(ValueError):
    """Keeps its fields when a PyTorch DataLoader hands it from a worker to the main process.

    PyTorch sends only the type and the printed traceback, and then calls the type on that text. So
    in a worker the fields are printed as a last note, and here they are read back.
    """

    _fields: tuple[str, ...]

    def _restore_fields(self, text: str) -> None:
        traceback, found, note = text.rpartition("\n" + _FIELDS_NOTE)
        with contextlib.suppress(SyntaxError, TypeError, ValueError):
            if found:
                values = ast.literal_eval(note.partition("\n")[0])
                for name, value in dict(zip(self._fields, values, strict=True)).items():
                    setattr(self, name, value)
                self.add_note(traceback)

    @functools.cached_property
    def __notes__(self) -> list[str]:  # type: ignore[override]
        loaders = sys.modules.get("torch.utils.data")
        if not (loaders and loaders.get_worker_info()):
            raise AttributeError("__notes__")
        values = [getattr(self, name) for name in self._fields]
        return [_FIELDS_NOTE + ascii([v.item() if hasattr(v, "item") else v for v in values])]


class SpecError(ValueError):
    """A feature spec that describes no valid parse."""


class ParseError(_PortableError):
    """A record that is damaged, does not fit the spec, or is past a limit.

    `record` is its index in the batch, or in the file `path` if it was read from one. `key` is the
    feature at fault and `name` the record's example name. Each is None where it is not known.
    """

    _fields = "args", "detail", "record", "key", "name", "path", "line"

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
        self._restore_fields(detail)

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


class RecordFileError(_PortableError):
    """A file that is cut, corrupt or no TFRecord. `offset` counts bytes after decompression."""

    _fields = "args", "detail", "path", "record", "offset"

    def __init__(self, detail: str, path: str = "", record: int = 0, offset: int = 0) -> None:
        super().__init__(detail, path, record, offset)
        self.detail = detail
        self.path = path
        self.record = record
        self.offset = offset
        self._restore_fields(detail)

    def __str__(self) -> str:
        return f"{printable(self.path)}, record {self.record}, offset {self.offset}: {self.detail}"


class ModelError(ValueError, RuntimeError):
    """A model that cannot be read or run. LiteRT raises both bases, so its handlers catch this."""


class MissingOpsError(ModelError, _PortableError):
    """A model that needs ops which nothing provides; `ops` names them all."""

    _fields = "args", "ops"

    def __init__(self, message: str, ops: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.ops = tuple(ops)
        self._restore_fields(message)


def printable(text: Any) -> str:
    """Text from a file, with anything that a terminal would act on written as an escape."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))
