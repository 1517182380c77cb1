"""Finds which of a proposal's edits do the work: those without which its fixes go away."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from promptsearch.edits import Edit, apply, edits_between, in_groups
from promptsearch.evalset.case import Case
from promptsearch.search.algorithms.reflect.outlook import Outlook, Promise
from promptsearch.search.harness import Search
from promptsearch.search.trial import SeedTrial

NEIGHBOURS, REACH = 3, 6
"""A child meets this many failures, from among this many nearest cases, for each that it was shown."""
MOST_GROUPS = 5
ENOUGH = 1.5
"""The fixes that an edit must account for."""


@dataclass
class Finding:
    """What one child was seen to do."""

    child: SeedTrial
    tested: list[Case]
    fixed: dict[Case, float] = field(default_factory=dict)
    """By how much it does better than the leader."""
    promises: list[Promise] = field(default_factory=list)


async def examine(
    search: Search, outlook: Outlook, children: Sequence[tuple[SeedTrial, Sequence[Case]]]
) -> list[Finding]:
    """Each child comes with the failures that it was shown."""
    leader = search.leader
    findings = [Finding(child, _with_failing_neighbours(outlook, shown)) for child, shown in children]
    await search.score_all((each.child, each.tested) for each in findings)

    probes: list[list[tuple[Sequence[Edit], SeedTrial | None]]] = []
    for finding in findings:
        child = finding.child
        finding.fixed = {c: gain for c in finding.tested if (gain := child.score(c) - outlook.score(c)) > 0}
        if not _is_worth_probing(finding):
            probes.append([])
            continue
        edits = edits_between(leader.prompt.instructions, child.prompt.instructions)
        variants = [(g, [each for each in edits if each not in g]) for g in in_groups(edits, MOST_GROUPS)]
        probes.append(
            [(g, search.probe(leader, apply(leader.prompt.instructions, rest))) for g, rest in variants]
        )
    await search.score_all(
        (probe, [*finding.fixed])
        for finding, each in zip(findings, probes, strict=True)
        for _, probe in each
        if probe
    )
    for finding, each in zip(findings, probes, strict=True):
        finding.promises = [
            outlook.promise(edits, finding.child, cases) for edits, cases in _paying(finding, each)
        ]
    return findings


def _with_failing_neighbours(outlook: Outlook, shown: Sequence[Case]) -> list[Case]:
    tested = list(shown)
    for case in shown:
        near = outlook.neighbours.of(case)[:REACH]
        tested += [each for each in near if outlook.score(each) < 1 and each not in tested][:NEIGHBOURS]
    return tested


def _is_worth_probing(finding: Finding) -> bool:
    return len(finding.fixed) >= _enough(finding)


def _enough(finding: Finding) -> float:
    """More than one fix is asked of an edit, unless there are hardly any failures to fix."""
    return min(ENOUGH, len(finding.tested) / 3)


def _paying(
    finding: Finding, probes: Sequence[tuple[Sequence[Edit], SeedTrial | None]]
) -> list[tuple[Sequence[Edit], list[Case]]]:
    child = finding.child
    # The part of each fix that is lost without the edits. A variant that is no valid prompt loses all.
    lost = [
        {
            c: min(1.0, (child.score(c) - probe.score(c)) / gain) if probe else 1.0
            for c, gain in finding.fixed.items()
        }
        for _, probe in probes
    ]
    # A fix that goes away with any change at all was luck.
    claims = {case: max(1.0, math.fsum(max(0.0, each[case]) for each in lost)) for case in finding.fixed}
    return [
        (
            edits,
            [case for case in finding.fixed if losses[case] >= 0.5 and claims[case] < 2]
            or [*finding.fixed][:1],
        )
        for (edits, _), losses in zip(probes, lost, strict=True)
        if math.fsum(losses[case] / claims[case] ** 2 for case in finding.fixed) >= _enough(finding)
    ]
