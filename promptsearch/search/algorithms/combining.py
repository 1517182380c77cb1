"""Puts the parts of proposals together: examples with instructions, and edits to several texts."""

from collections.abc import Sequence

from promptsearch.evalset.case import Case
from promptsearch.search.algorithms.racing import replace_if_no_worse
from promptsearch.search.harness import Search
from promptsearch.search.trial import SeedTrial


def combinations(
    search: Search, proposals: Sequence[SeedTrial], parent: SeedTrial, most: int
) -> list[SeedTrial]:
    """Makes about `most` further rivals, the likeliest to win first."""
    made = []
    if len(parent.variant.texts) > 1 and search.trials_left:
        # This one is made whatever the budget: a case may need every text fixed before its score moves.
        together = parent.variant
        for proposal in proposals:
            for name in proposal.variant.changed_from(parent.variant):
                together = together.with_prompt(proposal.variant.text(name), name)
        made.append(search.combine(proposals, "combination", together))
    first, *others = proposals
    if first.prompt.examples != parent.prompt.examples:
        wanted = [("examples alone", parent.prompt.instructions, first.prompt.examples)]
        wanted += [("combination", each.prompt.instructions, first.prompt.examples) for each in others]
        wanted += [("instructions alone", first.prompt.instructions, parent.prompt.examples)]
        for origin, instructions, examples in wanted[: int(max(0, min(most, search.trials_left)))]:
            made.append(search.derive([first], origin, instructions=instructions, examples=examples))
    return [each for each in dict.fromkeys(made) if each.fate == "open" and each not in proposals]


async def restore_idle_texts(search: Search, parent: SeedTrial, cases: Sequence[Case]) -> None:
    """Puts back each text whose change the new leader does as well without."""
    for name in search.leader.variant.changed_from(parent.variant):
        leader = search.leader
        if len(leader.variant.changed_from(parent.variant)) < 2 or not search.trials_left:
            return
        restored = leader.variant.with_prompt(parent.variant.text(name), name)
        if (trial := search.combine([leader], "trim", restored)).fate in ("open", "dropped"):
            await replace_if_no_worse(search, trial, cases)
