"""One variant with its per-case results."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from promptsearch.budget.cost import Cost, total
from promptsearch.evalset.case import Case
from promptsearch.prompt.prompt import Prompt
from promptsearch.records.record import rounded
from promptsearch.records.run import CaseRecord, CaseResult, Fate, TrialRecord
from promptsearch.scoring.result import ScoredCase
from promptsearch.scoring.validation import Validated
from promptsearch.stats.intervals import mean
from promptsearch.variant import Variant

PROBE = -1
"""The number of a variant that is scored but not recorded."""
KEY_LENGTH = 12
STORED_CHARACTERS = 4000


@dataclass(eq=False)
class SeedTrial:
    number: int
    variant: Variant
    parents: tuple[SeedTrial, ...] = ()
    origin: str = "baseline"
    fate: Fate = "open"
    reason: str = ""
    detail: str = ""
    spent: Cost = field(default_factory=Cost)
    best: float | None = None
    results: dict[Case, list[ScoredCase]] = field(default_factory=dict)
    """Each case's repeats."""
    rejected_text: str | None = None
    """What was proposed, when no valid prompt could be made of it."""

    @property
    def prompt(self) -> Prompt:
        return self.variant.prompt

    @property
    def other_texts(self) -> dict[str, str]:
        """The texts after the first, by name, as they are stored."""
        return {name: prompt.text for name, prompt in self.variant.texts[1:]}

    def copy(self) -> SeedTrial:
        return replace(self, results={case: [*repeats] for case, repeats in self.results.items()})

    def score(self, case: Case) -> float:
        return mean(result.score for result in self.results[case])

    def scores(self, cases: Iterable[Case]) -> list[float]:
        return [self.score(case) for case in cases]

    def gains_over(self, other: SeedTrial) -> dict[Case, float]:
        """Its gain on each case that both have met."""
        return {case: self.score(case) - other.score(case) for case in self.results if case in other.results}

    @property
    def case_cost(self) -> Cost:
        """What scoring one case once has cost on average."""
        return total(first.cost for first, *_ in self.results.values()) * (1 / len(self.results))

    def validated(self, validation: Sequence[Case]) -> Validated:
        outputs = [self.results[case][0].output.text for case in validation]
        return Validated(self.variant, self.scores(validation), self.case_cost, outputs=outputs)

    def record(self, seed: int | None, validation: frozenset[Case]) -> TrialRecord:
        results = [
            CaseResult(
                case=case.key[:KEY_LENGTH],
                split="validation" if case in validation else "tuning",
                score=rounded(self.score(case)),
                output=first.output.text[:STORED_CHARACTERS],
                evals={name: (rounded(score), reason) for name, (score, reason) in first.grades.items()},
                note=first.output.note,
            )
            for case, (first, *_) in sorted(self.results.items(), key=lambda item: item[0].key)
        ]
        tuned = [result.score for result in results if result.split == "tuning"]
        validated = validation and validation <= self.results.keys()
        return TrialRecord(
            seed=seed if self.number else None,
            trial=self.number,
            parents=tuple(parent.number for parent in self.parents),
            origin=self.origin,
            fate=self.fate,
            reason=self.reason,
            detail=self.detail,
            prompt=self.prompt.text if self.rejected_text is None else self.rejected_text,
            other_texts=self.other_texts,
            prompt_name=self.variant.names[0],
            digest=self.variant.digest,
            tokens=self.variant.tokens,
            tuning=rounded(mean(tuned)) if tuned else None,
            validation=rounded(mean(self.scores(validation))) if validated else None,
            best=None if self.best is None else rounded(self.best),
            calls=round(self.spent.calls),
            usd=rounded(self.spent.usd),
            results=tuple(results),
        )


def case_record(case: Case, prompt: Prompt, validation: frozenset[Case]) -> CaseRecord:
    return CaseRecord(
        case=case.key[:KEY_LENGTH],
        id=case.id,
        split="validation" if case in validation else "tuning",
        input=prompt.question(case.variables)[:STORED_CHARACTERS],
        expected=case.expected,
    )
