"""The ledger's kinds of entry, and the scoring that they make up."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, JsonValue, NonNegativeFloat, NonNegativeInt

from promptsearch.records.record import BASELINE, VERSION, Record, Version
from promptsearch.records.terms import Convergent, Finalist, Fingerprint, Rule

ModelSettings = dict[str, JsonValue]
Family = Literal["different", "same", "unchecked"]


class CaseHashes(Record):
    """Each is a list of short hashes joined by spaces, which keeps a long ledger small and quick to read."""

    tuning: str
    validation: str
    holdout: str
    """The cases to be scored, in order."""
    left_out: str
    """Holdout cases that were not unseen."""
    seen_ids: str
    """The ids of tuning and validation cases. From version 2 each is hashed with a word of its case."""
    seen_templates: str = ""
    """The texts of tuning and validation cases without their numbers and addresses."""
    sketches: Annotated[str, Field(pattern=r"^([0-9a-f]{12}:[0-9a-f]{64}(:[0-9a-f]{12})* ?)*$")] = ""
    """Of each tuning and validation case that no earlier entry has sketched: its hash, a colon and its sketch."""
    formerly: str = ""
    """The other hashes under which earlier openings scored cases of `holdout`."""
    measured: str = ""
    """Each case of `holdout` as it is sent and graded."""

    @property
    def seen(self) -> set[str]:
        return {*self.tuning.split(), *self.validation.split()}

    @property
    def sketch_by_hash(self) -> dict[str, str]:
        return {hash_: sketch for hash_, _, sketch in (each.partition(":") for each in self.sketches.split())}


class Entry(Record):
    schema_version: Version = VERSION
    previous: str | None = None
    """The hash of the entry before. The ledger fills it in."""
    time: AwareDatetime
    run_id: str
    target: str


class OpenEntry(Entry):
    """Lands before any holdout case goes to a model."""

    kind: Literal["open"] = "open"
    purpose: Literal["search", "eval"] = "search"
    """`eval` scores one prompt, named `baseline`, and can propose nothing."""
    cases: CaseHashes
    holdout_digest: str
    labels: dict[str, tuple[int, ...]] = {}
    """With a closed set of labels, the positions in the holdout of the cases that expect each."""
    weights: tuple[NonNegativeFloat, ...] = ()
    """How many rows each holdout case stands for. Empty if the evalset has no equal rows and no weights."""
    has_all_fields: bool = False
    """Whether `labels` must have every field's. Without it, those of JSON under `equals` may be missing."""
    traits: dict[str, tuple[int, ...]] | None = None
    """By trait, the positions of the cases that have it. None where traits were not guarded."""
    rechecks: str | None = None
    """The hash of the opening that proposed this candidate. A recheck can only withdraw it, so it is free."""
    refreshes: str | None = None
    """The run whose choice this repeats. It keeps that run's finalists, and scores only the chosen one."""
    prompts: dict[str, str]
    """The digest of the baseline and of each seed's winner."""
    chosen: str
    """The name, among `prompts`, of the one that this scoring judges."""
    finalists: dict[str, Finalist] = {}
    rule: Rule
    strict_resolution: bool = False
    repeats: int
    convergent: tuple[Convergent, ...] = ()
    seeds: tuple[int, ...] = ()
    task: ModelSettings
    migrate_to: ModelSettings | None = None
    """The model that every prompt but the baseline is scored on, in a migration."""
    judge: ModelSettings | None = None
    proposer: ModelSettings | None = None
    family: Family | None = None
    """Whether proposer and judge are of one model family. None without a judge."""
    inputs: Fingerprint
    pipeline_sha: str
    """The commit that was measured."""
    workflow_run: str | None = None
    """The id of the Actions run, by which a re-run finds the opening that it already made."""

    @property
    def guarded(self) -> dict[str, tuple[int, ...]]:
        """The positions of each label and each trait."""
        return (self.traits or {}) | self.labels

    def task_of(self, name: str) -> ModelSettings:
        return self.task if name == BASELINE else self.migrate_to or self.task


class SeenEntry(Entry):
    """Cases that were searched on or shown without an opening. It spends no scoring."""

    kind: Literal["seen"] = "seen"
    cases: CaseHashes


