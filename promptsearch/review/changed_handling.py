"""Tells whether the base branch has changed what its code does with a reply since a candidate was measured."""

from contextlib import suppress

from promptsearch.config.project import read_project
from promptsearch.errors import InputError
from promptsearch.review.candidate import Candidate
from promptsearch.target import load_target


def changed_handling(candidate: Candidate) -> str | None:
    """Says where, and the cure. None if nothing changed, or the measured commit is no longer to be had."""
    target, change, measured = candidate.target, candidate.change, candidate.manifest.pipeline_sha
    if "answer_form" in target.settings.intended or not (measured and change.repo.resolve(measured)):
        return None
    with suppress(InputError):  # Code that is refused is reported by the check of what it sends.
        if not (now := target.uses) or measured == change.base.commit:
            return None
        then = load_target(read_project(change.repo.tree(measured), change.config_path), target.name).uses
        if then and then.handling != now.handling:
            places = (each.place for uses in (now, then) for each in uses.readings if each.place)
            place = next(places, now.unfollowed_at or then.unfollowed_at or target.location.path)
            return (
                f"the code at {place} handles the reply otherwise than when the candidate was measured. Search "
                "again, or set `intended: answer_form` on the target if the gain does not depend on that."
            )
    return None
