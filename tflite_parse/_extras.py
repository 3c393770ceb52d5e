"""Imports of optional dependencies."""

from __future__ import annotations

import importlib
from typing import Any


def import_extra(module: str, extra: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        message = f"{purpose} needs {module}, from the extra '{extra}': tflite-parse[{extra}]"
        raise ImportError(message, name=module) from error
