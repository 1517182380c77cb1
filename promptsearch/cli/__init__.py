"""`promptsearch COMMAND`. A command imports its work only when it runs, which keeps `--help` quick."""

import gc
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from promptsearch import terminal
from promptsearch.cli import comparing, generating, labelling, promoting, setting_up, showing
from promptsearch.errors import InputError, PromptsearchError

OBJECTS_BETWEEN_COLLECTIONS = 20_000
"""At Python's default, the collector keeps going over modules and calls in flight, which are no garbage."""


class _ErrorReportingGroup(click.Group):
    """Turns an expected error into a message and an exit code, with no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PromptsearchError as error:
            terminal.note(f"error: {error}")
            ctx.exit(error.exit_code)
        except BrokenPipeError:
            raise  # As in `promptsearch history | head`, which click ends quietly.
        except OSError as error:
            terminal.note(
                f"error: {error.filename or 'a file'}: {error.strerror or error}. Fix that and run again."
            )
            ctx.exit(InputError.exit_code)


@click.group(
    cls=_ErrorReportingGroup,
    commands=[
        *setting_up.COMMANDS,
        *generating.COMMANDS,
        *comparing.COMMANDS,
        *labelling.COMMANDS,
        *promoting.COMMANDS,
        *showing.COMMANDS,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="promptsearch")
def group() -> None:
    """Improve the prompts you keep in git, and show whether the gain is real.

    \b
    Example:
      promptsearch run && promptsearch open-pr
    """


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    terminal.escape_what_cannot_be_shown()
    group.main(arguments, prog_name="promptsearch")


def job(name: str) -> NoReturn:
    """The entry point of `python -m promptsearch.<job>`."""
    main([name, *sys.argv[1:]])