class ScoreEntry(Entry):
    """One prompt's result. The first for a name in a scoring is final."""

    kind: Literal["score"] = "score"
    opening: str
    """The hash of the `open` entry."""
    name: str
    revision: str
    prompt: str
    evalset: str
    task: ModelSettings
    judge: ModelSettings | None = None
    answered_by: tuple[str, ...] = ()
    """The model versions that really answered."""
    score: float | None
    """None on a pool. There `cases` ends where the scoring stopped, and has 0 wherever the prompts agree."""
    cases: tuple[float, ...]
    """Each case's score, its repeats averaged, in the order of the opening's holdout."""
    clusters: tuple[int, ...]
    must_not_regress: tuple[int, ...] = ()
    """Positions in `cases`."""
    evals: dict[str, float] = {}
    """The mean score by eval."""
    by_eval: dict[str, tuple[float | None, ...]] = {}
    """Each case's score on each eval, or None where it does not apply. Empty if that would repeat `cases`."""
    found: dict[str, dict[NonNegativeInt, float]] = {}
    """For a label that is one part of the answer, by position: the share of the replies that have it. Where
    that is not recorded, the label's recall goes by `cases`."""
    cut_off: tuple[int, ...] | None = None
    """A position in `cases` for each reply that ended at `max_tokens`. None is not recorded."""
    blocked: tuple[int, ...] | None = None
    """The same for each reply that was refused, filtered or empty, or on which the application crashed."""
    judged: dict[str, tuple[tuple[float, ...], ...]] = {}
    """By judged eval, each case's score on each repeat. A case without that eval has none."""
    tokens: int
    p95_ms: float | None = None
    cost_per_1k_usd: float | None = None
    billed_per_1k_usd: float | None = None
    """The same with a warm prompt cache. None when the cache changed nothing."""


Stop = Literal["disagreements", "end", "budget"]
Locked = Annotated[
    str, Field(pattern=r"^([A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}([A-Za-z0-9+/]{2}|[A-Za-z0-9+/]=|==)$")
]
"""A text that only who has its case can read, in base 64."""


class Serving(Record):
    """What one prompt's calls on a pool showed. Its `score` entry repeats this."""

    answered_by: tuple[str, ...]
    cut_off: tuple[int, ...]
    blocked: tuple[int, ...]
    tokens: int
    p95_ms: float | None
    cost_per_1k_usd: float | None
    billed_per_1k_usd: float | None = None


class OutputsEntry(Entry):
    """Where the prompts disagree on a pool. It lands before anyone is asked for a label, and the first is final."""

    kind: Literal["outputs"] = "outputs"
    opening: str
    labelled: int
    """So many cases, at the start of the holdout, have their answers already."""
    reached: int
    """So many cases, from the start, count."""
    stopped_by: Stop
    differing: dict[NonNegativeInt, Locked]
    """By position, all prompts' outputs."""
    quoted: tuple[int, ...] = ()
    """The positions of the cases that stand in the chosen prompt."""
    serving: dict[str, Serving]

    @property
    def asked(self) -> list[int]:
        """The positions that need a label."""
        return sorted(position for position in self.differing if position >= self.labelled)


class LabelsEntry(Entry):
    """A person's answers to a pool's disagreements. It lands with the scores, and the first is final."""

    kind: Literal["labels"] = "labels"
    opening: str
    given: dict[NonNegativeInt, Locked | None]
    """By position, the label. None is a skip."""
    by_label: dict[str, tuple[int, ...]] = {}
    """With a closed set of labels, the positions of the disagreements that have each."""


Sighting = OpenEntry | SeenEntry
"""An entry that lists seen cases."""
LedgerEntry = OpenEntry | SeenEntry | ScoreEntry | OutputsEntry | LabelsEntry
AnyEntry = Annotated[LedgerEntry, Field(discriminator="kind")]


@dataclass(frozen=True)
class Scoring:
    """One opening of the holdout, with the scores that have landed."""

    opening: OpenEntry
    hash: str
    """The hash of the `open` entry."""
    scores: Mapping[str, ScoreEntry]
    last_hash: str
    """The hash of the last entry that counts towards it."""
    outputs: OutputsEntry | None = None
    labels: LabelsEntry | None = None

    @property
    def size(self) -> int:
        """How many cases, from the start of the holdout, it scores."""
        return self.outputs.reached if self.outputs else len(self.opening.cases.holdout.split())

    @property
    def why_missing(self) -> str:
        """What to show in place of a verdict while scores are missing."""
        return "awaiting_labels" if self.outputs else "unfinished"

    def slot(self, kind: str, position: int) -> str:
        """Names one locked text among all that a ledger holds."""
        return f"{self.hash}/{kind}/{position}"

    @property
    def missing(self) -> list[str]:
        return [name for name in self.opening.prompts if name not in self.scores]
