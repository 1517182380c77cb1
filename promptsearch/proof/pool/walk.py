"""Has the variants answer the pool's inputs in order, until enough of their outputs differ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from promptsearch.budget.meter import OutOfBudget
from promptsearch.evalset.case import Case
from promptsearch.evalset.unseal import unseal
from promptsearch.ledger.log import Log
from promptsearch.ledger.pool import pair_of
from promptsearch.ledger.recorded import Versions, differ, versions_of
from promptsearch.proof.fallbacks import count_fallbacks
from promptsearch.proof.keeper import Declaration, Opened
from promptsearch.proof.measuring import MixedVersions, measure
from promptsearch.proof.pool.outputs import Outputs, disagree, locked, unlocked
from promptsearch.records.entries import OutputsEntry, Scoring, Serving, Stop
from promptsearch.records.record import BASELINE, now
from promptsearch.scoring.result import ScoredCase, costs_per_1k
from promptsearch.scoring.scorer import Scorer
from promptsearch.stats.intervals import p95_ms
from promptsearch.stats.pool import stopping_point
from promptsearch.target import Target
from promptsearch.variant import Variant

SMALLEST_BATCH, LARGEST_BATCH = 8, 32
"""Inputs that are sent together. Few are then paid for past the stop, or lost when the budget ends."""


@dataclass(frozen=True)
class _Answered:
    """One input, answered by every variant."""

    differing: Outputs | None
    """None where they agree."""
    cut_off: frozenset[str]
    blocked: frozenset[str]
    results: Mapping[str, ScoredCase] = field(default_factory=dict)
    recorded: Mapping[str, Serving] = field(default_factory=dict)
    """In place of `results`, when an earlier scoring had the input answered."""


async def find_disagreements(
    target: Target, opened: Opened, declared: Declaration, scorer: Scorer, log: Log, versions: Versions
) -> OutputsEntry:
    """Walks the pool. An input that this pair has met keeps the outputs that it had then."""
    opening = opened.scoring.opening
    earlier = [
        each
        for each in log.before(opened.scoring)
        if pair_of(each.opening) == pair_of(opening)
        and set(opening.prompts.values()) <= set(each.opening.prompts.values())
        and not differ(versions_of(each), versions)
    ]
    try:
        return await _Walk(target, opened, declared, scorer).entry(earlier)
    except MixedVersions:
        if not earlier:
            raise
    # The model has changed since, so what it said then cannot stand beside what it says now.
    return await _Walk(target, opened, declared, scorer).entry([])


class _Walk:
    def __init__(self, target: Target, opened: Opened, declared: Declaration, scorer: Scorer) -> None:
        self._target, self._scoring, self._scorer = target, opened.scoring, scorer
        self._cases = unseal(opened.holdout)
        self._labelled = len(self._cases) - opened.holdout.unlabelled
        # An earlier attempt's opening may know the variants by other seeds' names.
        by_digest = {each.digest: each for name, each in declared.variants.items() if name != BASELINE}
        self._variants = {
            name: declared.variants[BASELINE] if name == BASELINE else by_digest[digest]
            for name, digest in opened.scoring.opening.prompts.items()
        }
        opening = opened.scoring.opening
        self._quoted = opened.holdout.copied_into(
            self._variants[opening.chosen].content, by_hand=not opening.seeds
        )
        self._answered: dict[int, _Answered] = {}
        self._versions: Versions = {}

    async def entry(self, earlier: Sequence[Scoring]) -> OutputsEntry:
        for each in earlier:
            self._recall(each)
        reached, stopped_by = await self._go()
        await self._block_fallbacks()
        scoring, answered = self._scoring, [self._answered[position] for position in range(reached)]
        return OutputsEntry(
            time=now(),
            run_id=scoring.opening.run_id,
            target=scoring.opening.target,
            opening=scoring.hash,
            labelled=self._labelled,
            reached=reached,
            stopped_by=stopped_by,
            differing={
                position: locked(each.differing, self._cases[position], scoring, position)
                for position, each in enumerate(answered)
                if each.differing
            },
            quoted=tuple(position for position in self._quoted if position < reached),
            serving={
                name: self._serving(name, variant, answered) for name, variant in self._variants.items()
            },
        )

    async def _go(self) -> tuple[int, Stop]:
        """Returns how many inputs count, and why no more do."""
        wanted, size = self._scoring.opening.rule.disagreements or 0, len(self._cases)
        differs: list[bool] = []
        while (stop := stopping_point(differs, wanted)) is None:
            if (start := len(differs)) == size:
                return size, "end"
            count = min(max(SMALLEST_BATCH, wanted - sum(differs)), LARGEST_BATCH, size - start)
            # One recalled input at a time, so that no call is made past a stop that the ledger has already.
            batch = range(start, start + (1 if start in self._answered else count))
            try:
                await self._answer([position for position in batch if position not in self._answered])
            except OutOfBudget:
                if start < max(self._labelled, self._target.settings.min_cases.holdout):
                    raise
                return start, "budget"
            differs += [at >= self._labelled and self._answered[at].differing is not None for at in batch]
        return stop, "disagreements"

    async def _answer(self, positions: Sequence[int]) -> None:
        cases = [self._cases[position] for position in positions]
        measured = await measure(
            self._scorer, cases, self._scoring, dict.fromkeys(self._variants.values(), ())
        )
        self._settle(measured.versions)
        for index, (position, case) in enumerate(zip(positions, cases, strict=True)):
            results = {name: measured.results[each, index][0] for name, each in self._variants.items()}
            outputs = {name: result.output for name, result in results.items()}
            cut_off = frozenset(name for name, output in outputs.items() if output.finish == "length")
            blocked = frozenset(name for name, output in outputs.items() if output.is_withheld)
            self._answered[position] = _Answered(self._if_differing(outputs, case), cut_off, blocked, results)

    async def _block_fallbacks(self) -> None:
        replies = {at: [each.results[BASELINE]] for at, each in self._answered.items() if each.results}
        baseline = self._variants[BASELINE]
        for at in await count_fallbacks(baseline, replies, self._cases, self._scorer, self._target):
            self._answered[at] = replace(self._answered[at], blocked=self._answered[at].blocked | {BASELINE})

    def _recall(self, earlier: Scoring) -> None:
        if (entry := earlier.outputs) is None or differ(versions_of(earlier), self._versions):
            return
        opening = self._scoring.opening
        by_digest = {digest: name for name, digest in earlier.opening.prompts.items() if name != BASELINE}
        names = {
            name: name if name == BASELINE else by_digest[each] for name, each in opening.prompts.items()
        }
        serving = {ours: entry.serving[theirs] for ours, theirs in names.items()}
        had = {hash_: at for at, hash_ in enumerate(earlier.opening.cases.measured.split()[: entry.reached])}
        for position, hash_ in enumerate(opening.cases.measured.split()):
            if (there := had.get(hash_)) is None or position in self._answered:
                continue
            case, differing = self._cases[position], None
            if there in entry.differing:
                said = unlocked(entry.differing[there], case, earlier, there)
                differing = self._if_differing({ours: said[theirs] for ours, theirs in names.items()}, case)
            cut_off = frozenset(name for name, each in serving.items() if there in each.cut_off)
            blocked = frozenset(name for name, each in serving.items() if there in each.blocked)
            self._answered[position] = _Answered(differing, cut_off, blocked, recorded=serving)
            self._settle(versions_of(earlier))

    def _if_differing(self, outputs: Outputs, case: Case) -> Outputs | None:
        return outputs if disagree(outputs, case, self._target.settings.evals) else None

    def _settle(self, versions: Versions) -> None:
        if differ(versions, self._versions):
            raise MixedVersions
        self._versions = {**self._versions, **versions}

    def _serving(self, name: str, variant: Variant, answered: Sequence[_Answered]) -> Serving:
        """Sums up one variant's calls. Cost and latency are as recorded when most of its outputs are."""
        results = [each.results[name] for each in answered if each.results]
        recorded = [each.recorded[name] for each in answered if each.recorded]
        versions = [*(each.versions for each in results), *(each.answered_by for each in recorded)]
        model = self._scorer.gateway.models[variant.model]
        if len(recorded) > len(results):
            p95, cost, billed = recorded[0].p95_ms, recorded[0].cost_per_1k_usd, recorded[0].billed_per_1k_usd
        else:
            p95 = round(p95_ms([each.seconds for each in results]), 1) if model.is_timed else None
            cost, billed = costs_per_1k(results) if model.price else (None, None)
        return Serving(
            answered_by=tuple(sorted({version for each in versions for version in each})),
            cut_off=tuple(position for position, each in enumerate(answered) if name in each.cut_off),
            blocked=tuple(position for position, each in enumerate(answered) if name in each.blocked),
            tokens=variant.tokens,
            p95_ms=p95,
            cost_per_1k_usd=cost,
            billed_per_1k_usd=billed,
        )
