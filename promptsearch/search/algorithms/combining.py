"""Puts the parts of proposals together: examples with instructions, and edits to several texts."""

from collections.abc import Sequence

from promptsearch.evalset.case import Case
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.structure import ends_in_prose
from promptsearch.search.algorithms.racing import BATCH, CONVINCING, lead_of, race
from promptsearch.search.harness import Search
from promptsearch.search.trial import SeedTrial


async def combinations(
    search: Search, proposals: Sequence[SeedTrial], parent: SeedTrial, most: int, cases: Sequence[Case]
) -> list[SeedTrial]:
    """Makes about `most` further rivals, the likeliest to win first. `cases` are in the order of their race."""
    made = []
    if len(parent.variant.texts) > 1 and len(proposals) > 1:
        made += await _joint_edits(search, proposals, parent, most, cases[:BATCH])
    first, *others = proposals
    if first.prompt.examples != parent.prompt.examples:
        wanted = [("combination", each.prompt.instructions, first.prompt.examples) for each in others]
        wanted += [("examples alone", _with_closing(parent.prompt, first.prompt), first.prompt.examples)]
        wanted += [("instructions alone", first.prompt.instructions, parent.prompt.examples)]
        for origin, instructions, examples in wanted[: int(max(0, min(most, search.trials_left)))]:
            made.append(search.derive([first], origin, instructions=instructions, examples=examples))
    return [each for each in dict.fromkeys(made) if each.fate == "open" and each not in proposals]


def _with_closing(prompt: Prompt, rewrite: Prompt) -> str:
    """The prompt's instructions, and the rewrite's last words on what to output, which examples make necessary."""
    closing = rewrite.instructions.rpartition("\n\n")[2]
    is_new = ends_in_prose(rewrite.instructions) and closing not in prompt.instructions
    # A prompt with examples has a closing already, and a template's last words lead up to its case.
    if is_new and not prompt.examples and not prompt.engine.tags(prompt.instructions):
        return f"{prompt.instructions}\n\n{closing}"
    return prompt.instructions


async def _joint_edits(
    search: Search, proposals: Sequence[SeedTrial], parent: SeedTrial, most: int, cases: Sequence[Case]
) -> list[SeedTrial]:
    """Makes all the edits together, and then all but one, since one bad edit would hide what the others gain."""
    # The first is made whatever the budget: a case may need every text fixed before its score moves.
    groups = [list(proposals)]
    if len(proposals) > 2:
        await search.score_all((trial, cases) for trial in (parent, *proposals))
        leads = {trial: lead_of(trial, parent, cases).z for trial in proposals}
        worst_first = sorted(proposals, key=leads.__getitem__)
        harmful = [trial for trial in proposals if leads[trial] <= -CONVINCING]
        if harmful and len(proposals) - len(harmful) > 1:
            groups.append([trial for trial in proposals if trial not in harmful])
        for left_out in worst_first[: max(0, most - len(groups))]:
            groups.append([trial for trial in proposals if trial is not left_out])
    made = []
    for group in groups:
        together = parent.variant
        for proposal in group:
            for name in proposal.variant.changed_from(parent.variant):
                together = together.with_prompt(proposal.variant.text(name), name)
        if search.trials_left:
            made.append(search.combine(group, "combination", together))
    return made


async def restore_idle_texts(search: Search, parent: SeedTrial, cases: Sequence[Case]) -> None:
    """Puts back each text whose change has not shown that it helps the new leader."""
    for name in search.leader.variant.changed_from(parent.variant):
        leader = search.leader
        met = [case for case in cases if case in leader.results]
        # On fewer cases than a batch, a change that is needed could pass for an idle one.
        can_tell = search.affordable(leader) >= min(len(met), BATCH)
        if len(leader.variant.changed_from(parent.variant)) < 2 or not can_tell:
            return
        if (trial := search.restore(leader, parent, name)).fate not in ("open", "dropped"):
            continue
        worth = await race(search, leader, trial, met)
        if worth.z < CONVINCING:
            await search.lead(trial, f"`{name}` is as it was: its change gained {worth}", -worth.gain)
        else:
            search.drop(trial, f"the change to `{name}` gains {worth}")
