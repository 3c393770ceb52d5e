"""The arguments and options that commands share."""

from __future__ import annotations

import math
import os
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tflite_parse.runtime.resolver import OpResolver

PATH = click.Path(path_type=Path)
COUNT = click.IntRange(min=1)


def finite(_context: click.Context, _option: click.Parameter, value: float) -> float:
    if not 0 <= value < math.inf:
        raise click.BadParameter("it must be a finite number that is not negative")
    return value


def _import_resolver(
    _context: click.Context, _option: click.Parameter, name: str | None
) -> OpResolver:
    if name is None:
        return OpResolver()
    sys.path.append(os.getcwd())
    try:
        resolver = pkgutil.resolve_name(name)
    except (AttributeError, ImportError, ValueError) as error:
        raise click.BadParameter(str(error)) from None
    if not isinstance(resolver, OpResolver):
        raise click.BadParameter(f"{name!r} is not an OpResolver")
    return resolver


records_argument = click.argument("records", nargs=-1, required=True)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
limit_option = click.option("--limit", type=COUNT, help="Read only this many records.")
resolver_option = click.option(
    "--resolver",
    metavar="MODULE:NAME",
    callback=_import_resolver,
    help="An OpResolver with more ops.",
)


def batch_size_option(default: int) -> Callable[[Any], Any]:
    return click.option("--batch-size", type=COUNT, default=default, show_default=True)


def model_options(command: Any) -> Any:
    """These reach a command as the arguments of Model."""
    signature = click.option("--signature", help="Needed if several exist and none is the default.")
    threads = click.option("--threads", "num_threads", type=COUNT, help="For the interpreter.")
    return click.argument("model", type=PATH)(signature(threads(resolver_option(command))))
