"""The label guard: a better mean must not hide a label that the prompt no longer finds."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from promptsearch.config.evals import FIELD_MARK
from promptsearch.records.manifest import Recall
from promptsearch.records.record import rounded
from promptsearch.records.terms import Rule
from promptsearch.stats.intervals import mean

FALSE_ALARMS = 0.05
"""The most that the test, over all labels together, may blame a prompt under which no label falls."""
LEAST_GIVEN_UP = 2
"""One case that the baseline got right may have been luck."""
LEAST_COLLAPSE = 3
"""The fewest clusters whose loss can be a collapse. Two are lost together too often where labels are many."""
FALSE_COLLAPSES = 0.02
"""The most that chance may explain a collapse, over all labels. This keeps its cost in power under 2 points."""
LEAST_TRAIT_FALL = 0.25
"""Traits are many and nobody chose them, so a prompt may trade a little of one for more of another."""
OTHER = "(any other answer)"
"""Stands for the labels that only the holdout has. Their names are holdout text."""

Positions = Mapping[str, Sequence[int]]
"""By label, the positions of the cases that expect it."""
Found = Mapping[str, Mapping[int, float]]
"""By label and position, how often a prompt's replies have a label that is one part of the answer."""
_NO_PARTS: tuple[Found, Found] = ({}, {})
_Scores = Mapping[str, Mapping[int, float]]
"""By label and position, what counts towards the label's recall."""


class _Change(NamedTuple):
    """What became of the cases of one label or trait."""

    before: float
    after: float
    lost: int
    """How many of their clusters got worse."""
    is_beyond_noise: bool

    def falls_by_more_than(self, least: float) -> bool:
        return rounded(self.before - self.after) > least

    def in_words(self, subject: str) -> str:
        return f"{subject} falls from {self.before:.0%} to {self.after:.0%}"


def recall_by_label(
    labels: Positions,
    baseline: Sequence[float],
    proposed: Sequence[float],
    found: tuple[Found, Found] = _NO_PARTS,
) -> dict[str, Recall]:
    old, new = _by_label(labels, baseline, found[0]), _by_label(labels, proposed, found[1])
    return {
        label: Recall(
            cases=len(positions),
            baseline=rounded(mean(old[label].values())),
            proposed=rounded(mean(new[label].values())),
        )
        for label, positions in labels.items()
    }


def found_by_label(cases: Iterable[Mapping[str, float]]) -> dict[str, dict[int, float]]:
    """Turns the labels that were found in each case into `Found`."""
    found: dict[str, dict[int, float]] = {}
    for position, shares in enumerate(cases):
        for label, share in shares.items():
            found.setdefault(label, {})[position] = rounded(share)
    return found


def _by_label(labels: Positions, scores: Sequence[float], found: Found) -> _Scores:
    return {
        label: {i: found.get(label, {}).get(i, scores[i]) for i in positions}
        for label, positions in labels.items()
    }


def with_other(labels: Positions, cases: int) -> Positions:
    """Adds the cases that expect none of a closed set of labels, as a label that is too rare to be in it does."""
    rest = sorted(set(range(cases)).difference(*(_whole(labels) or labels).values()))
    return {**labels, OTHER: rest} if labels and rest else labels


def best_constant(labels: Positions, cases: int) -> float | None:
    """The score of always answering the commonest label. One field's value is no whole answer, and has none."""
    whole = _whole(labels)
    return rounded(max(map(len, whole.values())) / cases) if whole else None


def is_blind_to_labels(labels: Positions, scores: Sequence[float], slack: float) -> bool:
    """Whether the labels' mean recall is within `slack` of a constant answer's.

    Where one label is most of the cases, a good prompt may score less than a constant and still find the others.
    """
    recalls = [mean(scores[at] for at in positions) for positions in _whole(labels).values()]
    return len(recalls) > 1 and mean(recalls) <= 1 / len(recalls) + slack


