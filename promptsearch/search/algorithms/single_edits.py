"""Takes a proposal apart, to keep the edits that are allowed and that pay."""

from collections.abc import Sequence

from promptsearch.evalset.case import Case
from promptsearch.prompt.edits import Difference, Edit
from promptsearch.search.algorithms.racing import BATCH, lead_of
from promptsearch.search.algorithms.topics import Topics
from promptsearch.search.harness import Search
from promptsearch.search.trial import SeedTrial

MOST_EDITS = 5
"""A change with more edits is a rewrite, whose parts do not work alone."""
LONGEST_EDIT = 300
"""In characters: a sentence or two. A longer passage speaks of too many kinds of case to be judged on a few."""
FAIR_CHANCES = 3
"""An edit that fixes none of this many failures of its own kind does not work."""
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


async def screened(
    search: Search, child: SeedTrial, parent: SeedTrial, cases: Sequence[Case]
) -> tuple[SeedTrial, bool]:
    """Scores a small change on the few cases that each edit speaks of, and undoes the edits that gain nothing there.

    It returns what is left, and whether any edit was seen to pay.
    """
    text, difference = _change(child, parent)
    if not (_is_small(child, parent, difference) and search.trials_left):
        return child, False
    topics = Topics(cases)
    aimed_at = {edit: topics.closest_to(edit.new, besides=edit.old) for edit in difference.edits}
    needed = [case for near in aimed_at.values() for case in near]
    if 2 * len(needed) + BATCH > search.affordable(child):
        return child, False
    await search.score_all((trial, needed) for trial in (child, parent))
    gains = {edit: lead_of(child, parent, near).gain for edit, near in aimed_at.items()}
    # Shared words can mislead. If no edit pays where it was expected to, the race judges the whole change.
    if max(gains.values()) <= 0:
        return child, False

    def has_failed(edit: Edit) -> bool:
        chances = sum(parent.score(case) < 1 for case in aimed_at[edit])
        return gains[edit] < 0 or (gains[edit] == 0 and chances >= FAIR_CHANCES)

    kept = [edit for edit in difference.edits if not has_failed(edit)]
    lighter = search.derive([child], "trim", instructions=difference.with_only(kept), text=text)
    if lighter is not child:
        search.drop(child, "it has an edit that gains nothing on the cases that it speaks of")
    return lighter, True


async def trimmed(search: Search, child: SeedTrial, parent: SeedTrial) -> SeedTrial | None:
    """Leaves out each edit of a small change in turn, on the cases that it moved, and keeps those that are missed."""
    text, difference = _change(child, parent)
    common = [case for case in child.results if case in parent.results]
    moved = [case for case in common if child.score(case) != parent.score(case)]
    is_small = len(difference.edits) > 1 and _is_small(child, parent, difference)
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


def _is_small(child: SeedTrial, parent: SeedTrial, difference: Difference) -> bool:
    """Whether it is a few short edits to one text, with the same examples."""
    is_one_text = len(child.variant.changed_from(parent.variant)) == 1
    is_short = all(len(edit.new) <= LONGEST_EDIT for edit in difference.edits)
    is_few = 0 < len(difference.edits) <= MOST_EDITS
    return is_one_text and is_short and is_few and child.prompt.examples == parent.prompt.examples
