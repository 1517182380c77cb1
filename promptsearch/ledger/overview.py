"""What `promptsearch ledger` shows: each scoring's outcome, and the budget that is left."""

from dataclasses import dataclass
from datetime import UTC
from pathlib import Path

from promptsearch.config.project import open_project
from promptsearch.git import Repo
from promptsearch.ledger.branch import Ledger
from promptsearch.ledger.consistency import contradiction
from promptsearch.ledger.log import Log, quarter_of
from promptsearch.records.entries import Scoring
from promptsearch.records.record import BASELINE, now
from promptsearch.stats.claims import claims
from promptsearch.target import Target, load_target
from promptsearch.terminal import aligned, percent


@dataclass(frozen=True)
class ScoringRow:
    time: str
    run_id: str
    target: str
    cases: int
    outcome: str  # A verdict, or `eval`, `unfinished` or `inconsistent`.
    chosen: str
    scores: dict[str, float | None]


@dataclass(frozen=True)
class ScoringsLeft:
    target: str
    used: int
    allowed: int
    left: int
    lifetime: int
    unseen_cases: int
    left_out_cases: int


@dataclass(frozen=True)
class LedgerOverview:
    quarter: str
    entries: int
    scorings: list[ScoringRow]
    budgets: list[ScoringsLeft]

    def as_text(self) -> str:
        header = ("Opened (UTC)", "Run", "Target", "Cases", "Baseline", "Chosen", "Outcome")
        intact = "The ledger is intact: the chain holds and commits only append."
        budgets = (
            f"{each.target}: {each.left} of {each.allowed} scorings left in {self.quarter}; {each.lifetime} "
            f"used in all. {each.unseen_cases:,} holdout cases are unseen, {each.left_out_cases:,} left out."
            for each in self.budgets
        )
        table = [*aligned([header, *map(_cells, self.scorings)]), ""] if self.scorings else []
        return "\n".join([*table, intact if self.entries else "The ledger is empty.", *budgets])


def read_overview(config: Path, only: str | None) -> LedgerOverview:
    """Reads the ledger and sums it up, for the target `only` or for all."""
    project = open_project(config)
    targets = [load_target(project, name) for name in project.target_names(only)]
    log = Ledger(Repo.containing(config), project).read()
    # A target's scorings are known by their cases too, since it may have been renamed.
    holdout = {hash_ for target in targets for hash_ in target.evalset.holdout.aliases}
    rows = [
        _row(each)
        for each in log.scorings
        if only in (None, each.opening.target) or not holdout.isdisjoint(each.opening.cases.holdout.split())
    ]
    return LedgerOverview(
        quarter_of(now()), len(log.ends), rows, [_scorings_left(log, each) for each in targets]
    )


def _row(scoring: Scoring) -> ScoringRow:
    opening = scoring.opening
    return ScoringRow(
        time=opening.time.astimezone(UTC).isoformat(),
        run_id=opening.run_id,
        target=opening.target,
        cases=scoring.size,
        outcome=_outcome(scoring),
        chosen=opening.chosen,
        scores={name: entry.score for name, entry in scoring.scores.items()},
    )


def _outcome(scoring: Scoring) -> str:
    if scoring.missing:
        return scoring.why_missing
    if contradiction(scoring):
        return "inconsistent"
    return "eval" if scoring.opening.purpose == "eval" else str(claims(scoring, 0).verdict)


def _scorings_left(log: Log, target: Target) -> ScoringsLeft:
    holdout = log.unseen_by(target)
    used, allowed = log.used(holdout.aliases, now()), target.project.config.holdout.scorings_per_quarter
    return ScoringsLeft(
        target=target.name,
        used=used,
        allowed=allowed,
        left=max(0, allowed - used),
        lifetime=log.lifetime(holdout.aliases),
        unseen_cases=len(holdout),
        left_out_cases=len(holdout.left_out),
    )


def _cells(row: ScoringRow) -> tuple[str, ...]:
    scores = {name: percent(score) for name, score in row.scores.items()}
    baseline = scores.get(BASELINE, "")
    chosen = "" if row.chosen == BASELINE else f"{row.chosen} {scores.get(row.chosen, '')}"
    opened = row.time[:16].replace("T", " ")
    return (opened, row.run_id, row.target, str(row.cases), baseline, chosen, row.outcome)