def _whole(labels: Positions) -> Positions:
    """The labels that are whole answers, and not the value of a field."""
    return {label: positions for label, positions in labels.items() if not label.startswith(FIELD_MARK)}


def all_fallen(
    labels: Positions,
    baseline: Sequence[float],
    proposed: Sequence[float],
    clusters: Sequence[Hashable],
    rule: Rule,
    found: tuple[Found, Found] = _NO_PARTS,
) -> list[str]:
    """As `fallen_labels`, with the cases that expect none of the labels as one more."""
    # The set is also tested alone: a constant answer may pass the other cases, and so not look constant.
    sets = (labels, with_other(labels, len(baseline)))
    falls = (fall for each in sets for fall in fallen_labels(each, baseline, proposed, clusters, rule, found))
    return list(dict.fromkeys(falls))


def fallen_labels(
    labels: Positions,
    baseline: Sequence[float],
    proposed: Sequence[float],
    clusters: Sequence[Hashable],
    rule: Rule,
    found: tuple[Found, Found] = _NO_PARTS,
) -> list[str]:
    """Words each label whose recall falls beyond noise, and by more than the margin or the tolerance."""
    old, new = _by_label(labels, baseline, found[0]), _by_label(labels, proposed, found[1])
    changes = _tested(old, new, clusters)
    # A prompt that finds one label and no other has given up the rest, however few their cases are.
    answers = _whole(labels) if _whole(labels).keys() - {OTHER} else labels
    is_constant = sum(changes[label].after > 0 for label in answers) == 1
    given_up = sum(changes[label].lost for label in answers if not changes[label].after)
    fallen = []
    for label, change in changes.items():
        is_abandoned = is_constant and given_up >= LEAST_GIVEN_UP and not change.after
        matters = change.falls_by_more_than(rule.tolerance or rule.margin)
        if matters and (is_abandoned or change.is_beyond_noise):
            fallen.append(change.in_words(f"the recall of `{label}`"))
    return fallen


def fallen_among(
    rare: Iterable[str],
    labels: Positions,
    baseline: Sequence[float],
    proposed: Sequence[float],
    clusters: Sequence[Hashable],
    rule: Rule,
) -> list[str]:
    """Words each `rare` label that falls beyond noise. The other labels only show how much noise there is."""
    changes = _tested(_by_label(labels, baseline, {}), _by_label(labels, proposed, {}), clusters)
    return [
        changes[label].in_words(f"the recall of `{label}`")
        for label in rare
        if changes[label].is_beyond_noise and changes[label].falls_by_more_than(rule.tolerance or rule.margin)
    ]


def fallen_traits(
    traits: Positions,
    baseline: Sequence[float],
    proposed: Sequence[float],
    clusters: Sequence[Hashable],
    rule: Rule,
    found: tuple[Found, Found] = _NO_PARTS,
) -> list[str]:
    """Words each trait whose cases' score, or whose own recall if it has one, falls steeply and beyond noise."""
    by_score = {f"the score of the cases with `{trait}`": at for trait, at in traits.items()}
    fields = {trait: at for trait, at in traits.items() if trait in found[0] and trait in found[1]}
    old, new = (
        {f"the recall of `{trait}`": each for trait, each in _by_label(fields, scores, shares).items()}
        | {**_by_label(by_score, scores, {})}
        for scores, shares in zip((baseline, proposed), found, strict=True)
    )
    least = max(LEAST_TRAIT_FALL, rule.tolerance or rule.margin)
    return [
        change.in_words(subject)
        for subject, change in _tested(old, new, clusters).items()
        if change.is_beyond_noise and change.falls_by_more_than(least)
    ]


def fallen_exactness(
    baseline: Sequence[float], proposed: Sequence[float], clusters: Sequence[Hashable], rule: Rule
) -> list[str]:
    """Words a steep fall in the cases with full marks, where partial credit keeps the mean up."""
    subject = "the share of wholly right replies"
    old, new = (
        {subject: {at: float(each == 1) for at, each in enumerate(side)}} for side in (baseline, proposed)
    )
    change = _tested(old, new, clusters)[subject]
    is_steep = change.falls_by_more_than(max(LEAST_TRAIT_FALL, rule.tolerance or rule.margin))
    is_hidden = mean(proposed) - mean(baseline) >= rule.bar
    return [change.in_words(subject)] if is_steep and is_hidden and change.is_beyond_noise else []


