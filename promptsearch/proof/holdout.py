"""Scores the declared variants on the holdout and logs the scores. No case or output leaves this module."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from promptsearch import terminal
from promptsearch.budget.meter import budget_needed
from promptsearch.concurrency import in_thread
from promptsearch.errors import InputError
from promptsearch.evalset.sealed import SealedHoldout
from promptsearch.evalset.unseal import unseal
from promptsearch.ledger.recorded import Recorded, Versions, recorded_scores, versions_by_role
from promptsearch.models.model import Model
from promptsearch.proof.case_scores import CaseScore, scores_by_eval
from promptsearch.proof.fallbacks import count_fallbacks
from promptsearch.proof.keeper import Declaration, Keeper, Opened
from promptsearch.proof.measuring import MixedVersions, measure
from promptsearch.records.entries import ScoreEntry, Scoring
from promptsearch.records.record import BASELINE, now, rounded
from promptsearch.scoring.found_labels import found_labels
from promptsearch.scoring.result import costs_per_1k
from promptsearch.scoring.scorer import Scorer
from promptsearch.stats.intervals import mean, p95_ms
from promptsearch.stats.labels import found_by_label
from promptsearch.stats.unearned import more_cut_off, unearned_gains
from promptsearch.target import Target
from promptsearch.variant import Variant

MOST_LOOKUPS = 3
"""The version that answers may not be the expected one. After two such surprises it is not settling."""


@dataclass(frozen=True)
class Logged:
    """A scoring, as the ledger now has it."""

    scoring: Scoring
    scorings_used: int
    was_recorded: bool
    """The ledger had the scoring already, so no call was made."""
    labels_needed: int = 0
    """On a pool: the labels that it still awaits, without which it has no scores."""


async def score_on_holdout(keeper: Keeper, declared: Declaration, scorer: Scorer) -> Logged:
    """Logs the opening, scores what the ledger has no score of yet, and logs the scores."""
    if keeper.target.rule.disagreements:
        raise InputError(
            "The holdout has `unlabelled` inputs, on which no score is known. Use another split."
        )
    versions = versions_by_role({*declared.origin.answered_by, *scorer.gateway.versions})
    for role in (role for role, answered in versions.items() if len(answered) > 1 and role != "proposer"):
        names = " and ".join(sorted(versions[role]))
        terminal.note(
            f"The {role} model answered as {names} in the search. The holdout is scored on one version."
        )
    opened = await in_thread(lambda: keeper.open(declared, versions))
    scoring, holdout = opened.scoring, opened.holdout
    missing = _missing(scoring, declared, keeper.target.live)
    cure = "Raise it, commit, and run the same command: it scores only what is missing."
    try:
        with keeper.in_private(scoring, scorer.gateway), budget_needed("the holdout was being scored", cure):
            scores = await _case_scores(scorer, opened, missing, versions, keeper.target)
    except MixedVersions:
        keeper.forget_replies(scoring)  # Replayed, they would end the same way.
        raise
    entries = [
        _entry(keeper, scoring, name, variant, holdout, scores[name], scorer.gateway.models[variant.model])
        for name, variant in missing.items()
    ]

    log = await in_thread(
        lambda: keeper.ledger.append(
            lambda log: [e for e in entries if e.name in log.current(scoring).missing]
        )
    )
    keeper.forget_replies(scoring)
    return Logged(log.current(scoring), log.used_by(log.current(scoring)), was_recorded=not missing)


def _missing(scoring: Scoring, declared: Declaration, live: Variant) -> dict[str, Variant]:
    """Finds the variants still to score. An earlier run's scoring may know them by other seeds' names."""
    by_digest = {variant.digest: variant for name, variant in declared.variants.items() if name != BASELINE}
    missing = {name: by_digest.get(scoring.opening.prompts[name], live) for name in scoring.missing}
    if BASELINE in missing:
        missing[BASELINE] = declared.variants[BASELINE]
    return missing


async def _case_scores(
    scorer: Scorer, opened: Opened, variants: Mapping[str, Variant], versions: Versions, target: Target
) -> dict[str, list[CaseScore]]:
    """Each name's score on each case: from the ledger where this pair has met the case, and else measured."""
    cases, opening = unseal(opened.holdout), opened.scoring.opening
    recorded = recorded_scores(opening, opened.earlier, versions)
    for _ in range(MOST_LOOKUPS):
        # Two names for one variant get one set of scores.
        known: dict[Variant, dict[int, Recorded]] = {}
        for name, variant in variants.items():
            known[variant] = known.get(variant) or recorded[name]
        fresh = await measure(scorer, cases, opened.scoring, known)
        versions = {**versions, **fresh.versions}
        expected, recorded = recorded, recorded_scores(opening, opened.earlier, versions)
        if recorded == expected:
            break
    else:
        raise MixedVersions

    def score_of(variant: Variant, position: int) -> CaseScore:
        if position in known[variant]:
            return CaseScore.recorded(known[variant][position])
        repeats = fresh.results[variant, position]
        return CaseScore.measured(repeats, target.judges, found_labels(cases[position], repeats, target))

    scores = {name: [score_of(variant, i) for i in range(len(cases))] for name, variant in variants.items()}
    if BASELINE not in scores:
        return scores
    replies = {at: each for (variant, at), each in fresh.results.items() if variant == variants[BASELINE]}
    for at, count in (await count_fallbacks(variants[BASELINE], replies, cases, scorer, target)).items():
        scores[BASELINE][at] = replace(scores[BASELINE][at], blocked=scores[BASELINE][at].blocked + count)
    scores[BASELINE] = [
        _with_benefit_of_doubt(case, [each[i] for each in scores.values()])
        for i, case in enumerate(scores[BASELINE])
    ]
    for name in scores.keys() - {BASELINE}:
        quoted = opened.holdout.copied_into(variants[name].content, by_hand=not opening.seeds)
        cut_off = more_cut_off(_cut_off(scores[name]), _cut_off(scores[BASELINE])) if target.judged else []
        scores[name] = _without_unearned_gains(scores[name], scores[BASELINE], quoted, cut_off)
    return scores


