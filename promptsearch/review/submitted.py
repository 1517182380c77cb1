"""A candidate that `open-pr` has put up for review, and the two things that a refresh can do with it."""

from __future__ import annotations

from dataclasses import dataclass

from promptsearch import terminal
from promptsearch.config.project import Project
from promptsearch.errors import InputError, ServiceError
from promptsearch.files import read_text
from promptsearch.forge import Forge, PullRequest
from promptsearch.git import Repo
from promptsearch.records.manifest import Manifest
from promptsearch.review import branches, pull_request
from promptsearch.review.candidate import Candidate, PullChange, read_candidate
from promptsearch.review.life_cycle import OpenCandidate, Queue, Reason, reason_in
from promptsearch.review.winner import candidate_contents
from promptsearch.verdict import describe
from promptsearch.verdict.phrases import sentence

REFRESHABLE = (Reason.STALE, Reason.EXPIRED)
"""A candidate that was closed for another reason has been judged, and not just left waiting."""


@dataclass(frozen=True)
class Submitted:
    branch: str
    has_branch: bool
    """False when the branch was deleted, and the candidate comes from its closed pull request."""
    candidate: Candidate
    queue: Queue | None
    """None when the forge is to be left alone."""
    pull: PullRequest | None
    """The latest from this branch."""

    @classmethod
    def find(cls, repo: Repo, local: Project, run_id: str, *, branch_only: bool) -> Submitted:
        """Reads a run's candidate, beside the base branch's tip. Refuses one that is not to be proposed again."""
        branch = branches.branch_of_run(run_id.removeprefix(branches.PREFIX))
        base, project = branches.read_base(repo, local)
        queue = None if branch_only else Queue(repo, Forge.from_environment(repo), base, project)
        pulls = queue.forge.pulls("all", branch) if queue else []
        pull = pulls[-1] if pulls else None
        if pull and pull.merged:
            raise InputError(f"{pull.url} was merged, so there is nothing left to refresh.")
        tip = branches.tip(repo, branch)
        head = tip or (repo.fetch(pull.ref) if pull else None)
        found = branches.manifest_on(repo, branch, head, base) if head else None
        if not (head and found):
            cure = (
                "Leave out --branch-only if it was deleted" if branch_only else "See `promptsearch history`"
            )
            raise InputError(f"No unmerged candidate is on a branch {branch}. Check the run's id. {cure}.")
        candidate = read_candidate(PullChange.between(repo, local.config_path, base, head), [found[0]])
        if queue and not (pull and pull.state == "open"):
            _check_may_return(queue, pull, candidate)
        return cls(branch, tip is not None, candidate, queue, pull)

    def give_up(self, reason: Reason, why: str) -> None:
        """Says why the candidate is not refreshed, and closes its pull request."""
        candidate = self.candidate
        terminal.say(f"{candidate.manifest.first_run_id} is not refreshed: {why}.")
        if self.queue and self.pull and self.pull.state == "open":
            head, name = candidate.change.head.commit, candidate.target.name
            self.queue.close(OpenCandidate(self.pull, head, candidate.manifest, name), reason, sentence(why))
            terminal.say(f"Closed {self.pull.url} as {reason.name.lower()}.")

    def propose(self, manifest: Manifest) -> None:
        """Commits the manifest, and brings the pull request up to date or opens a new one."""
        candidate, title = self.candidate, pull_request.title(manifest)
        self._commit(manifest, title)
        if self.queue is None:
            terminal.say(f"{title}\n{self.branch}")
            return
        forge, settings = self.queue.forge, self.queue.project.config.pull_request
        body = pull_request.body(manifest, candidate.target.live, candidate.variant)
        pull = forge.create(self.branch, settings.base, title, body)
        was_open = self.pull and self.pull.number == pull.number
        # The comment comes last, so that a repeat knows whether it would only wipe the reviewer's ticks.
        if was_open and manifest.refreshes and _announcement(manifest) not in forge.comments(pull.number):
            forge.edit(pull.number, title, body)
            forge.comment(pull.number, _announcement(manifest))
        self.queue.ask_for_review(pull, settings)
        # The search workflow looks for the URL on a line of its own.
        terminal.say(f"{title}\n{pull.url}")

    def _commit(self, manifest: Manifest, title: str) -> None:
        candidate = self.candidate
        change, target, content = candidate.change, candidate.target, manifest.to_json().encode()
        repo, head = change.repo, change.head
        if not self.has_branch:
            # Its revision number may have been taken since.
            number, has_annotation = branches.next_number(repo, target), head.size(candidate.files.annotation)
            annotation = read_text(head, candidate.files.annotation) if has_annotation else ""
            files = candidate_contents(target, number, candidate.variant, content, annotation)
            has_landed = branches.publish(repo, self.branch, change.base.commit, files, title)
        elif manifest == candidate.manifest:
            return
        else:
            files = {candidate.files.manifest: content}
            has_landed = branches.extend(repo, self.branch, head.commit, files, f"Refresh {title}")
        if not has_landed:
            raise ServiceError(f"Someone pushed to {self.branch} meanwhile. Run the same command again.")


def _announcement(manifest: Manifest) -> str:
    return (
        f"Refreshed against {manifest.pipeline_sha}. The prompt and its annotation are as they were. "
        f"Holdout: {describe(manifest).holdout}."
    )


def _check_may_return(queue: Queue, closed: PullRequest | None, candidate: Candidate) -> None:
    if closed and (reason := reason_in(queue.forge.comments(closed.number))) not in REFRESHABLE:
        how = f"as {reason.name.lower()}" if reason else "by a person"
        raise InputError(f"{closed.url} was closed {how}. To refresh it all the same, reopen it first.")
    if rivals := queue.of_target(candidate.target.name):
        raise InputError(f"{rivals[0].pull.url} is open for the same target. Merge or close it first.")
