"""Assigns each cluster a split from its own content, so that adding or reordering rows shows no holdout case."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from promptsearch.config.evals import EvalConfig
from promptsearch.config.evalset import Splits
from promptsearch.digests import digest_data
from promptsearch.evalset.case import Case, Split, short_hash
from promptsearch.evalset.grouping import Grouping, group_cases
from promptsearch.evalset.identity import identified
from promptsearch.evalset.labels import closed_labels, labels_to_guard
from promptsearch.evalset.quotes import QuoteFinder, shown_beside
from promptsearch.evalset.sealed import SealedHoldout
from promptsearch.evalset.sketch import Sketcher
from promptsearch.evalset.traits import traits_to_guard

_MOST_SEEN_FIRST: tuple[Split, ...] = ("tuning", "validation", "holdout")

LEAST_KEPT = 2 / 3
"""When joining the most seen split would leave less of the holdout than this, clusters are drawn whole."""
MAIN_TEMPLATE = 1 / 3
"""A template with this part of a cluster has a say in its split. One linking row cannot outvote two."""


@dataclass(frozen=True)
class Evalset:
    """A target's cases by split, with the holdout sealed."""

    digest: str
    tuning: tuple[Case, ...]
    validation: tuple[Case, ...]
    holdout: SealedHoldout
    checks: tuple[EvalConfig, ...]
    """The cases' own checks, so that the judge and the files they need are known before any call."""
    labels: Mapping[str, str]
    """The closed set of answers, if the seen cases have one: how each is written, by its `Case.label`."""
    templates: Mapping[Case, str] = field(repr=False)
    """The hash of each seen case's template, if it has one."""
    origin_columns: tuple[str, ...]
    """The columns that tie cases to an original."""
    as_version_1: Callable[[], Evalset] = field(repr=False, compare=False)
    """Splits the same cases as openings of version 1 had them: by their own hashes, with no grouping."""
    weights: Mapping[str, float] = field(default_factory=dict, repr=False)
    """By key, how many rows a case stands for, where that is not 1."""

    @property
    def seen(self) -> tuple[Case, ...]:
        return (*self.tuning, *self.validation)

    @cached_property
    def guarded_labels(self) -> Mapping[str, str]:
        """The labels whose recall may not fall."""
        return labels_to_guard(self.seen, self.labels)

    @cached_property
    def guarded_traits(self) -> tuple[str, ...]:
        """The traits whose cases may not fall steeply."""
        return traits_to_guard(self.seen, self.guarded_labels)

    def weights_of(self, holdout: SealedHoldout) -> tuple[float, ...]:
        """The weight of each case, in the order of scoring. Empty if all cases of the evalset have 1."""
        keys = holdout.hash_each(lambda case: case.key) if self.weights else ()
        return tuple(self.weights.get(key, 1.0) for key in keys)

    def sketcher(self) -> Sketcher:
        return self.holdout.sketcher_with(self.seen)

    def sizes(self) -> dict[str, int]:
        return {"tuning": len(self.tuning), "validation": len(self.validation), "holdout": len(self.holdout)}

    def regrouping(self) -> list[str]:
        """The digest of the splits, unless they are as in version 1, whose unfinished runs can then go on."""
        now, before = (
            digest_data([[case.key for case in each.tuning], [case.key for case in each.validation]])
            for each in (self, self.as_version_1())
        )
        return [] if now == before else [now]

    def for_version(self, version: int) -> Evalset:
        """The splits that an opening of this version rests on."""
        return self.as_version_1() if version == 1 else self


def split_cases(cases: Iterable[Case], shares: Splits) -> Evalset:
    """Splits the distinct cases. A holdout case whose cluster also stands in a seen split is left out."""
    distinct = list({case.key: case for case in cases}.values())

    def as_version_1() -> Evalset:
        points = {case: case.cluster for case in distinct}
        return _evalset(points, {}, Grouping([], {}, {}, ()), shares, as_version_1)

    grouping = group_cases(identified(distinct), len(distinct))
    points: dict[Case, str] = {}
    templates: dict[Case, str] = {}
    for cluster, point in zip(grouping.clusters, _points(grouping, shares), strict=True):
        name = min(case.cluster for case in cluster)
        for case in cluster:
            joined = case if case.cluster == name else replace(case, joined=name)
            points[joined] = point
            if template := grouping.templates.get(case):
                templates[joined] = short_hash(f"template:{template}")
    return _evalset(points, templates, grouping, shares, as_version_1)


