"""Reasons to doubt a result that show in its holdout scores."""

from collections.abc import Callable, Iterator

from promptsearch.records.manifest import Claims, Labelling, Recall, Scores
from promptsearch.terminal import percent
from promptsearch.verdict.phrases import blocked_as, count

FIRST_RELEASE = "promptsearch 0.1.0"
"""The release that wrote version 1 of the ledger."""
STEEP_FALL = 0.5
"""A label that loses so much recall is worth a look, even on too few cases for the guard."""
EVAL_FALL = 0.1
"""An eval that loses so much while the mean gains was traded for another, which a reviewer should know."""
FEWEST_LOST = 2
"""On a pool most labels have a disagreement or two, so one that is lost says nothing."""
MORE_CUT_OFF = 0.02
"""Up to this share, one side may have more replies cut off by chance."""
MOST_NAMED = 5
"""More labels than this would bury the worst."""


def score_risks(scores: Scores, claims: Claims, quote: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    """Yields each risk after its title. `quote` escapes a label."""
    if rules := earlier_rules(scores):
        yield "Measured by an earlier release", rules
    if not scores.breaches and (falls := _steep_falls(scores, claims.labelling, quote)):
        more = f"; and {len(falls) - MOST_NAMED:,} more" if len(falls) > MOST_NAMED else ""
        doubt = "The cases are too few to tell that from noise, so try more of them before you merge"
        yield "A label may have collapsed", f"{'; '.join(falls[:MOST_NAMED])}{more}. {doubt}"
    traded = [
        f"{quote(name)} falls from {old:.0%} to {new:.0%}"
        for name, (old, new) in scores.evals.items()
        if round(old - new, 2) >= EVAL_FALL
    ]
    if traded and scores.gain > 0 and not scores.breaches:
        yield (
            "The mean hides a loss",
            f"{'; '.join(traded[:MOST_NAMED])}. Set a `floor` if that must not happen",
        )
    if scores.constant is not None and scores.winners.get(scores.proposed, 1) <= scores.constant:
        text = f"the chosen prompt does not beat the {percent(scores.constant)} of always giving the commonest label"
        yield "No better than a constant answer", text
    old, new = scores.cut_off or (0, 0)
    if old > new and (old - new) / (scores.cases * scores.repeats) > scores.gain / 2 > 0:
        text = (
            "much of the gain may come from replies that fit the limit: raise the task's `max_tokens` first"
        )
        yield "Cut-off replies", text
    if (new - old) / (scores.cases * scores.repeats) > MORE_CUT_OFF:
        text = (
            f"{new:,} of the chosen prompt's replies ended at `max_tokens`, against {old:,} of the baseline's"
        )
        yield "Cut-off replies", f"{text}. Users would get them unfinished, whatever they scored"
    old, new = scores.blocked or (0, 0)
    if old > new:
        text = f"where the baseline's reply was {blocked_as(claims)}, no prompt counts as better than it"
        yield "Blocked replies", f"{text}, so the chosen prompt's score may be too low"


def earlier_rules(scores: Scores) -> str | None:
    """Says what an earlier release did of this scoring. None if all of it followed today's rules."""
    if scores.opening_version > 1:
        return None
    text = f"{FIRST_RELEASE} opened this holdout, with no guard on labels and no clusters of near-duplicates"
    if scores.blocked is None:  # Otherwise it was interrupted, and today's evals graded the replies.
        text += ". Its evals graded the replies, and could pass a refused or empty one"
    return text


def _steep_falls(scores: Scores, pool: Labelling | None, quote: Callable[[str], str]) -> list[str]:
    """Words each label that is no longer found, or far less often. The one with most cases comes first."""
    if pool:
        return [
            f"on inputs labelled {quote(label)} it loses {lost:,} disagreements and wins none"
            for label, lost in sorted(pool.only_lost.items(), key=lambda item: -item[1])
            if lost >= FEWEST_LOST
        ]
    return [
        f"the recall of {quote(label)} falls from {each.baseline:.0%} to {each.proposed:.0%} "
        f"on {count(each.cases, 'case')}"
        for label, each in sorted(scores.labels.items(), key=lambda item: -item[1].cases)
        if _is_steep(each)
    ]


def _is_steep(recall: Recall) -> bool:
    fall = recall.baseline - recall.proposed
    # One miss halves the recall of a label with two cases, and almost any new prompt has one somewhere.
    is_more_than_a_miss = round(fall * recall.cases, 2) > 1
    return is_more_than_a_miss and (recall.proposed == 0 or round(fall, 2) >= STEEP_FALL)
