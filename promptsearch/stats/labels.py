"""The label guard: a better mean must not hide a label that the prompt no longer finds."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

from promptsearch.records.manifest import Recall
from promptsearch.records.record import rounded
from promptsearch.records.terms import Rule
from promptsearch.stats.intervals import mean

FALSE_ALARMS = 0.05
"""The most that the test, over all labels together, may blame a prompt under which no label falls."""
LEAST_GIVEN_UP = 2
"""One case that the baseline got right may have been luck."""

Positions = Mapping[str, Sequence[int]]
"""By label, the positions of the cases that expect it."""


def recall_by_label(
    labels: Positions, baseline: Sequence[float], proposed: Sequence[float]
) -> dict[str, Recall]:
    return {
        label: Recall(
            cases=len(positions),
            baseline=rounded(mean(baseline[i] for i in positions)),
            proposed=rounded(mean(proposed[i] for i in positions)),
        )
        for label, positions in labels.items()
    }


def best_constant(labels: Positions, cases: int) -> float | None:
    """The score of always answering the commonest label."""
    return rounded(max(map(len, labels.values())) / cases) if labels else None


def fallen_labels(
    labels: Positions,
    baseline: Sequence[float],
    proposed: Sequence[float],
    clusters: Sequence[Hashable],
    rule: Rule,
) -> list[str]:
    """Words each label whose recall falls beyond noise, and by more than the margin or the tolerance."""
    recalls = recall_by_label(labels, baseline, proposed)
    changes = {
        label: _changes(positions, baseline, proposed, clusters) for label, positions in labels.items()
    }
    beyond_noise = _beyond_noise(changes)
    # A prompt that finds one label and no other has given up the rest, however few their cases are.
    is_constant = sum(recall.proposed > 0 for recall in recalls.values()) == 1
    given_up = sum(changes[label][0] for label, recall in recalls.items() if not recall.proposed)
    fallen = []
    for label, recall in recalls.items():
        is_abandoned = is_constant and given_up >= LEAST_GIVEN_UP and not recall.proposed
        matters = rounded(recall.baseline - recall.proposed) > (rule.tolerance or rule.margin)
        if matters and (is_abandoned or label in beyond_noise):
            fallen.append(
                f"the recall of `{label}` falls from {recall.baseline:.0%} to {recall.proposed:.0%}"
            )
    return fallen


def losing_labels(
    labels: Positions, baseline: Sequence[float], proposed: Sequence[float], clusters: Sequence[Hashable]
) -> list[str]:
    """Words each label that loses beyond noise, where only the disagreements have labels and recall is unknown."""
    changes = {
        label: _changes(positions, baseline, proposed, clusters) for label, positions in labels.items()
    }
    return [
        f"on inputs labelled `{label}` it loses {changes[label][0]} disagreements and wins {changes[label][1]}"
        for label in _beyond_noise(changes)
    ]


def _beyond_noise(changes: Mapping[str, tuple[int, int]]) -> list[str]:
    # Tarone's correction: a label with too few changed clusters to raise an alarm takes no share of the risk.
    tested = sum(0.5 ** (lost + won) <= FALSE_ALARMS for lost, won in changes.values())
    return [label for label, each in changes.items() if _sign_test(*each) <= FALSE_ALARMS / max(1, tested)]


def _changes(
    positions: Sequence[int],
    baseline: Sequence[float],
    proposed: Sequence[float],
    clusters: Sequence[Hashable],
) -> tuple[int, int]:
    """How many clusters of these cases got worse, and how many better."""
    gains: dict[Hashable, float] = defaultdict(float)
    for i in positions:
        gains[clusters[i]] += proposed[i] - baseline[i]
    totals = [rounded(gain) for gain in gains.values()]
    return sum(total < 0 for total in totals), sum(total > 0 for total in totals)


def _sign_test(lost: int, won: int) -> float:
    """The chance of so few wins if winning were as likely as losing. It is not worked out above a half."""
    if won >= lost:
        return 1.0
    ways, total = 1, 0
    for wins in range(won + 1):
        total, ways = total + ways, ways * (lost + won - wins) // (wins + 1)
    return total / (1 << (lost + won))
