"""Tells the forge what the verifier found."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from promptsearch.errors import PromptsearchError
from promptsearch.forge import Forge, PullRequest, StatusState
from promptsearch.review import markdown
from promptsearch.review.checks.check import CheckResult
from promptsearch.review.life_cycle import Reason
from promptsearch.review.verification import Verification

VERIFY_STATUS = "promptsearch/verify"
ANNOTATION_STATUS = "promptsearch/annotation"


def post_statuses(forge: Forge, verification: Verification) -> None:
    verified: StatusState = "success" if verification.passed else "failure"
    annotated: StatusState = "success" if verification.annotated else "pending"
    forge.set_status(verification.head, VERIFY_STATUS, verified, verification.summary)
    forge.set_status(verification.head, ANNOTATION_STATUS, annotated, verification.annotation_summary)


@contextmanager
def error_status_on_failure(forge: Forge, head: str) -> Iterator[None]:
    """Posts an error if checking fails, so that no earlier success stands and the candidate is not blamed."""
    try:
        yield
    except PromptsearchError:
        with suppress(PromptsearchError):
            forge.set_status(head, VERIFY_STATUS, "error", "Could not check. The job's log says why.")
        raise


def close_as_untraceable(forge: Forge, pull: PullRequest, verification: Verification) -> None:
    explanation = markdown.paragraphs(
        f"The manifest at {verification.head[:12]} claims a score that the ledger does not hold.",
        _table([each for each in verification.results if each.state == "failed"]),
        "Restore the manifest that the run wrote and reopen this, or run the search again.",
    )
    forge.comment(pull.number, Reason.UNTRACEABLE.comment(explanation))
    forge.close(pull.number)


def write_step_summary(verification: Verification) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        parts = [f"### {verification.summary}"]
        if verification.manifest:
            parts += [_table(list(verification.results)), verification.annotation_summary]
        with Path(path).open("a", encoding="utf-8") as summary:
            summary.write(markdown.paragraphs(*parts) + "\n")


def _table(results: list[CheckResult]) -> str:
    rows = (
        (each.name, "**failed**" if each.state == "failed" else each.state, markdown.code(each.detail, 1500))
        for each in results
    )
    return markdown.table(("Check", "Result", "Detail"), rows)
