"""The top-level command, which imports only the subcommand that is asked for."""

from __future__ import annotations

import importlib
import pkgutil
from typing import Any

import click

from tflite_parse._native import cpu_variant
from tflite_parse.cli import commands, console
from tflite_parse.cli.exits import reporting_errors


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"{commands.__name__}.{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        with reporting_errors(ctx.params["verbose"]):
            return super().invoke(ctx)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="tflite-parse")
@click.option(
    "--verbose", is_flag=True, help="Show the runtime's own log, and a crash's traceback."
)
def cli(verbose: bool) -> None:
    """Look at tf.Example records, and run, check and time .tflite models on them.

    RECORDS are TFRecord, JSON Lines or Parquet files, given as paths, URLs, folders, globs, name@N
    shard sets, or - for standard input. The exit code is 1 if outputs differ, 2 for bad input, and
    70 for an internal error.
    """
    cpu_variant()  # refuses an unknown TFLITE_PARSE_CPU, which not every command would notice
    if not verbose:
        console.silence_native_logs()
