"""The open-pr job: puts a run's candidate on a branch and asks for a review.

Every step first looks at what is already there, so the job can be repeated after a failure anywhere.
"""

from dataclasses import dataclass
from pathlib import Path

from promptsearch import terminal
from promptsearch.config.project import open_project
from promptsearch.errors import CheckFailed, InputError
from promptsearch.forge import Forge
from promptsearch.git import Repo
from promptsearch.ledger.branch import Ledger
from promptsearch.ledger.citations import citations
from promptsearch.records.manifest import Manifest
from promptsearch.review import branches, pull_request
from promptsearch.review.life_cycle import Queue
from promptsearch.review.reasons import earlier_annotations
from promptsearch.review.staleness import require_fresh
from promptsearch.review.winner import RunResult
from promptsearch.target import Target, load_target
from promptsearch.verdict import describe


@dataclass(frozen=True)
class Proposal:
    branch: str
    title: str
    body: str
    url: str | None = None
    """None when only the branch was asked for."""


def open_pr(config: Path, manifest: Path, *, branch_only: bool) -> Proposal | None:
    """Proposes the run's candidate. When there is nothing to propose, says why and returns None."""
    result = RunResult.read(manifest)
    run = result.manifest
    if not (view := describe(run)).is_proposal:
        return _nothing(run, view.reason)

    local, repo, branch = open_project(config), Repo.containing(config), branches.branch_of(run)
    settings = local.config.pull_request
    if not (branch_only or repo.has_origin):
        raise InputError("There is no `origin` to open a pull request on. Add one, or use --branch-only.")
    forge = None if branch_only else Forge.from_environment(repo)
    base, project = branches.read_base(repo, local)
    queue = Queue(repo, forge, base, project) if forge else None
    if run.ledger in citations(project).values():
        return _nothing(run, f"{run.run_id} is already merged. If it is no longer live, promote it again")
    Ledger(repo, project).read()  # a pull request without its ledger could not be verified
    if queue and (obstacle := _obstacle(queue, branch, run)):
        return _nothing(run, obstacle)

    target = load_target(project, run.target)
    require_fresh(run, target, f"origin's {settings.base}" if repo.has_origin else settings.base)
    if not run.rule.has_terms_of(target.rule):
        raise CheckFailed(
            f"{run.run_id} was judged under another margin, tolerance or floor than {settings.base} declares, "
            "so it would not verify. Restore them, or run the search again."
        )
    winner = result.winner(target)
    committed = _put_on_branch(repo, branch, base, result, target)
    title, body = pull_request.title(committed), pull_request.body(committed, target.live, winner)
    if queue is None:
        return Proposal(branch, title, body)

    pull = queue.forge.create(branch, settings.base, title, body)
    queue.ask_for_review(pull, settings)
    if pull.number in queue.supersede(run.target):
        return _nothing(run, "a newer candidate is open")
    return Proposal(branch, title, body, pull.url)


def _obstacle(queue: Queue, branch: str, run: Manifest) -> str | None:
    """Why this run must not get a new pull request."""
    earlier = queue.forge.pulls("all", branch)
    if any(pull.state == "open" for pull in earlier):
        return None
    if earlier and earlier[-1].merged:
        return f"{earlier[-1].url} was merged. If it was reverted since, revert that to have it back"
    if earlier:
        return f"{earlier[-1].url} was closed, and only a person may reopen it"
    newest = queue.newest([run, *(rival.manifest for rival in queue.of_target(run.target))])
    return None if newest is run else f"the newer {newest.run_id} is open"


def _nothing(run: Manifest, reason: str) -> Proposal | None:
    terminal.say(f"{run.target}: nothing to propose: {reason}.")
    return None


def _put_on_branch(repo: Repo, branch: str, base: str, result: RunResult, target: Target) -> Manifest:
    """Creates the branch, unless it exists, and returns the manifest that it holds."""
    run = result.manifest
    if branches.tip(repo, branch) is None:
        files = result.candidate(
            target, branches.next_number(repo, target), earlier_annotations(repo, base, target)
        )
        if branches.publish(repo, branch, base, files, pull_request.title(run)):
            return run
    head = branches.tip(repo, branch)
    found = branches.manifest_on(repo, branch, head, base) if head else None
    if found is None or found[1].ledger != run.ledger:
        raise InputError(
            f"The branch {branch} exists and holds other work. Rename or delete it, and run again."
        )
    return found[1]


if __name__ == "__main__":
    from promptsearch.cli import job

    job("open-pr")
