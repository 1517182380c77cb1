"""Checks a candidate with no model call, no API key and none of the repository's code."""

from __future__ import annotations

from pathlib import Path

from promptsearch.errors import InputError
from promptsearch.files import project_of
from promptsearch.forge import Forge, PullRequest, StatusState
from promptsearch.git import Repo
from promptsearch.review.change import Change
from promptsearch.review.results import Verification
from promptsearch.review.verification import verify_change


def verify_refs(config: Path, base: str, head: str) -> Verification:
    return verify_change(Change.between(Repo.containing(config), project_of(config)[1], base, head))


def verify_pull(config: Path, number: int) -> Verification:
    repo = Repo.containing(config)
    forge = Forge.from_environment(repo)
    pull = forge.pull(number)
    if (base := repo.fetch(pull.base_branch)) is None:
        raise InputError(f"origin has no branch `{pull.base_branch}`. Check that origin is this forge.")
    verification = verify_refs(config, base, _head(repo, pull))
    state: StatusState = "success" if verification.passed else "failure"
    forge.set_status(verification.head, "promptsearch/verify", state, verification.summary)
    return verification


def _head(repo: Repo, pull: PullRequest) -> str:
    head = repo.fetch(pull.ref)
    # A forge updates the pull request's ref a moment after the push.
    if head != pull.head_sha and pull.same_repository:
        head = repo.fetch(pull.head_branch) or head
    if head is None:
        raise InputError(f"origin has no {pull.ref}. Check that origin is the pull request's repository.")
    return head


if __name__ == "__main__":
    from promptsearch.cli import job

    job("verify")
