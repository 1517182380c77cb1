"""Finds a later version of the evalset that is tracked beside it, such as `cases_v2.csv`, with other answers."""

import posixpath
import re
from collections.abc import Collection, Iterator

from promptsearch.config.project import Project
from promptsearch.config.target import TargetConfig
from promptsearch.enough import is_enough_for_a_gain
from promptsearch.errors import InputError
from promptsearch.evalset.loading import evalset_paths, load_evalset
from promptsearch.evalset.splits import Evalset
from promptsearch.prompt.prompt import Prompt

_VERSIONED = re.compile(
    r"(?P<name>.+?)(?:[ ._-]+v(?P<number>\d+))?"
    r"(?P<mended>(?:[ ._-]+(?:corrected|fixed|final|new|relabell?ed|reviewed|revised|updated|clean(?:ed)?))*)\.\w+"
)


def later_version(
    evalset: Evalset, project: Project, settings: TargetConfig, prompts: Collection[Prompt]
) -> str | None:
    """Asks which file is meant, if a later one that no target uses changes the answers of the seen cases."""
    if not (file := settings.evalset.file):
        return None
    path = project.path(file)
    used = {each for target in project.config.targets.values() for each in evalset_paths(project, target)}
    for other in sorted(set(_later_files(path, project)) - used):
        beside = posixpath.join(posixpath.dirname(file), posixpath.basename(other))
        files = settings.evalset.model_copy(update={"file": beside})
        try:
            later = load_evalset(project, settings.model_copy(update={"evalset": files}), prompts)
        except InputError:  # It is a file of another kind.
            continue
        answers = {case.hash: case.label for case in later.seen if case.label}
        changed = [
            case for case in evalset.seen if case.label and answers.get(case.hash, case.label) != case.label
        ]
        if is_enough_for_a_gain(len(changed), len(evalset.seen)):
            return (
                f"{changed[0].place}: {other} has another answer for this case and {len(changed) - 1:,} more, and is "
                f"named like a later version. Make it the target's `evalset`. If {path} has the right answers, "
                "rename or remove the other file."
            )
    return None


def _later_files(path: str, project: Project) -> Iterator[str]:
    if not (ours := _version(path)):
        return
    for other in project.tree.tracked():
        theirs = _version(other) if other.casefold().startswith(ours[0]) else None
        if theirs and theirs[0] == ours[0] and theirs > ours:
            yield other


def _version(path: str) -> tuple[str, int, int] | None:
    """The path without its marks of a version, that version's number, and how much was added to its name."""
    found = _VERSIONED.fullmatch(path.casefold())
    return (found["name"], int(found["number"] or 1), len(found["mended"])) if found else None
