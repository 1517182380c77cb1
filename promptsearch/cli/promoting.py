"""The commands that take a candidate through review and make it live. None calls a model."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import click

from promptsearch import terminal
from promptsearch.cli.options import (
    config_option,
    json_option,
    manifest_option,
)
from promptsearch.errors import CheckFailed, PromptsearchError


@click.command("open-pr")
@config_option
@manifest_option
@click.option("--branch-only", is_flag=True, help="Push the branch and open no pull request.")
def open_pr_command(config: Path, manifest: Path, branch_only: bool) -> None:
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

    click.get_current_context().exit(_for_each_manifest(config, manifest, propose))


@click.command("apply")
@config_option
@manifest_option
@click.option("--unproven", is_flag=True, help="Also write a winner that the run did not propose.")
def apply_command(config: Path, manifest: Path, unproven: bool) -> None:
    """Write a run's winner into the working tree.

    It writes the files that `open-pr` would commit, for teams that review elsewhere. It commits nothing
    and leaves the deploy pointer alone.

    \b
    Example:
      promptsearch run && promptsearch apply
    """
    from promptsearch.review.apply import apply

    def write(path: Path) -> None:
        terminal.say(apply(config, path, unproven=unproven))

    click.get_current_context().exit(_for_each_manifest(config, manifest, write))


@click.command("verify")
@config_option
@click.option(
    "--pr", type=click.IntRange(min=1), metavar="N", help="Check this pull request, and report on it."
)
@click.option("--base", metavar="REF", help="The branch that the change is for.")
@click.option("--head", metavar="REF", help="The change.")
@click.option("--post-status", is_flag=True, help="Post the statuses on --head, as a merge queue needs.")
@json_option
def verify_command(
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
        check = verify.verify_commit if post_status else verify.verify_refs
        verification = check(config, base, head)
    else:
        raise click.UsageError("Give either --pr N, or both --base REF and --head REF.")
    if as_json:
        terminal.say_json({"passed": verification.passed, **asdict(verification)})
    else:
        terminal.say(verification.as_text())
    write_step_summary(verification)
    if not verification.passed:
        raise SystemExit(CheckFailed.exit_code)


@click.command("comment")
@click.argument("summary", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--pr", type=click.IntRange(min=1), required=True, metavar="N", help="The pull request.")
@click.option("--commit", metavar="SHA", help="The commit that was scored, to be named in the comment.")
def comment_command(summary: Path, pr: int, commit: str | None) -> None:
    """Keep the gate's one comment on a pull request up to date.

    SUMMARY is the file that `eval --summary` wrote. It needs GITHUB_TOKEN, and no model key.

    \b
    Example:
      promptsearch comment --pr 12 eval.md
    """
    from promptsearch.review.gate_comment import post_gate_comment

    terminal.say(post_gate_comment(pr, summary, commit))


@click.command("promote")
@config_option
@click.argument("target")
@click.argument("revision")
def promote_command(config: Path, target: str, revision: str) -> None:
    """Make a revision live, or roll back to an earlier one.

    Moves the target's deploy pointer in the working tree; commit it to deploy. A candidate that has gone
    stale is refused. REVISION is a file's name, or just its number.

    \b
    Example:
      promptsearch promote triage v14
    """
    from promptsearch.review.promote import promote

    terminal.say(promote(config, target, revision))


@click.command("close-stale")
@config_option
@click.option("--dry-run", is_flag=True, help="Say what would be closed, and change nothing.")
def close_stale_command(config: Path, dry_run: bool) -> None:
    """Close the candidates that are stale, or old and not approved.

    Each gets a comment that says why. No other pull request is touched, and a branch that holds people's
    commits is kept.

    \b
    Example:
      promptsearch close-stale --dry-run
    """
    from promptsearch.close_stale import close_stale

    close_stale(config, dry_run=dry_run)


def _for_each_manifest(config: Path, manifest: Path, act: Callable[[Path], None]) -> int:
    """Acts on each target's manifest, even after one fails, and returns the worst exit code."""
    from promptsearch.config.project import open_project
    from promptsearch.review.winner import find_manifests

    exit_code = 0
    for path in find_manifests(open_project(config), manifest):
        try:
            act(path)
        except PromptsearchError as error:
            terminal.note(f"error: {error}")
            exit_code = max(exit_code, error.exit_code)
    return exit_code


COMMANDS = (
    open_pr_command,
    apply_command,
    verify_command,
    comment_command,
    promote_command,
    close_stale_command,
)
