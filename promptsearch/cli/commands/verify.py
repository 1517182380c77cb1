from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click

from promptsearch import terminal
from promptsearch.cli import options
from promptsearch.errors import CheckFailed


@click.command("verify")
@options.config
@click.option(
    "--pr", type=click.IntRange(min=1), metavar="N", help="Check this pull request, and report on it."
)
@click.option("--base", metavar="REF", help="The branch that the change is for.")
@click.option("--head", metavar="REF", help="The change.")
@click.option("--post-status", is_flag=True, help="Post the statuses on --head, as a merge queue needs.")
@options.as_json
def command(
    config: Path, pr: int | None, base: str | None, head: str | None, post_status: bool, as_json: bool
) -> None:
    """Check a candidate against the ledger, with no model call.

    \b
    Examples:
      promptsearch verify --pr 12
      promptsearch verify --base main --head origin/opt/opt-2026-11-18-a
    """
    from promptsearch import verify
    from promptsearch.review.reporting import write_step_summary

    if pr and not (base or head):
        verification = verify.verify_pull(config, pr)
    elif base and head and not pr:
        verification = (verify.verify_commit if post_status else verify.verify_refs)(config, base, head)
    else:
        raise click.UsageError("Give either --pr N, or both --base REF and --head REF.")
    if as_json:
        terminal.say_json({"passed": verification.passed, **asdict(verification)})
    else:
        terminal.say(verification.as_text())
    write_step_summary(verification)
    if not verification.passed:
        raise SystemExit(CheckFailed.exit_code)