def _points(grouping: Grouping, shares: Splits) -> list[str]:
    """For each cluster, the hash that draws its split. The larger it is, the more the split is seen."""
    # With its members' largest hash, a new row can take a case out of the holdout but never bring one in.
    largest = [max(case.cluster for case in cluster) for cluster in grouping.clusters]
    kept = lost = 0
    for cluster, point in zip(grouping.clusters, largest, strict=True):
        if _drawn(point, shares) == "holdout":
            kept += len(cluster)
        elif len(cluster) > 1:
            lost += sum(_drawn(case.cluster, shares) == "holdout" for case in cluster)
    if kept >= LEAST_KEPT * (kept + lost):
        return largest
    # Nearly every large cluster has a seen member, so an evalset made of them would have no holdout.
    return [_point_of_whole(cluster, grouping.templates) for cluster in grouping.clusters]


def _point_of_whole(cluster: Sequence[Case], templates: Mapping[Case, str]) -> str:
    """Draws a cluster by its main templates, or else by one member. A cluster of one keeps its own hash."""
    members = {case.cluster: templates.get(case) for case in cluster}
    counts = Counter(filter(None, members.values()))
    main = [each for each, count in counts.items() if count > 1 and count >= MAIN_TEMPLATE * len(members)]
    # Hashing again picks a member without regard to the split that it draws.
    return max(map(short_hash, main), default=min(members, key=short_hash))


def _evalset(
    points: Mapping[Case, str],
    templates: Mapping[Case, str],
    grouping: Grouping,
    shares: Splits,
    as_version_1: Callable[[], Evalset],
) -> Evalset:
    cases = sorted(points, key=lambda case: case.key)
    # Where a cluster is stated in several splits, its other cases join the one that is seen most.
    stated = {c.cluster: split for split in reversed(_MOST_SEEN_FIRST) for c in cases if c.split == split}
    # A file with only `train` and `test` gives up part of `train` for validation.
    borrows = all(case.split in ("tuning", "holdout") for case in cases)
    by_split: dict[Split, list[Case]] = {split: [] for split in _MOST_SEEN_FIRST}
    for case in cases:
        split = case.split or stated.get(case.cluster) or _drawn(points[case], shares)
        is_lent = borrows and _position(points[case]) * (1 - shares.holdout) < shares.validation
        by_split["validation" if is_lent and split == "tuning" else split].append(case)

    tuned = {case.hash for case in by_split["tuning"]}
    seen = [*by_split["tuning"], *by_split["validation"]]
    seen_hashes = {hash_ for case in seen for hash_ in (case.hash, case.cluster)}
    leaked = {case.hash for case in by_split["holdout"] if {case.hash, case.cluster} & seen_hashes}
    leaked |= shown_beside(seen, by_split["holdout"])
    quotes = QuoteFinder(by_split["holdout"], seen)
    holdout = SealedHoldout(by_split["holdout"], (), templates, grouping.template_by_text, quotes)
    return Evalset(
        digest=digest_data([case.key for case in cases]),
        tuning=tuple(by_split["tuning"]),
        validation=tuple(case for case in by_split["validation"] if case.hash not in tuned),
        holdout=holdout.without(leaked),
        checks=tuple({id(check): check for case in cases for check in case.checks}.values()),
        labels=closed_labels(seen),
        templates={case: templates[case] for case in seen if case in templates},
        origin_columns=grouping.origin_columns,
        as_version_1=as_version_1,
    )


def _position(point: str) -> float:
    """A hash as a number from 0 to 1."""
    return int(point, 16) / (1 << 4 * len(point))


def _drawn(point: str, shares: Splits) -> Split:
    # The holdout has its own end of the range: changing the other two shares moves no case into it.
    position = _position(point)
    if position < shares.holdout:
        return "holdout"
    return "validation" if position < shares.holdout + shares.validation else "tuning"
