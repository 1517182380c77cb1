"""Adds a pool of unlabelled inputs to the holdout: the commonest first, then in an order that their text decides."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import median

from promptsearch.config.target import TargetConfig
from promptsearch.digests import digest_data, digest_text
from promptsearch.evalset.case import Case, normalise, short_hash
from promptsearch.evalset.grouping import Grouping, group_cases
from promptsearch.evalset.identity import aliases, identified
from promptsearch.evalset.quotes import QuoteFinder, shown_beside
from promptsearch.evalset.sealed import SealedHoldout
from promptsearch.evalset.splits import Evalset
from promptsearch.evalset.weights import commonest

MOST_COMPARED, MOST_GRADED = 5000, 100
"""The inputs that are used, unless the config says. The first holds 60 disagreements if one output in 80
differs. The second is for evals that grade every input, and fits a judge into the default budget."""
SPARE = 2
"""So many times the inputs that are wanted are grouped, since some turn out to be near a seen case."""
LONGEST_ANSWER_WORDS = 8
"""Two prompts seldom word a longer answer alike."""


def needs_labels(settings: TargetConfig, labelled: Sequence[Case]) -> bool:
    """Whether an input cannot be graded without its right answer. A Python eval is taken to read it, if any."""
    may_read = not labelled or any(case.expected for case in labelled)
    return any(each.needs_expected or (each.kind == "python" and may_read) for each in settings.evals)


def in_order(inputs: Iterable[Case], labelled: Iterable[Case]) -> list[Case]:
    """The distinct inputs that no labelled case has. Adding or moving rows changes no two inputs' order."""
    distinct = {normalise(case.input): case for case in sorted(inputs, key=lambda case: case.key)}
    texts = distinct.keys() - {normalise(case.input) for case in labelled}
    return [distinct[text] for text in sorted(texts, key=lambda text: digest_text(f"order:{text}"))]


def with_pool(
    evalset: Evalset, labelled: Sequence[Case], inputs: Sequence[Case], most: int | None
) -> Evalset:
    """The evalset whose holdout has its labelled cases first, then the inputs that are near no seen case."""
    most = most or (MOST_COMPARED if any(case.awaits_label for case in inputs) else MOST_GRADED)
    ordered = in_order(inputs, labelled)
    weights = _weights(evalset, [*labelled, *ordered], inputs)
    # A comparison stops early, and could miss the few inputs that are most of the traffic.
    common = [ordered[at] for at in commonest([weights.get(case.key, 1) for case in ordered])]
    pool = [*dict.fromkeys([*common, *ordered])][: SPARE * most]
    distinct = {case.key: case for case in labelled}.values()
    grouping = group_cases(identified([*distinct, *pool]), len(distinct))
    cases, templates = _joined(grouping)
    seen_hashes = {case.hash for case in evalset.seen}
    seen_clusters = {cases[case.key].cluster for case in evalset.seen}
    seen_templates = set(evalset.templates.values())
    shown = shown_beside(evalset.seen, cases.values())

    def is_seen(case: Case) -> bool:
        is_near = case.cluster in seen_clusters or templates.get(case) in seen_templates
        return is_near or case.hash in shown or not seen_hashes.isdisjoint(aliases(case))

    held = [cases[key] for key in evalset.holdout.hash_each(lambda case: case.key)]
    drawn = [cases[case.key] for case in pool]
    kept = [case for case in drawn if not is_seen(case)][:most]
    left_out = (*evalset.holdout.left_out, *(case.hash for case in drawn if is_seen(case)))
    quotes = QuoteFinder([*held, *kept], evalset.seen)
    whole = SealedHoldout([*held, *kept], left_out, templates, grouping.template_by_text, quotes)
    holdout = whole.without(set(left_out))
    digest = digest_data([evalset.digest, holdout.digest])
    return replace(evalset, digest=digest, holdout=holdout, weights=weights)


def _weights(evalset: Evalset, cases: Iterable[Case], inputs: Iterable[Case]) -> dict[str, float]:
    """The evalset's weights, with the rows that the pool has of each of these cases where that is not one."""
    rows: dict[str, float] = defaultdict(float)
    for case in inputs:
        rows[normalise(case.input)] += case.weight
    logged = {case.key: count for case in cases if (count := rows.pop(normalise(case.input), 1)) != 1}
    return {**evalset.weights, **logged}


def _joined(grouping: Grouping) -> tuple[dict[str, Case], dict[Case, str]]:
    """Each case by its key, joined to its near-duplicates among all of them; and its template's hash."""
    by_key, templates = {}, {}
    for cluster in grouping.clusters:
        name = min(case.cluster for case in cluster)
        for case in cluster:
            by_key[case.key] = joined = replace(case, joined=name)
            if template := grouping.templates.get(case):
                templates[joined] = short_hash(f"template:{template}")
    return by_key, templates


def pool_notes(evalset: Evalset, path: str, asks_labels: bool) -> Iterator[str]:
    """Says how the pool will be used, and when it will save no labels."""
    if not asks_labels:
        yield f"{path}: the evals need no expected answer, so its inputs are graded like any holdout case."
        return
    yield f"{path}: {evalset.holdout.unlabelled:,} inputs are held out, to be labelled where the prompts disagree."
    words = [len(case.expected[0].split()) for case in evalset.seen if case.expected]
    is_data = any(answer.startswith(("{", "[")) for case in evalset.seen for answer in case.expected)
    if words and median(words) > LONGEST_ANSWER_WORDS and not is_data:
        yield (
            "warning: the answers are free text, so nearly all outputs will differ, and labelling only "
            "disagreements brings no saving. With the eval `llm-rubric` a judge grades the pool, and no labels "
            "are needed."
        )
