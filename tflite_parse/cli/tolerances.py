"""The options that say how far outputs may differ."""

from __future__ import annotations

from typing import Any

import click

from tflite_parse.cli.options import finite
from tflite_parse.harness.checking import RELATIVE_TOLERANCE


def _finite_if_given(
    context: click.Context, option: click.Parameter, value: float | None
) -> float | None:
    return None if value is None else finite(context, option, value)


def tolerance_options(command: Any) -> Any:
    relative = click.option(
        "--rtol",
        default=RELATIVE_TOLERANCE,
        show_default=True,
        callback=finite,
        help="Relative tolerance.",
    )
    absolute = click.option(
        "--atol",
        type=float,
        callback=_finite_if_given,
        help="Absolute tolerance.  [default: 1e-5 of each output's size]",
    )
    return relative(absolute(command))
