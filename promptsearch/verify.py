"""The verify job: checks a candidate with no model call, no API key and none of the repository's code."""

from dataclasses import replace
from pathlib import Path

from promptsearch import terminal
from promptsearch.errors import InputError, PromptsearchError
from promptsearch.files import project_of
from promptsearch.forge import Forge, PullRequest
from promptsearch.git import Repo
from promptsearch.review import reporting
from promptsearch.review.candidate import PullChange
from promptsearch.review.checks.check import CheckResult
from promptsearch.review.owner import under_its_own_config
from promptsearch.review.verification import Verification, verify_change


def verify_refs(config: Path, base: str, head: str) -> Verification:
    repo = Repo.containing(config)
    change = PullChange.between(repo, project_of(config)[1], repo.obtain(base), repo.obtain(head))
    return verify_change(under_its_own_config(change))


def verify_commit(config: Path, base: str, head: str) -> Verification:
    """As `verify_refs`, and posts the statuses on `head`: what a merge queue waits for."""
    repo = Repo.containing(config)
    forge, head = Forge.from_environment(repo), repo.obtain(head)
    with reporting.error_status_on_failure(forge, head):
        verification = verify_refs(config, base, head)
    return _reported(forge, verification)


def verify_pull(config: Path, number: int) -> Verification:
    repo = Repo.containing(config)
    forge = Forge.from_environment(repo)
    pull = forge.pull(number)
    if pull.merged:
        raise InputError(f"{pull.url} is merged, so there is no change left to check.")
    with reporting.error_status_on_failure(forge, pull.head_sha):
        verification = verify_refs(config, _fetched(repo, pull.base_branch), _head(repo, pull))
    return _reported(forge, verification, pull)


def _head(repo: Repo, pull: PullRequest) -> str:
    # A forge moves the pull request's own ref a moment after the push to its branch.
    branch = repo.fetch(pull.head_branch) if pull.same_repository and pull.state == "open" else None
    return branch or _fetched(repo, pull.ref)


def _fetched(repo: Repo, ref: str) -> str:
    if (sha := repo.fetch(ref)) is None:
        raise InputError(f"origin has no `{ref}`. Check that origin is the pull request's repository.")
    return sha


def _reported(forge: Forge, verification: Verification, pull: PullRequest | None = None) -> Verification:
    try:
        reporting.post_statuses(forge, verification)
        if verification.untraceable and pull and pull.state == "open":
            reporting.close_as_untraceable(forge, pull, verification)
            terminal.note(f"Closed {pull.url}: it claims a score that is not in the ledger.")
    except PromptsearchError as error:
        # A failed check stays the outcome, and the workflow of a fork is never allowed to write.
        if verification.passed and (pull is None or pull.same_repository):
            terminal.note(verification.as_text())
            raise
        terminal.note(f"warning: the result could not be posted. {error}")
        if not verification.annotated:
            # With no pending status to hold the pull request back, the exit code must.
            unwritten = CheckResult("annotation", "failed", verification.annotation_summary)
            return replace(verification, results=(*verification.results, unwritten))
    return verification


if __name__ == "__main__":
    from promptsearch.cli import job

    job("verify")
