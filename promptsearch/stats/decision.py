"""The one decision rule: choose on validation, then judge that choice on the holdout."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from promptsearch.records.record import UNCHANGED, rounded
from promptsearch.records.terms import Finalist, Rule, Verdict
from promptsearch.stats.intervals import Interval, differences, mean, standard_error


class Contender(NamedTuple):
    scores: Sequence[float]
    tokens: int
    saving: float = 0.0


class CallCost(NamedTuple):
    usd: float | None
    """Without the prompt cache."""
    billed: float | None
    """With it. None is the same as `usd`."""
    tokens: int
    """The prompt's."""


def rank(
    winners: Mapping[str, Contender], baseline: Sequence[float], clusters: Sequence[Hashable]
) -> dict[str, Finalist]:
    best = max((winner.scores for winner in winners.values()), key=mean, default=baseline)
    return {
        name: Finalist(
            score=rounded(mean(scores)),
            gain=rounded(mean(differences(scores, baseline))),
            tokens=tokens,
            error_to_best=rounded(standard_error(differences(best, scores), clusters)),
            saving=saving,
        )
        for name, (scores, tokens, saving) in winners.items()
    }


def choose(finalists: Mapping[str, Finalist], rule: Rule) -> str | None:
    """The finalist that the holdout will judge, or None when none is worth a scoring."""
    kept = {name: finalist for name, finalist in finalists.items() if _is_eligible(name, finalists, rule)}
    best = max((finalist.score for finalist in kept.values()), default=0.0)
    close = [
        name for name, finalist in kept.items() if rounded(best - finalist.score) <= finalist.error_to_best
    ]
    return min(close, key=lambda name: (kept[name].tokens, -kept[name].score, name), default=None)


def verdict_of(gain: float, interval: Interval, rule: Rule, saving: float | None = None) -> Verdict:
    """Something must be worth having, and the interval must clear the bar."""
    gain = rounded(gain)
    if gain < rule.bar:
        return "regression"
    if rule.tolerance is None and gain <= rule.margin:
        return "below_margin" if gain else "tie"
    if rule.min_saving and (saving or 0.0) < rule.min_saving:
        return "below_margin"
    return "proposed" if rounded(interval.low) > rule.bar else "within_noise"


def saving_of(old: CallCost, new: CallCost) -> float:
    """The lesser of the savings with a warm prompt cache and with none, since live traffic may have either.

    Tokens stand in only where calls have no price.
    """
    if not old.usd or new.usd is None:
        return rounded(1 - new.tokens / old.tokens)
    return rounded(1 - max(new.usd / old.usd, (new.billed or new.usd) / (old.billed or old.usd)))


def _is_eligible(name: str, finalists: Mapping[str, Finalist], rule: Rule) -> bool:
    finalist = finalists[name]
    if rule.tolerance is None:
        return finalist.gain > rule.margin
    # In a migration, a tuned prompt must earn its place over the one that people already know.
    if (
        name != UNCHANGED
        and UNCHANGED in finalists
        and rounded(finalist.score - finalists[UNCHANGED].score) <= rule.margin
    ):
        return False
    return finalist.gain > rule.bar and (not rule.min_saving or finalist.saving >= rule.min_saving)
