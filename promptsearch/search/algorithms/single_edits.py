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
    text, difference = _change(proposal, parent)
    allowed = [edit for edit in difference.edits if search.probe(parent, difference.with_only([edit]), text)]
    return search.derive([proposal], "trim", instructions=difference.with_only(allowed), text=text)


async def trimmed(search: Search, child: SeedTrial, parent: SeedTrial) -> SeedTrial | None:
    """Leaves out each edit of a small change in turn, on the cases that it moved, and keeps those that are missed."""
    text, difference = _change(child, parent)
    common = [case for case in child.results if case in parent.results]
    moved = [case for case in common if child.score(case) != parent.score(case)]
    is_small = (
        2 <= len(difference.edits) <= MOST_EDITS and len(child.variant.changed_from(parent.variant)) == 1
    )
    is_cheap = len(difference.edits) * len(moved) + len(common) <= CHEAP * search.affordable(child)
    has_fixes = any(child.score(case) > parent.score(case) for case in moved)
    if not (is_small and is_cheap and has_fixes and search.trials_left):
        return None
    probes = {edit: search.probe(child, difference.without(edit), text) for edit in difference.edits}
    await search.score_all((probe, moved) for probe in probes.values() if probe)
    total = sum(child.scores(moved))
    missed = [edit for edit, probe in probes.items() if not probe or sum(probe.scores(moved)) < total]
    lighter = search.derive([child], "trim", instructions=difference.with_only(missed), text=text)
    return lighter if lighter.fate == "open" else None


def _change(child: SeedTrial, parent: SeedTrial) -> tuple[str | None, Difference]:
    """Names the first text that differs, and says how."""
    text = next(iter(child.variant.changed_from(parent.variant)), None)
    return text, Difference(parent.variant.text(text).instructions, child.variant.text(text).instructions)
