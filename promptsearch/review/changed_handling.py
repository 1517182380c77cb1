"""Tells whether the base branch has changed what its code does with a reply since a candidate was measured."""

import math
from contextlib import suppress

from promptsearch.config.project import Project, read_project
from promptsearch.errors import InputError
from promptsearch.places import locate_texts
from promptsearch.prompt.uses import Uses
from promptsearch.review.candidate import Candidate
from promptsearch.target import Target


def changed_handling(candidate: Candidate) -> str | None:
    """Says where, and the cure. None if nothing changed, or the measured commit is no longer to be had."""
    target, change, measured = candidate.target, candidate.change, candidate.manifest.pipeline_sha
    if "answer_form" in target.settings.intended or not (measured and change.repo.resolve(measured)):
        return None
    with suppress(InputError):  # Code that is refused is reported by the check of what it sends.
        if not (now := target.uses) or measured == change.base.commit:
            return None
        then = _uses_in(read_project(change.repo.tree(measured), change.config_path), target)
        if then and then.is_used and not now.is_used:
            return f"the code no longer reads {target.location.path}. Make what it reads now the target's `prompt`."
        if then and now.roomiest and _room(now) < _room(then):
            return f"the call at {now.roomiest.place} has a lower `max_tokens` than when it was measured. Search again."
        if then and then.handling != now.handling:
            places = (each.place for uses in (now, then) for each in uses.readings if each.place)
            place = next(places, now.unfollowed_at or then.unfollowed_at or target.location.path)
            return (
                f"the code at {place} handles the reply otherwise than when the candidate was measured. Search "
                "again, or set `intended: answer_form` on the target if the gain does not depend on that."
            )
    return None


def _room(uses: Uses) -> float:
    return (uses.roomiest and uses.roomiest.max_tokens) or math.inf


def _uses_in(project: Project, target: Target) -> Uses | None:
    """What another commit's code does with the prompt. Today's cases serve, since an evalset is slow to load."""
    project.target_names(target.name)  # Refuses a target that had another name then.
    places = locate_texts(project, project.config.targets[target.name])
    return Target(target.name, project, places, places.read(project.tree), target.evalset).uses
