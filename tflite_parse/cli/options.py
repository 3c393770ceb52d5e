"""The arguments and options that commands share."""

from __future__ import annotations

import copy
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


def _remember(context: click.Context, option: click.Parameter, value: Any) -> None:
    """For an eager option that only changes what another one gives."""
    context.meta[str(option.name)] = value


def _import_resolver(name: str) -> OpResolver:
    sys.path.append(os.getcwd())
    try:
        resolver = pkgutil.resolve_name(name)
    except (AttributeError, ImportError, ValueError) as error:
        raise click.BadParameter(str(error)) from None
    if not isinstance(resolver, OpResolver):
        raise click.BadParameter(f"{name!r} is not an OpResolver")
    return copy.copy(resolver)


def _make_resolver(
    context: click.Context, _option: click.Parameter, name: str | None
) -> OpResolver:
    resolver = OpResolver() if name is None else _import_resolver(name)
    if context.meta["tensorflow_fallback"]:
        resolver.add_tensorflow_fallback()
    return resolver


records_argument = click.argument("records", nargs=-1, required=True)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
limit_option = click.option("--limit", type=COUNT, help="Read only this many records.")


def resolver_option(command: Any) -> Any:
    fallback = click.option(
        "--tensorflow-fallback",
        is_flag=True,
        is_eager=True,
        expose_value=False,
        callback=_remember,
        help="Run ops that nothing else supplies with TensorFlow's own kernels.",
    )
    resolver = click.option(
        "--resolver",
        metavar="MODULE:NAME",
        callback=_make_resolver,
        help="An OpResolver with more ops.",
    )
    return resolver(fallback(command))


def batch_size_option(default: int) -> Callable[[Any], Any]:
    return click.option("--batch-size", type=COUNT, default=default, show_default=True)


def model_options(command: Any) -> Any:
    """These reach a command as the arguments of Model."""
    signature = click.option("--signature", help="Needed if several exist and none is the default.")
    threads = click.option("--threads", "num_threads", type=COUNT, help="For the interpreter.")
    return click.argument("model", type=PATH)(signature(threads(resolver_option(command))))
