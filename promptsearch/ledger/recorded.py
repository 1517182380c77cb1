"""A pair of variants meets a holdout case once: finds the scores that the ledger has already."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from promptsearch.records.entries import OpenEntry, ScoreEntry, Scoring
from promptsearch.records.record import BASELINE
from promptsearch.variant import OLD_TASK, TASK

Versions = Mapping[str, frozenset[str]]
"""By role, the model versions that answered."""


class Recorded(NamedTuple):
    """Where one variant's score on one case stands in the ledger."""

    entry: ScoreEntry
    position: int


def versions_by_role(answered_by: Iterable[str], task_role: str = TASK) -> dict[str, frozenset[str]]:
    """Sorts entries such as `task: model-2026-05`. `task_role` is the role that answered as the task."""
    versions: dict[str, frozenset[str]] = {}
    for each in answered_by:
        role, _, version = each.partition(": ")
        role = task_role if role == TASK else role
        versions[role] = versions.get(role, frozenset()) | {version}
    return versions


def versions_of(scoring: Scoring) -> Versions:
    versions: dict[str, frozenset[str]] = {}
    answered = scoring.outputs.serving if scoring.outputs and scoring.missing else scoring.scores
    for name, entry in answered.items():
        task_role = OLD_TASK if name == BASELINE and scoring.opening.migrate_to else TASK
        for role, found in versions_by_role(entry.answered_by, task_role).items():
            versions[role] = versions.get(role, frozenset()) | found
    return versions


def differ(one: Versions, other: Versions) -> bool:
    """Whether a role is known to have been answered by other versions."""
    return any(one[role] != other[role] for role in one.keys() & other.keys())


def measurement(opening: OpenEntry) -> tuple[object, ...]:
    """Everything but the candidate and the cases that must be equal for a score to stand."""
    inputs = opening.inputs
    code = (sorted(inputs.eval_code.values()), sorted(inputs.pipeline.values()))
    is_pool = opening.rule.disagreements is not None
    return (opening.purpose, is_pool, opening.prompts.get(BASELINE), inputs.config, inputs.old_task, *code)


def recorded_scores(
    opening: OpenEntry, earlier: Iterable[Scoring], versions: Versions
) -> dict[str, dict[int, Recorded]]:
    """By name and position in the holdout, the scores from `earlier` scorings of the same pair.

    The first scoring that has a case gives all of that case's scores, so its sides were measured together.
    """
    found: dict[str, dict[int, Recorded]] = {name: {} for name in opening.prompts}
    wanted = _positions(opening)
    for scoring in earlier:
        if measurement(scoring.opening) != measurement(opening) or differ(versions_of(scoring), versions):
            continue
        entries = _entries_by_our_names(scoring, opening)
        if opening.chosen not in entries:
            continue
        size = scoring.size
        had = {case: at for case, at in _positions(scoring.opening).items() if at < size}
        shared = {wanted.pop(case): had[case] for case in had.keys() & wanted.keys()}
        for name, entry in entries.items():
            found[name] |= {ours: Recorded(entry, theirs) for ours, theirs in shared.items()}
        if shared:
            versions = {**versions_of(scoring), **versions}
    return found


def _entries_by_our_names(scoring: Scoring, opening: OpenEntry) -> dict[str, ScoreEntry]:
    """Another run may have known the same variants by other seeds' names."""
    by_digest = {entry.prompt: entry for name, entry in scoring.scores.items() if name != BASELINE}
    entries = {name: by_digest[digest] for name, digest in opening.prompts.items() if digest in by_digest}
    return entries | {BASELINE: scoring.scores[BASELINE]}


def _positions(opening: OpenEntry) -> dict[tuple[str, int], int]:
    """The position of each case. Rows that are measured alike are told apart by a count."""
    counts: Counter[str] = Counter()
    positions = {}
    for position, hash_ in enumerate(opening.cases.measured.split()):
        counts[hash_] += 1
        positions[hash_, counts[hash_]] = position
    return positions
