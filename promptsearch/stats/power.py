"""What a holdout of this size can show, said before any call."""

from promptsearch.evalset.sealed import SealedHoldout
from promptsearch.records.terms import Rule
from promptsearch.stats.intervals import (
    TYPICAL_DISAGREEMENT,
    cases_needed,
    detectable_gain,
    effective_clusters,
)

CLOSE_DISAGREEMENT = 0.03
"""The share of cases on which a prompt and a careful shortening of it differ."""


def what_it_can_show(holdout: SealedHoldout, rule: Rule) -> str:
    size = effective_clusters(holdout.clusters)
    if wanted := rule.disagreements:
        close, far = (detectable_gain(min(size, round(wanted / share)), share) for share in (0.1, 0.3))
        return (
            f"With up to {wanted} labels, this pool can detect a difference of about {close * 100:.0f} points if the "
            f"prompts disagree on 10% of the inputs, and {far * 100:.0f} if on 30%."
        )
    if rule.tolerance is None:
        return f"This holdout can detect a gain of about {detectable_gain(size) * 100:.0f} points or more."
    close, typical = (cases_needed(0, each, rule.bar) for each in (CLOSE_DISAGREEMENT, TYPICAL_DISAGREEMENT))
    ability = "can" if size >= typical else "may be able to" if size >= close else "probably cannot"
    return (
        f"This holdout, with {size:,} independent cases, {ability} show that an equally good prompt is within "
        f"the tolerance of {rule.tolerance * 100:.1f} points. That takes about {close:,} cases if the two differ on "
        f"{CLOSE_DISAGREEMENT:.0%} of them, and {typical:,} if on {TYPICAL_DISAGREEMENT:.0%}."
    )
