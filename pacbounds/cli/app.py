"""The `pacbounds` program: registers the commands, and maps exceptions to a message and an exit status."""

import gc
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from pacbounds.cli import commands
from pacbounds.cli.latex_options import add_latex_options
from pacbounds.cli.output import ExitCode, OutputStream, sanitize_terminal_text
from pacbounds.errors import PacboundsError, UndecidedError


def _print_version(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    if version:
        print("pacbounds", import_module("importlib.metadata").version("pacbounds"))
        raise typer.Exit


def build_app() -> typer.Typer:
    """Build the application from the `COMMANDS` table of each module in `commands`."""
    app = typer.Typer(
        help="Certified learning-theory bounds. Exit status: 0 answered or proved; "
        "1 refuted, undefined or a failed check; 2 bad input; 3 unknown; 4 proved from a user's cited lemma.",
        add_completion=False,
        rich_markup_mode=None,
    )
    app.callback(invoke_without_command=True)(_print_version)
    for module in pkgutil.iter_modules(commands.__path__):
        for name, command in import_module(f"{commands.__name__}.{module.name}").COMMANDS.items():
            # A formula may start with a minus sign, which must not be parsed as an option.
            takes_formula = getattr(command, "takes_formula", False)
            app.command(name, context_settings={"ignore_unknown_options": takes_formula})(
                add_latex_options(command)
            )
    return app


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    command = typer.main.get_command(build_app())
    try:
        return int(command.main(list(arguments) or ["--help"], "pacbounds", standalone_mode=False) or 0)
    except typer.TyperException as error:
        return _report_error(error.format_message(), ExitCode.BAD_INPUT)
    except UndecidedError as error:
        return _report_error(str(error), ExitCode.UNKNOWN)
    except (PacboundsError, OSError) as error:
        return _report_error(str(error), ExitCode.BAD_INPUT)


def _report_error(message: str, exit_code: ExitCode) -> int:
    print(f"pacbounds: {sanitize_terminal_text(' '.join(message.split()))}", file=sys.stderr)
    return exit_code


def main() -> None:
    """Run the process's command line, and exit with its status."""
    # Importing sympy allocates many long-lived objects, so garbage collection would only slow the start.
    gc.set_threshold(200_000)
    sys.stdout, sys.stderr = OutputStream(sys.stdout), OutputStream(sys.stderr)
    sys.exit(run(sys.argv[1:]))
