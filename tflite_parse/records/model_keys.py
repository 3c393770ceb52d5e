"""Which of an input's keys a model reads, and which it was probably meant to."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Mapping

from tflite_parse.errors import ParseError

# What lies between words, unless it keeps two numbers apart.
_SEPARATORS = re.compile(r"(?<![\d\s_-])[\s_-]+|[\s_-]+(?![\d\s_-])|^[\s_-]+")


def _spelling(key: str) -> str:
    return re.sub(r"[\s-]", "_", _SEPARATORS.sub("", key.casefold()))


class ModelKeys:
    """`keys` gives the dtype of each. With None, every key is read."""

    def __init__(self, keys: Mapping[str, str] | None) -> None:
        self._keys = keys
        self._by_spelling = {_spelling(key): key for key in self._keys or ()}
        self._meant: dict[str, str | None] = {}  # for each key that is not read
        self.start_file()

    def start_file(self) -> None:
        self._has_read, self._unread_in_file = False, set[str]()

    @property
    def unread(self) -> list[str]:
        return sorted(self._meant)

    def dtype(self, key: str) -> str | None:
        return None if self._keys is None else self._keys[key]

    def reads(self, key: str, others: Container[str]) -> bool:
        """Raises ParseError for a near miss, unless the model's spelling is among the `others`."""
        if self._keys is None or key in self._keys:
            self._has_read = True
            return True
        meant = self._meant[key] if key in self._meant else self._by_spelling.get(_spelling(key))
        if meant and meant not in others:
            raise ParseError(f"the model spells this key {meant!r}", key=key)
        self._meant[key] = meant
        self._unread_in_file.add(key)
        return False

    def none_read(self, given: Iterable[str], path: str | None = None) -> ParseError:
        wanted = sorted(self._keys or ())
        problem = (
            f"the model reads none of the keys {sorted(given)!r:.200}; it reads {wanted!r:.300}"
        )
        return ParseError(problem, path=path)

    def refuse_if_none_read(self, path: str) -> None:
        """Such a file would give the answer for a record of defaults, line after line."""
        if self._unread_in_file and not self._has_read:
            raise self.none_read(self._unread_in_file, path)
