"""The last steps of `reflect`: a shorter winner, and whether it would do better as a list of messages."""

import json
from collections.abc import Sequence

from promptsearch.evalset.case import Case
from promptsearch.prompt.prompt import Prompt
from promptsearch.records.run import BETTER_AS_MESSAGES
from promptsearch.search.algorithms.racing import (
    BATCH,
    CLEAR,
    Bars,
    lead_of,
    race,
    race_length,
    race_order,
    replace_if_no_worse,
    z_of,
)
from promptsearch.search.harness import Search
from promptsearch.search.proposal_request import Ask
from promptsearch.search.trial import SeedTrial

FINISHING_CASES = 3 * BATCH
"""The scorings that are left for these steps, once the leader has grown."""
SHORTENING_CASES = 4 * BATCH
"""On fewer cases, a shorter version that loses 5 points would pass one time in four."""
GROWN_TOKENS = 100
"""To win back fewer is not worth a race."""
LEAST_SAVING = 0.1
"""A version that saves less of the leader's length is not worth the risk of a loss that the race cannot see."""


def spare_cases(search: Search, trial: SeedTrial) -> float:
    """How many more cases the trial can be scored on, and still leave enough for these steps."""
    return search.affordable(trial) - (FINISHING_CASES if _has_grown(search) else 0)


def _has_grown(search: Search) -> bool:
    return search.leader.variant.tokens - search.baseline.variant.tokens >= GROWN_TOKENS


async def shorten(search: Search, cases: Sequence[Case]) -> None:
    """Asks for the leader in fewer words, and takes that version if it scores at least as well."""
    leader = search.leader
    met = [case for case in race_order(search, cases) if case in leader.results]
    is_measured = len(met) >= min(len(cases), SHORTENING_CASES)
    is_affordable = search.trials_left and search.affordable(leader) >= min(len(met), 2 * BATCH)
    if not (_has_grown(search) and is_measured and is_affordable):
        return
    growth = {
        name: text.tokens - search.baseline.variant.text(name).tokens for name, text in leader.variant.texts
    }
    ask = Ask("shorten", text=max(growth, key=growth.__getitem__), with_examples=bool(leader.prompt.examples))
    (child,) = await search.propose_all(leader, [ask])
    if child.fate != "open":
        return
    if child.variant.tokens > (1 - LEAST_SAVING) * leader.variant.tokens:
        search.drop(child, "it is hardly shorter")
        return
    await replace_if_no_worse(search, child, met)


async def try_as_messages(search: Search, cases: Sequence[Case]) -> None:
    """Scores a text's examples as turns of a chat. A search never changes a file's format, so this only advises."""
    leader = search.leader
    prompt, met = leader.prompt, [case for case in race_order(search, cases) if case in leader.results]
    is_one_text = (
        len(leader.variant.texts) == len(prompt.parts.messages) == 1
        and not prompt.variables
        and not search.target.settings.application
    )
    if not (is_one_text and prompt.examples and search.trials_left and search.affordable(leader) >= BATCH):
        return
    # Advice is worth less than a better prompt, so it gets at most half a race.
    sample = met[: min(2 * BATCH, race_length(search, leader) // 2)]
    # The other cases can only lower its lead, so these few often settle it.
    failures = [case for case in sample if leader.score(case) < 1][: BATCH // 2]
    if z_of([1 - score for score in leader.scores(failures)]) < CLEAR:
        return
    turns = [{"role": "system", "content": "Instructions"}, {"role": "user", "content": "{{input}}"}]
    blank = Prompt(json.dumps(turns, indent=2), ".json")
    messages = blank.revise(blank.engine.escape(prompt.engine.unescape(prompt.instructions)), prompt.examples)
    trial = search.aside(leader, "message list", messages)
    await search.score(trial, failures)
    if lead_of(trial, leader, failures).z < CLEAR:
        search.drop(trial, f"it fixes too few of {len(failures)} failures to be clearly better")
        return
    lead = await race(search, trial, leader, sample, Bars(CLEAR, CLEAR))
    if lead.z >= CLEAR:
        trial.reason = BETTER_AS_MESSAGES
    search.drop(trial, str(lead))
