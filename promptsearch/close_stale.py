"""The close-stale job: closes the candidates that are out of date, or that nobody approved in time."""

from datetime import timedelta
from pathlib import Path

from promptsearch import terminal
from promptsearch.config.project import open_project
from promptsearch.errors import InputError
from promptsearch.forge import Forge
from promptsearch.git import Repo
from promptsearch.records.record import now
from promptsearch.review import branches
from promptsearch.review.life_cycle import OpenCandidate, Queue, Reason
from promptsearch.review.markdown import bullets, code, paragraphs
from promptsearch.review.staleness import cure, moved_paths
from promptsearch.target import load_target

MOST_PATHS = 30
"""Listed in a closing comment: a changed folder can hold thousands."""


def close_stale(config: Path, *, dry_run: bool) -> None:
    local, repo = open_project(config), Repo.containing(config)
    queue = Queue(repo, Forge.from_environment(repo), *branches.read_base(repo, local))

    candidates, faults = queue.candidates(), []
    for candidate in candidates:
        url = candidate.pull.url
        try:
            if (grounds := _grounds(queue, candidate)) is None:
                terminal.say(f"Kept {url}")
                continue
            reason, explanation = grounds
            if not dry_run:
                queue.close(candidate, reason, explanation)
            terminal.say(f"{'Would close' if dry_run else 'Closed'} {url} as {reason.name.lower()}")
        except InputError as error:
            # Not being able to check closes nothing, and does not hold up the others.
            faults.append(f"{url} is left open. {error}")
    if not candidates:
        terminal.say("No candidate is open.")
    if faults:
        raise InputError("\n".join(faults))


def _grounds(queue: Queue, candidate: OpenCandidate) -> tuple[Reason, str] | None:
    """Finds a reason to close the candidate, and explains it. None when it stays open."""
    settings = queue.project.config.pull_request
    at = f"{code(settings.base)} at {queue.base}"
    if candidate.target is None:
        gone = code(candidate.manifest.target)
        return Reason.STALE, f"On {at}, {code(queue.project.config_path)} no longer has the target {gone}."

    target = load_target(queue.project, candidate.target)
    if moved := moved_paths(queue.repo, queue.base, candidate.manifest, target):
        return Reason.STALE, paragraphs(
            f"On {at}, these have moved since the candidate was measured:",
            bullets(map(code, moved[:MOST_PATHS])),
            f"And {len(moved) - MOST_PATHS:,} more." if len(moved) > MOST_PATHS else "",
            f"Its scores no longer describe what would ship. {cure(candidate.manifest, target)}",
        )

    days = settings.stale_after_days
    if now() - candidate.pull.created_at > timedelta(days=days) and not queue.is_approved(candidate):
        return Reason.EXPIRED, (
            f"It was not approved within {days} {'day' if days == 1 else 'days'}. "
            f"On {at}, none of the paths that it depends on has moved, so its scores still hold. "
            "To take it up again, restore its branch if that is gone, then reopen and approve it."
        )
    return None


if __name__ == "__main__":
    from promptsearch.cli import job

    job("close-stale")
