"""The candidates that are open on the forge, and how one is closed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum

from promptsearch import terminal
from promptsearch.config.project import Project, read_project
from promptsearch.config.root import PullRequestConfig
from promptsearch.errors import InputError, ServiceError
from promptsearch.forge import Forge, PullRequest
from promptsearch.git import Repo
from promptsearch.ledger.branch import Ledger
from promptsearch.ledger.citations import locations
from promptsearch.records.manifest import Manifest
from promptsearch.review import branches
from promptsearch.review.markdown import code


class Reason(Enum):
    """Why a candidate was closed. Its closing comment starts with this fixed phrase."""

    SUPERSEDED = "Closed as superseded."
    STALE = "Closed as stale."
    EXPIRED = "Closed as expired."
    WITHDRAWN = "Closed as withdrawn."
    UNTRACEABLE = "Closed as untraceable."

    def comment(self, explanation: str) -> str:
        return f"{self.value} {explanation}"


def reason_in(comments: Sequence[str]) -> Reason | None:
    """The reason given last, or None when a person closed the pull request."""
    return next((each for text in reversed(comments) for each in Reason if text.startswith(each.value)), None)


@dataclass(frozen=True)
class OpenCandidate:
    pull: PullRequest
    head: str
    manifest: Manifest
    target: str | None
    """Its name on the base branch today. None when it was removed."""


@dataclass(frozen=True)
class Queue:
    """The pull requests that `open-pr` opened for one config."""

    repo: Repo
    forge: Forge
    base: str
    """The base branch's tip."""
    project: Project
    """As it stands there."""

    def candidates(self) -> list[OpenCandidate]:
        return [found for pull in self.forge.pulls() if (found := self._candidate(pull))]

    def of_target(self, name: str) -> list[OpenCandidate]:
        return [each for each in self.candidates() if each.target == name]

    def newest(self, runs: Sequence[Manifest]) -> Manifest:
        """Picks the latest run by the ledger's order, since an old run's pull request may be opened late."""
        if len(runs) == 1:
            return runs[0]
        order = Ledger(self.repo, self.project).read().ends
        return max(runs, key=lambda run: order.get(run.ledger.opening, -1) if run.ledger else -1)

    def supersede(self, target: str) -> list[int]:
        """Leaves the target one open candidate, the newest. Returns the numbers of those it closed."""
        if not (candidates := self.of_target(target)):
            return []
        newest = self.newest([each.manifest for each in candidates])
        kept = next(each for each in candidates if each.manifest is newest)
        candidates.remove(kept)
        for older in candidates:
            why = f"#{kept.pull.number} is a newer candidate for {code(target)}."
            self.close(older, Reason.SUPERSEDED, why)
            terminal.note(f"Closed {older.pull.url} as superseded.")
        return [older.pull.number for older in candidates]

    def ask_for_review(self, pull: PullRequest, settings: PullRequestConfig) -> None:
        """Labels the pull request, and asks the reviewers who have not reviewed it yet."""
        if settings.label not in pull.labels:
            self.forge.label(pull.number, settings.label)
        reviews = self.forge.reviews(pull.number) if settings.reviewers else ()
        done = {review.reviewer.casefold() for review in reviews}
        # One at a time, since the forge refuses a whole list for one bad name.
        for reviewer in settings.reviewers:
            if reviewer.removeprefix("@").casefold() not in done:
                try:
                    self.forge.request_review(pull.number, reviewer)
                except InputError as error:
                    terminal.note(f"warning: `{reviewer}` in pull_request.reviewers was not asked. {error}")

    def is_approved(self, candidate: OpenCandidate) -> bool:
        """Whether someone's last review approves, and nobody's asks for changes."""
        reviews = self.forge.reviews(candidate.pull.number)
        last = {each.reviewer: each.state for each in reviews if each.state not in ("COMMENTED", "PENDING")}
        return "APPROVED" in last.values() and "CHANGES_REQUESTED" not in last.values()

    def close(self, candidate: OpenCandidate, reason: Reason, explanation: str) -> None:
        """Comments, closes, then deletes the branch: in that order, no failure closes one in silence."""
        pull = candidate.pull
        if kept := self._why_keep_branch(candidate):
            explanation += f"\n\nThe branch is kept: {kept}."
        self.forge.comment(pull.number, reason.comment(explanation))
        self.forge.close(pull.number)
        if not kept:
            try:
                self.repo.delete_branch(pull.head_branch, expected=candidate.head)
            except ServiceError as error:
                terminal.note(f"warning: the branch {pull.head_branch} remains. {error}")

    def _why_keep_branch(self, candidate: OpenCandidate) -> str | None:
        if not branches.is_untouched(self.repo, candidate.head, self.base):
            return "it holds people's commits"
        # Deleting it would close those too.
        branch = candidate.pull.head_branch
        for other in self.forge.pulls():
            uses = other.base_branch == branch or (other.same_repository and other.head_branch == branch)
            if uses and other.number != candidate.pull.number:
                return "another pull request uses it"
        return None

    def _candidate(self, pull: PullRequest) -> OpenCandidate | None:
        ours = pull.same_repository and pull.base_branch == self.project.config.pull_request.base
        if not (ours and pull.head_branch.startswith(branches.PREFIX)):
            return None
        head = self.repo.fetch(pull.head_branch)
        if not (head and (found := branches.manifest_on(self.repo, pull.head_branch, head, self.base))):
            return None
        path, manifest = found
        owners = _owners(self.project, path)
        if not (owners or self._was_ours(path, head)):
            return None
        name = manifest.target if manifest.target in self.project.config.targets else None
        return OpenCandidate(pull, head, manifest, name or next(iter(owners), None))

    def _was_ours(self, manifest_path: str, head: str) -> bool:
        """Tells a target that has since been removed from one of another config in the same repository."""
        with suppress(InputError):
            start = self.repo.tree(self.repo.merge_base(self.base, head))
            return bool(_owners(read_project(start, self.project.config_path), manifest_path))
        return False


def _owners(project: Project, manifest_path: str) -> list[str]:
    return [name for name, location in locations(project).items() if location.files_of(manifest_path)]
