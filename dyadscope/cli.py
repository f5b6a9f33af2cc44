"""The `dyadscope` command."""

import io
import sys
from typing import Annotated

import typer

from dyadscope.commands import (
    analyze,
    attention,
    computer,
    export,
    sessions,
    train,
    validate,
    voices,
)
from streamer.errors import DyadscopeError

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,  # they print local variables, which may hold a client's words
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    sessions.serve,
    sessions.demo,
    sessions.live,
    sessions.replay,
    analyze.analyze,
    export.export,
    attention.attention,
    validate.validate,
    computer.devices,
    computer.models,
    computer.doctor,
):
    # Left to itself, the list of commands cuts each summary off at the end of the line.
    app.command(short_help=(command.__doc__ or "").partition("\n")[0])(command)
app.add_typer(train.train, name="train")
app.add_typer(voices.app, name="voices")


@app.callback(invoke_without_command=True)
def default(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """See how voices adapt to each other in a conversation. With no command, runs `serve`."""
    if version:
        from importlib import metadata

        print(f"dyadscope {metadata.version('dyadscope')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        sessions.serve()


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Sent to a file, Windows' output is in a code page that lacks most names and signs.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except DyadscopeError as error:
        sys.exit(f"dyadscope: {error}")
    except OSError as error:
        if not error.filename:
            raise
        sys.exit(f"dyadscope: Cannot use {error.filename}: {error.strerror}.")
