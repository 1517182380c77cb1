"""Second looks at edits that seemed to pay: by luck, or for what another edit does as well."""

from collections.abc import Sequence

from promptsearch.edits import apply
from promptsearch.search.algorithms.racing import z_of
from promptsearch.search.algorithms.reflect.outlook import Outlook, Promise
from promptsearch.search.harness import Search
from promptsearch.search.trial import SeedTrial

CASES = 6
"""For each promise."""
CONVINCING = 0.5


async def holds_again(search: Search, candidate: SeedTrial, promises: Sequence[Promise]) -> bool:
    """Where scores vary between repeats, a fix that was picked for being high must show on a fresh one."""
    if search.target.repeats == 1:
        return True
    cases = list(dict.fromkeys(case for promise in promises for case in promise.cases[:CASES]))
    pair = (candidate, search.leader)
    await search.score_all(((trial, cases) for trial in pair), repeats=2)
    new, old = ([trial.results[case][1].score for case in cases] for trial in pair)
    return z_of([a - b for a, b in zip(new, old, strict=True)]) >= CONVINCING


async def prune(search: Search, outlook: Outlook) -> None:
    """Leaves out, one at a time, the edits without which the leader does as well on their own cases."""
    leader = lean = search.leader
    for promise in reversed(outlook.promises):
        text = apply(lean.prompt.instructions, [edit.undone() for edit in promise.edits])
        probe, cases = search.probe(leader, text), promise.cases[: 3 * CASES]
        if probe and probe.prompt.tokens < lean.prompt.tokens:
            await search.score_all((trial, cases) for trial in (leader, probe))
            if all(probe.score(case) >= leader.score(case) for case in cases):
                lean = probe
    if lean is not leader and search.trials_left:
        trial = search.derive([leader], "prune", instructions=lean.prompt.instructions)
        if trial.fate != "rejected":
            await search.lead(trial, "it leaves out blocks that no longer pay")