def losing_labels(
    labels: Positions, baseline: Sequence[float], proposed: Sequence[float], clusters: Sequence[Hashable]
) -> list[str]:
    """Words each label that loses beyond noise, where only the disagreements have labels and recall is unknown."""
    old, new = _by_label(labels, baseline, {}), _by_label(labels, proposed, {})
    changes = {label: _lost_and_won(old[label], new[label], clusters) for label in labels}
    return [
        f"on inputs labelled `{label}` it loses {changes[label][0]} disagreements and wins {changes[label][1]}"
        for label in _beyond_noise(changes)
    ]


def _tested(baseline: _Scores, proposed: _Scores, clusters: Sequence[Hashable]) -> dict[str, _Change]:
    """The change of each label or trait, under tests whose risk they all share."""
    counts = {name: _lost_and_won(baseline[name], proposed[name], clusters) for name in baseline}
    beyond_noise = {*_beyond_noise(counts), *_collapsed(baseline, proposed, clusters)}
    return {
        name: _Change(
            before=rounded(mean(baseline[name].values())),
            after=rounded(mean(proposed[name].values())),
            lost=lost,
            is_beyond_noise=name in beyond_noise,
        )
        for name, (lost, _) in counts.items()
    }


def _beyond_noise(changes: Mapping[str, tuple[int, int]]) -> list[str]:
    # Tarone's correction: a label with too few changed clusters to raise an alarm takes no share of the risk.
    tested = sum(0.5 ** (lost + won) <= FALSE_ALARMS for lost, won in changes.values())
    return [label for label, each in changes.items() if sign_test(*each) <= FALSE_ALARMS / max(1, tested)]


def _collapsed(baseline: _Scores, proposed: _Scores, clusters: Sequence[Hashable]) -> list[str]:
    """The labels that are no longer found at all, where the other labels lose too little for that to be chance.

    The sign test takes each loss for the toss of a coin, and so can say nothing of a rare label. Here the
    chance of a loss is the one seen on the other labels.
    """
    found, kept = (
        {label: {clusters[i] for i, score in each.items() if score} for label, each in scores.items()}
        for scores in (baseline, proposed)
    )
    gone = {label for label in found if len(found[label]) >= LEAST_COLLAPSE and not kept[label]}
    others = found.keys() - gone
    # One imagined loss and one kept cluster, so that a few cases without a loss do not rule it out.
    rate = (sum(len(found[label] - kept[label]) for label in others) + 1) / (
        sum(len(found[label]) for label in others) + 2
    )

    def chance(size: int) -> float:
        """At most this, that some label loses all its clusters, and so many or more."""
        return math.fsum(rate ** len(each) for each in found.values() if len(each) >= size)

    return [label for label in gone if chance(len(found[label])) <= FALSE_COLLAPSES]


def _lost_and_won(
    baseline: Mapping[int, float], proposed: Mapping[int, float], clusters: Sequence[Hashable]
) -> tuple[int, int]:
    """How many clusters of these cases got worse, and how many better."""
    gains: dict[Hashable, float] = defaultdict(float)
    for i in baseline:
        gains[clusters[i]] += proposed[i] - baseline[i]
    totals = [rounded(gain) for gain in gains.values()]
    return sum(total < 0 for total in totals), sum(total > 0 for total in totals)


def sign_test(lost: int, won: int) -> float:
    """The chance of so few wins if winning were as likely as losing. It is not worked out above a half."""
    if won >= lost:
        return 1.0
    ways, total = 1, 0
    for wins in range(won + 1):
        total, ways = total + ways, ways * (lost + won - wins) // (wins + 1)
    return total / (1 << (lost + won))
