"""What a run stores beside its manifest. None of it holds holdout text."""

from typing import Literal

from pydantic import AwareDatetime

from promptsearch.records.manifest import AuditReport, Spend
from promptsearch.records.record import VERSION, Record, Version
from promptsearch.records.terms import Verdict

Fate = Literal["baseline", "open", "rejected", "dropped", "accepted", "winner"]
"""`rejected` broke a constraint, `dropped` lost on evidence, `accepted` led its seed for a time."""
BETTER_AS_MESSAGES = "better_as_messages"
"""The `reason` of a trial that is its parent as a message list, and did clearly better than it."""

State = Literal["queued", "running", "completed", "failed", "cancelled"]
Step = Literal["setting up", "baseline", "trials", "finalising"]


class CaseResult(Record):
    case: str
    """The case's key, shortened."""
    split: Literal["tuning", "validation"]
    score: float
    """Repeats are averaged. The output and the grades are the first repeat's."""
    output: str
    evals: dict[str, tuple[float, str]]
    """Score and reason, by eval."""
    note: str = ""


class CaseRecord(Record):
    """A line of `cases.jsonl`: a tuning or validation case that the run scored."""

    schema_version: Version = VERSION
    case: str
    id: str | None
    split: Literal["tuning", "validation"]
    input: str
    expected: tuple[str, ...]


class TrialRecord(Record):
    """A line of `trials.jsonl`. While a run lasts, a later line for the same seed and trial replaces it."""

    schema_version: Version = VERSION
    seed: int | None
    """None for the baseline, which all seeds share, and for a hand-written candidate."""
    trial: int
    parents: tuple[int, ...]
    origin: str
    """How it was made: a proposal, a combination of proposals, a trim, and so on."""
    fate: Fate
    reason: str = ""
    """The constraint that rejected it."""
    detail: str = ""
    prompt: str
    other_texts: dict[str, str] = {}
    """Where the target has several texts: those after the first, by name."""
    prompt_name: str = "prompt"
    digest: str | None = None
    """Of all its texts, as the manifest has it."""
    tokens: int
    tuning: float | None = None
    """Its mean score on the tuning cases that it met, which are not a random sample."""
    validation: float | None = None
    best: float | None = None
    """Its seed's estimated leading score when it was judged."""
    calls: int = 0
    usd: float = 0.0
    """What its seed had spent when it was judged."""
    results: tuple[CaseResult, ...] = ()

    @property
    def texts(self) -> dict[str, str]:
        return {self.prompt_name: self.prompt} | self.other_texts

    @property
    def shown(self) -> str:
        """Its one text, or each of several under its name."""
        if not self.other_texts:
            return self.prompt
        return "\n\n".join(f"=== {name} ===\n\n{text.rstrip()}" for name, text in self.texts.items())


class SeedOutcome(Record):
    seed: int
    trial: int
    """The winner's number; 0 when nothing beat the baseline."""
    prompt: str
    other_texts: dict[str, str] = {}
    scores: tuple[float, ...]
    """On validation, in the evalset's order."""
    baseline: tuple[float, ...]
    stopped: str
    """Why the seed ended."""
    rejections: dict[str, int] = {}
    case_cost: tuple[float, float] = (0.0, 0.0)
    baseline_case_cost: tuple[float, float] = (0.0, 0.0)
    """Calls and dollars to score one case once."""
    saving: float = 0.0
    """The part of a task call's cost that the winner saves."""
    audit: AuditReport = AuditReport()
    move_audit: AuditReport | None = None
    """In a migration, the first seed has that of the live prompt on the new model."""
    refused: str | None = None
    """The digest of a winner that the audit rejected. Another seed may have found the same."""


class SearchRecord(Record):
    """`search.json`: all that choosing and scoring need from a finished search."""

    schema_version: Version = VERSION
    run_id: str
    target: str
    setup: str
    """The digest of everything but seeds and budget that decided the search's course."""
    budget: dict[str, float]
    all_seeds: tuple[int, ...]
    """The whole run's seeds, of which this record may hold some."""
    outcomes: tuple[SeedOutcome, ...]
    answered_by: tuple[str, ...] = ()
    spend: Spend


class SeedStatus(Record):
    seed: int
    trials: int = 0
    best: float | None = None
    """The leader's score: an optimistic estimate until it has been validated."""
    calls: int = 0
    usd: float = 0.0
    used: float = 0.0
    """The part of its budget share that is spent."""
    stopped: str | None = None
    minutes_left: float | None = None
    """At its pace so far. None until it has one."""


class Batch(Record):
    """Work whose size is known beforehand, such as scoring the holdout."""

    name: str
    calls: int
    sent: int = 0
    minutes_left: float | None = None


class Status(Record):
    """`status.json`."""

    schema_version: Version = VERSION
    run_id: str
    """Empty while the run is queued."""
    target: str
    setup: str
    but_proposer: str | None = None
    """As `setup`, without the proposer, which may be changed until it has answered."""
    config: str | None = None
    """As it was named, when that is not the default."""
    state: State = "queued"
    step: Step = "setting up"
    started: AwareDatetime
    updated: AwareDatetime
    seeds: tuple[SeedStatus, ...] = ()
    batch: Batch | None = None
    spend: Spend = Spend()
    max_minutes: float | None = None
    verdict: Verdict | None = None
    unproven: bool = False
    """It found a candidate and stopped before the holdout."""
    error: str | None = None


class Winner(Record):
    """What a search chose for the holdout. A later search can start from it."""

    baseline: str
    """The digest of the live texts that it was held against."""
    texts: dict[str, str]


class RunEntry(Record):
    """A line of the runs log: a finished run, whether or not it opened the holdout."""

    schema_version: Version = VERSION
    run_id: str
    target: str
    time: AwareDatetime
    verdict: Verdict
    spend: Spend
    config: str | None = None
    """The config's path. Targets of two configs may share a name."""
    opening: str | None = None
    """The hash of the ledger entry that its verdict rests on."""
    winner: Winner | None = None
