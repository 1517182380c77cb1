"""Runs every check on a change, and says what they found."""

from dataclasses import dataclass

from promptsearch.errors import InputError
from promptsearch.files import read_text
from promptsearch.ledger.branch import Ledger
from promptsearch.ledger.log import BrokenLedger
from promptsearch.review.annotation import unexplained
from promptsearch.review.candidate import Candidate, PullChange, Unreadable, read_candidate
from promptsearch.review.checks import claims, files, grader, labels, model_version
from promptsearch.review.checks.check import CheckResult
from promptsearch.review.checks.trace import Untraceable, trace
from promptsearch.verdict.new_form import QUESTION, doubt_of_form
from promptsearch.verdict.phrases import sentence
from promptsearch.verdict.risks import FIRST_RELEASE

_SELF_REPORTED = CheckResult(
    "run figures",
    "self-reported",
    "Latency, cost, rejection counts, the audit and validation results cannot be recomputed.",
)


@dataclass(frozen=True)
class Verification:
    base: str
    head: str
    manifest: str | None = None
    """The manifest's path. None when the change is not a candidate."""
    results: tuple[CheckResult, ...] = ()
    untraceable: bool = False
    """An intact ledger lacks a score that the manifest claims."""
    unexplained: tuple[str, ...] | None = ()
    """The annotation's entries that give no reason yet. None when the candidate cannot be read."""

    @property
    def failed(self) -> list[str]:
        return [result.name for result in self.results if result.state == "failed"]

    @property
    def passed(self) -> bool:
        return all(result.state in ("passed", "self-reported") for result in self.results)

    @property
    def summary(self) -> str:
        """One line, in none of the pull request's own words."""
        if self.manifest is None:
            return "Not a candidate: the change adds or edits no manifest."
        if self.passed:
            passed = [result.name for result in self.results if result.state == "passed"]
            rules = f" under the rules of {FIRST_RELEASE}" if grader.GRADER in passed else ""
            return f"Verified{rules}: all {len(passed)} checks passed."
        return f"Not verified. Failed: {', '.join(self.failed)}."

    @property
    def annotated(self) -> bool:
        """Whether every change has a reason. Waiting for a person fails no check, so `passed` ignores it."""
        return self.unexplained == ()

    @property
    def annotation_summary(self) -> str:
        if self.manifest is None:
            return "Not a candidate: there is nothing to annotate."
        if self.unexplained is None:
            return "The annotation waits for a candidate that can be read."
        if self.unexplained:
            return f"The annotation waits for a person's reason for: {'; '.join(self.unexplained)}."
        return "The annotation explains every changed block."

    def as_text(self) -> str:
        if self.manifest is None:
            return self.summary
        lines = (
            f"{each.state.replace('failed', 'FAILED'):<13}  {each.name:<11}  {' '.join(each.detail.split())}"
            for each in self.results
        )
        return "\n".join([*lines, "", self.summary, self.annotation_summary])


def verify_change(change: PullChange) -> Verification:
    """Checks a change. A fault of the candidate is a failed result; not being able to check raises."""
    base, head = change.base.commit, change.head.commit
    if not (manifests := change.manifests()):
        return Verification(base, head)
    try:
        candidate = read_candidate(change, manifests)
    except Unreadable as fault:
        unreadable = CheckResult("manifest", "failed", str(fault))
        return Verification(base, head, manifests[0], (unreadable,), unexplained=None)
    results = (
        CheckResult("manifest", "passed", f"{manifests[0]} is a candidate for `{candidate.target.name}`."),
        *_against_ledger(candidate),
        *(check.run(candidate) for check in files.CHECKS),
        _SELF_REPORTED,
    )
    failed = {each.name for each in results if each.state == "failed"}
    untraceable = bool(failed & {"scoring", claims.SCORES.name}) and candidate.manifest.scores is not None
    return Verification(base, head, manifests[0], results, untraceable, _unexplained(candidate))


def _unexplained(candidate: Candidate) -> tuple[str, ...]:
    try:
        text = read_text(candidate.change.head, candidate.files.annotation)
    except InputError:
        text = ""
    return tuple(unexplained(text, candidate.target.live, candidate.variant))


def _against_ledger(candidate: Candidate) -> list[CheckResult]:
    try:
        log = Ledger(candidate.change.repo, candidate.change.project).read()
    except BrokenLedger as fault:
        reason = "The ledger cannot be trusted."
        skipped = [
            CheckResult("scoring", "skipped", reason),
            *(check.skipped(reason) for check in claims.CHECKS),
        ]
        return [CheckResult("ledger", "failed", str(fault)), *skipped]
    intact = CheckResult(
        "ledger", "passed", "The chain holds, commits only append, and cited entries remain."
    )
    try:
        traced = trace(candidate, log)
    except Untraceable as fault:
        skipped = [check.skipped("There is no scoring to compare with.") for check in claims.CHECKS]
        return [intact, CheckResult("scoring", "failed", str(fault)), *skipped]
    detail = f"Run `{candidate.manifest.run_id}` has a complete scoring."
    # The description can be edited, so the warning is repeated from the ledger.
    if doubt := doubt_of_form(traced.claims.scores):
        detail += f" {sentence(doubt)} {QUESTION}"
    found = CheckResult("scoring", "passed", detail)
    checks = (*claims.CHECKS, labels.LABELS) if traced.scoring.outputs else claims.CHECKS
    further = (*grader.grader_checks(traced), *model_version.version_checks(traced))
    return [intact, found, *(check.run(traced) for check in (*checks, *further))]
