"""Takes a proposal apart, to keep the edits that are allowed and that pay."""

from promptsearch.prompt.edits import Difference
from promptsearch.search.harness import Search
from promptsearch.search.trial import SeedTrial

MOST_EDITS = 5
"""A change with more edits is a rewrite, whose parts do not work alone."""
CHEAP = 0.1
"""The most of the remaining budget that testing one change's edits, and the race that follows, may take."""


def salvaged(search: Search, proposal: SeedTrial) -> SeedTrial:
    """Undoes the edits that quote a case or hold banned words, so that one of them does not cost the rest."""
    if proposal.reason not in ("copied_case", "banned") or not search.trials_left:
        return proposal
    (parent,) = proposal.parents
    difference = Difference(parent.prompt.instructions, proposal.prompt.instructions)
    allowed = [edit for edit in difference.edits if search.is_allowed(parent, difference.with_only([edit]))]
    return search.derive([proposal], "trim", instructions=difference.with_only(allowed))


async def trimmed(search: Search, child: SeedTrial, parent: SeedTrial) -> SeedTrial | None:
    """Leaves out each edit of a small change in turn, on the cases that it moved, and keeps those that are missed."""
    difference = Difference(parent.prompt.instructions, child.prompt.instructions)
    common = [case for case in child.results if case in parent.results]
    moved = [case for case in common if child.score(case) != parent.score(case)]
    is_small = 2 <= len(difference.edits) <= MOST_EDITS
    is_cheap = len(difference.edits) * len(moved) + len(common) <= CHEAP * search.affordable(child)
    has_fixes = any(child.score(case) > parent.score(case) for case in moved)
    if not (is_small and is_cheap and has_fixes and search.trials_left):
        return None
    probes = {edit: search.probe(child, difference.without(edit)) for edit in difference.edits}
    await search.score_all((probe, moved) for probe in probes.values() if probe)
    total = sum(child.scores(moved))
    missed = [edit for edit, probe in probes.items() if not probe or sum(probe.scores(moved)) < total]
    lighter = search.derive([child], "trim", instructions=difference.with_only(missed))
    return lighter if lighter.fate == "open" else None
