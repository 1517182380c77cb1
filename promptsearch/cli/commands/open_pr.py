from __future__ import annotations

from pathlib import Path

import click

from promptsearch import terminal
from promptsearch.cli import options
from promptsearch.errors import PromptsearchError


@click.command()
@options.config
@click.option(
    "--manifest",
    type=click.Path(path_type=Path),
    default="out/manifest.json",
    show_default=True,
    help="The run's manifest. After a run of several targets, each target's is used.",
)
@click.option("--branch-only", is_flag=True, help="Push the branch and open no pull request.")
def command(config: Path, manifest: Path, branch_only: bool) -> None:
    """Push a run's candidate and open its pull request.

    Reads GITHUB_TOKEN, and GITHUB_API_URL and GITHUB_REPOSITORY when origin is not on github.com. Your
    checkout is left as it is, and the command is safe to repeat.

    \b
    Example:
      promptsearch open-pr --manifest out/manifest.json
    """
    from promptsearch.config.project import open_project
    from promptsearch.open_pr import open_pr
    from promptsearch.review.winner import find_manifests

    exit_code = 0
    for path in find_manifests(open_project(config), manifest):
        try:
            if proposal := open_pr(config, path, branch_only=branch_only):
                terminal.say(f"{proposal.title}\n{proposal.url or proposal.branch}")
        except PromptsearchError as error:
            # One target's failure must not cost the others their pull requests.
            terminal.note(f"error: {error}")
            exit_code = max(exit_code, error.exit_code)
    click.get_current_context().exit(exit_code)
