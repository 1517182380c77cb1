"""Has the variants answer holdout cases, all on one version of each model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from promptsearch.errors import ServiceError
from promptsearch.evalset.case import Case
from promptsearch.ledger.recorded import Versions, differ, versions_by_role
from promptsearch.records.entries import Scoring
from promptsearch.scoring.result import ScoredCase
from promptsearch.scoring.scorer import Scorer
from promptsearch.variant import Variant

MOST_ROUNDS = 16
"""Where two versions share the load evenly, each round halves the answers that are left to replace."""
HOPELESS = 10
"""When so many calls in a row miss the wanted version, it is gone."""

_Job = tuple[Variant, int, int]
"""A variant, a case's position and a repeat."""


class MixedVersions(ServiceError):
    """No one version of a model could be had for all of a scoring."""

    def __init__(self) -> None:
        super().__init__(
            "The version behind a model's name kept changing while the holdout was scored, and prompts are "
            "not compared across versions. Run the same command again, or name a fixed version in the config."
        )


@dataclass(frozen=True)
class HoldoutResults:
    results: Mapping[tuple[Variant, int], Sequence[ScoredCase]]
    """By variant and position, one for each repeat."""
    versions: Versions


async def measure(
    scorer: Scorer, cases: Sequence[Case], scoring: Scoring, known: Mapping[Variant, Collection[int]]
) -> HoldoutResults:
    """Scores each variant on the cases whose positions are not `known` for it.

    The variants take turns on each case, and turns at going first, so that drift and load fall on all alike.
    """
    variants, repeats = list(known), range(scoring.opening.repeats)
    turns = (
        (variants[(turn + index + repeat) % len(variants)], index, repeat)
        for repeat in repeats
        for index in range(len(cases))
        for turn in range(len(variants))
    )
    jobs = [(variant, index, repeat) for variant, index, repeat in turns if index not in known[variant]]

    async def score(jobs: Sequence[_Job], suffix: str) -> dict[_Job, ScoredCase]:
        draws = ((each, cases[i], f"holdout/{scoring.hash}/{n}{suffix}") for each, i, n in jobs)
        return dict(zip(jobs, await scorer.score(draws), strict=True))

    found = await score(jobs, "")
    latest: dict[str, frozenset[str]] = {}
    for job in jobs:
        latest |= {role: frozenset([max(each)]) for role, each in _versions(job, found[job]).items()}
    outdated = [job for job in jobs if differ(_versions(job, found[job]), latest)]
    for round_ in range(MOST_ROUNDS):
        if not outdated:
            results = {(each, i): [found[each, i, n] for n in repeats] for each, i, _ in jobs}
            return HoldoutResults(results, latest)
        found |= await score(outdated, f"/again{round_}")
        left = [job for job in outdated if differ(_versions(job, found[job]), latest)]
        if len(left) == len(outdated) >= HOPELESS:
            break
        outdated = left
    raise MixedVersions


def _versions(job: _Job, result: ScoredCase) -> Versions:
    return versions_by_role(result.versions, job[0].model)
