"""The top-level command, which imports only the subcommand that is asked for."""

from __future__ import annotations

import importlib
import pkgutil

import click

from tflite_parse.cli import commands, console


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"{commands.__name__}.{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="tflite-parse")
@click.option("--verbose", is_flag=True, help="Show the runtime's own log.")
def cli(verbose: bool) -> None:
    """Look at tf.Example records, and run, check and time .tflite models on them.

    RECORDS are TFRecord files (plain, gzip or zlib), globs, name@N shard sets, JSON Lines files,
    or - for standard input. The exit code is 1 if a check fails, and 2 for bad input.
    """
    if not verbose:
        console.silence_native_logs()