def _with_benefit_of_doubt(baseline: CaseScore, sides: Sequence[CaseScore]) -> CaseScore:
    """Where the judge would not grade the baseline, it is level with the best side: a refusal is no one's gain."""
    best = max(sides, key=lambda side: side.score)
    if not baseline.is_unknown or best.score == baseline.score:
        return baseline
    return replace(baseline, score=best.score, evals=best.evals, judged=best.judged)


def _without_unearned_gains(
    cases: Sequence[CaseScore], baseline: Sequence[CaseScore], quoted: Sequence[int], cut_off: Sequence[int]
) -> list[CaseScore]:
    """A candidate's cases, level with the baseline where it may not gain."""
    new, old = [case.score for case in cases], [case.score for case in baseline]
    blocked = {at for at, case in enumerate(baseline) if case.blocked}
    levelled = list(cases)
    for at in unearned_gains(new, old, quoted=quoted, blocked=blocked, cut_off=cut_off):
        # Floors are absolute, so the candidate's grades do not suffer for the baseline's blocked reply.
        evals = cases[at].evals if at in blocked else baseline[at].evals
        found = {
            label: min(share, baseline[at].found.get(label, 0)) for label, share in cases[at].found.items()
        }
        levelled[at] = replace(cases[at], score=old[at], evals=evals, found=found)
    return levelled


def _entry(
    keeper: Keeper,
    scoring: Scoring,
    name: str,
    variant: Variant,
    holdout: SealedHoldout,
    cases: Sequence[CaseScore],
    model: Model,
) -> ScoreEntry:
    opening, by_eval = scoring.opening, scores_by_eval(cases)
    scores = tuple(case.score for case in cases)
    is_live = name == BASELINE and variant.digest == keeper.target.live.digest
    cost, billed = costs_per_1k(cases) if model.price else (None, None)
    return ScoreEntry(
        time=now(),
        run_id=opening.run_id,
        target=opening.target,
        opening=scoring.hash,
        name=name,
        revision=keeper.target.places.revision if is_live else f"{opening.run_id}/{name}",
        prompt=variant.digest,
        evalset=opening.inputs.evalset,
        task=opening.task_of(name),
        judge=opening.judge,
        answered_by=tuple(sorted(frozenset().union(*(case.answered_by for case in cases)))),
        score=rounded(mean(case.score for case in cases)),
        cases=scores,
        clusters=holdout.clusters,
        must_not_regress=holdout.must_not_regress,
        evals={label: rounded(mean(s for s in scores if s is not None)) for label, scores in by_eval.items()},
        by_eval={} if list(by_eval.values()) == [scores] else by_eval,
        # A resumed opening, or a recorded score, may know other labels.
        found={
            label: {at: share for at, share in shares.items() if at in expecting}
            for label, shares in found_by_label(case.found for case in cases).items()
            if (expecting := set(opening.guarded.get(label, ())))
        },
        cut_off=_cut_off(cases),
        blocked=tuple(position for position, case in enumerate(cases) for _ in range(case.blocked)),
        judged={label: tuple(case.judged.get(label, ()) for case in cases) for label in keeper.target.judges},
        tokens=variant.tokens,
        p95_ms=_p95_ms(cases) if model.is_timed else None,
        cost_per_1k_usd=cost,
        billed_per_1k_usd=billed,
    )


def _cut_off(cases: Sequence[CaseScore]) -> tuple[int, ...]:
    return tuple(position for position, case in enumerate(cases) for _ in range(case.cut_off))


def _p95_ms(cases: Sequence[CaseScore]) -> float | None:
    """From the new timings if most cases have them, and else as recorded."""
    recorded = [case.recorded_p95_ms for case in cases if not case.seconds]
    if len(recorded) * 2 > len(cases):
        return recorded[0]
    return round(p95_ms([seconds for case in cases for seconds in case.seconds]), 1)
