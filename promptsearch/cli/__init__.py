"""`promptsearch COMMAND`. Each command is a module here that imports its work only when it runs."""

from __future__ import annotations

import importlib
import pkgutil
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from promptsearch import terminal
from promptsearch.cli import commands
from promptsearch.errors import InputError, PromptsearchError


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(
            f"{commands.__name__}.{cmd_name.replace('-', '_')}"
        ).command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PromptsearchError as error:
            terminal.note(f"error: {error}")
            ctx.exit(error.exit_code)
        except BrokenPipeError:
            raise
        except OSError as error:
            terminal.note(
                f"error: {error.filename or 'a file'}: {error.strerror or error}. Fix that and run again."
            )
            ctx.exit(InputError.exit_code)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="promptsearch")
def group() -> None:
    """Improve the prompts you keep in git, and show whether the gain is real.

    \b
    Example:
      promptsearch run && promptsearch open-pr
    """


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    group.main(arguments, prog_name="promptsearch")


def job(name: str) -> NoReturn:
    """The entry point of `python -m promptsearch.<job>`."""
    main([name, *sys.argv[1:]])
