"""The --on option, which runs a command's model on another device."""

from __future__ import annotations

import math
from typing import Any

import click
from click.core import ParameterSource

from tflite_parse.graph.model_file import ModelFile, ModelSource
from tflite_parse.runtime.model import Model

_HOST_OPTIONS = ("resolver", "tensorflow_fallback")


def device_options(command: Any) -> Any:
    """These reach a command as the arguments of open_model."""
    on = click.option(
        "--on",
        metavar="COMMAND",
        help="Run the model through this command, which starts tflite-parse-runner on a device: "
        "'ssh pi tflite-parse-runner ./libLiteRt.so'.",
    )
    timeout = click.option(
        "--timeout",
        type=click.FloatRange(0, math.inf, min_open=True),
        default=60,
        show_default=True,
        help="With --on: the seconds for which the runner may be silent.",
    )
    return on(timeout(command))


def open_model(
    model: ModelSource | ModelFile, on: str | None, timeout: float, **options: Any
) -> Model:
    if on is None:
        return Model(model, **options)
    from tflite_parse.harness.remote import Device, RemoteModel

    context = click.get_current_context()
    if any(context.get_parameter_source(n) is ParameterSource.COMMANDLINE for n in _HOST_OPTIONS):
        raise click.UsageError("--resolver and --tensorflow-fallback need Python, so not --on")
    if not on.strip():
        raise click.BadParameter("it is empty", param_hint="--on")
    return RemoteModel(model, Device(on, timeout), **options)
