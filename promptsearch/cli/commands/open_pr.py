from __future__ import annotations

from pathlib import Path

import click

from promptsearch import terminal
from promptsearch.cli import manifests, options


@click.command("open-pr")
@options.config
@manifests.option
@click.option("--branch-only", is_flag=True, help="Push the branch and open no pull request.")
def command(config: Path, manifest: Path, branch_only: bool) -> None:
    """Push a run's candidate and open its pull request.

    Reads GITHUB_TOKEN, and GITHUB_API_URL and GITHUB_REPOSITORY when origin is not on github.com. Your
    checkout is left as it is, and the command is safe to repeat.

    \b
    Example:
      promptsearch open-pr --manifest out/manifest.json
    """
    from promptsearch.open_pr import open_pr

    def propose(path: Path) -> None:
        if proposal := open_pr(config, path, branch_only=branch_only):
            # The search workflow looks for the URL on a line of its own.
            terminal.say(f"{proposal.title}\n{proposal.url or proposal.branch}")

    click.get_current_context().exit(manifests.for_each(config, manifest, propose))
