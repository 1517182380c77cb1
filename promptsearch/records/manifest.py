"""`manifest.json`: a run's claim. Numbers are shares, so 0.021 is 2.1 points."""

from promptsearch.prompt.tokens import TOKEN_COUNTER
from promptsearch.records.entries import Family, ModelSettings, Stop
from promptsearch.records.record import VERSION, Record, Version
from promptsearch.records.terms import (
    SELECTION_AXIS,
    Convergent,
    Finalist,
    Fingerprint,
    ResolutionCheck,
    Rule,
    Verdict,
)

INTERVAL_METHOD = "paired-t-95/clustered/pseudo-differences"
TOLERANCE_METHOD = f"{INTERVAL_METHOD}/extra-loss"


class Recall(Record):
    """The mean scores on the cases that expect one label."""

    cases: int
    baseline: float
    proposed: float


class Scores(Record):
    """On the holdout."""

    baseline: float | None
    winners: dict[str, float]
    """On a pool these are None and empty: the gain is known, and the scores are not."""
    proposed: str
    """The winner chosen before the holdout was opened."""
    gain: float
    paired_ci_vs_baseline: tuple[float, float]
    interval: str = INTERVAL_METHOD
    cases: int
    left_out: int
    repeats: int
    disagreement: float
    """The mean squared difference per case: for pass-or-fail scores, the share of cases that differ."""
    detectable_gain: float
    evals: dict[str, tuple[float, float]] = {}
    """Baseline and proposed, by eval."""
    breaches: tuple[str, ...] = ()
    """Floors, must-not-regress cases and labels that the proposed prompt fails."""
    labels: dict[str, Recall] = {}
    """Empty unless the answers are a closed set of labels."""
    constant: float | None = None
    """What always answering the commonest label would score."""
    cut_off: tuple[int, int] | None = None
    """The baseline's and the proposed prompt's replies that ended at `max_tokens`. None is not recorded."""
    blocked: tuple[int, int] | None = None
    """The same for the replies that were refused, filtered or empty, or on which the application crashed."""
    gain_over_rows: float | None = None
    """With each case counted as often as it occurs. None if the evalset has no equal rows and no weights."""
    opening_version: Version = 1
    """The ledger's version when the holdout was opened. It tells whose rules split and graded the cases."""

    @property
    def chosen(self) -> float | None:
        return None if self.baseline is None else self.baseline + self.gain


class Labelling(Record):
    """On a pool: the inputs that were compared, and what became of the disagreements among them."""

    inputs: int
    disagreements: int
    stopped_by: Stop
    needed: int
    """The labels that the run still awaits."""
    skipped: int
    won: int
    lost: int
    only_lost: dict[str, int] = {}
    """For each label on which the chosen prompt wins no disagreement, those that it loses."""


class Costs(Record):
    """What a prompt costs to run. None is unknown, never zero."""

    tokens: int
    baseline_tokens: int
    token_counter: str = TOKEN_COUNTER
    added_p95_ms: float | None = None
    cost_per_1k_usd: float | None = None
    baseline_cost_per_1k_usd: float | None = None
    billed_per_1k_usd: tuple[float, float] | None = None
    """The baseline's and the proposed prompt's cost with a warm prompt cache, if that changed either."""
    saving: float | None = None
    """The part of a call's cost that is saved with the cache and without; of tokens when calls have no price."""


class Arm(Record):
    """One prompt on one model, on the holdout."""

    score: float | None
    tokens: int
    p95_ms: float | None
    cost_per_1k_usd: float | None


class Drift(Record):
    """The change since the last prompt that was not a saving."""

    anchor: Arm
    gain: float
    interval: tuple[float, float]


class Migration(Record):
    to: ModelSettings
    old: Arm
    unchanged: Arm
    tuned: Arm | None
    """None when no seed changed the prompt."""


class Doubt(Record):
    """A fault that is commoner in the winner's replies than in the baseline's, but too rare to reject it."""

    fault: str
    replies: int
    baseline: int


class AuditReport(Record):
    compared: int = 0
    """How many of the winner's replies the proposer compared with the baseline's."""
    doubts: tuple[Doubt, ...] = ()


class ConstraintReport(Record):
    passed: bool = True
    rejected_candidates: int = 0
    reject_reasons: dict[str, int] = {}
    max_added_p95_ms: float | None = None
    audit: AuditReport = AuditReport()


class BlockWorth(Record):
    """What validation loses when the block is left out."""

    block: str
    worth: float
    interval: tuple[float, float]
    cases: int


class ChangedCase(Record):
    """A validation case on which the score rose or fell, with both outputs. Each text is shortened."""

    gain: float
    input: str
    expected: str
    baseline: str
    proposed: str


class ValidationReport(Record):
    """Self-reported evidence from the validation split."""

    baseline: float
    cases: int
    fixed: int = 0
    broken: int = 0
    block_worth: tuple[BlockWorth, ...] = ()
    shown: tuple[ChangedCase, ...] = ()
    dropped_labels: dict[str, int] = {}
    """How often the baseline gave each label of its prompt that no case expects, and the winner never gives."""
    declined: tuple[int, int] = (0, 0)
    """The baseline's and the winner's replies that only refuse, in words that the provider did not mark."""
    removed_cases: int = 0
    """How many tuning and validation cases have left the evalset since a run that proposed nothing."""

    @property
    def clear_worth(self) -> list[BlockWorth]:
        """The blocks whose interval excludes zero, the most valuable first. Version 1 stored others too."""
        clear = (each for each in self.block_worth if not each.interval[0] <= 0 <= each.interval[1])
        return sorted(clear, key=lambda each: -each.worth)


class TextRecord(Record):
    """The digests of one of a target's several texts. With them `promote` finds what was measured together."""

    baseline: str
    proposed: str
    anchor: str | None = None
    """Under the cost objective: the text that is to this one what `anchor_prompt` is to the first."""


class Spend(Record):
    calls: int = 0
    usd: float | None = 0.0
    minutes: float = 0.0


class Citation(Record):
    """The hashes of a scoring's first and last entries."""

    opening: str
    last: str


class Claims(Record):
    """The part of a manifest that the verifier recomputes from the ledger."""

    schema_version: Version = VERSION
    run_id: str
    target: str
    verdict: Verdict
    unproven: bool = False
    """The run stopped before the holdout, so nothing here is a claim."""
    seeds: tuple[int, ...]
    task: ModelSettings
    proposer: ModelSettings | None = None
    judge: ModelSettings | None = None
    answered_by: tuple[str, ...] = ()
    spb_risk: bool = False
    """Self-preference bias: proposer and judge are of one family."""
    family: Family | None = None
    resolution: dict[str, ResolutionCheck] = {}
    """By judge: whether any answer gained as much as it can resolve."""
    tuning_cases: str
    holdout_cases: str
    holdout_scorings_used: int | None = None
    rule: Rule
    selection_axis: str = SELECTION_AXIS
    finalists: dict[str, Finalist] = {}
    scores: Scores | None = None
    labelling: Labelling | None = None
    budget: Costs | None = None
    drift: Drift | None = None
    migration: Migration | None = None
    convergent_instructions: tuple[Convergent, ...] = ()
    prompt_digest: str | None = None
    """The digest of `winner.<ext>`, or of several texts' digests by name."""
    inputs: Fingerprint
    pipeline_sha: str | None = None
    ledger: Citation | None = None

    @property
    def inputs_version(self) -> Version:
        """The version that recorded `inputs`. A later one may have finished its scoring."""
        return self.scores.opening_version if self.scores else self.schema_version


class ScoredClaims(Claims):
    """The claims of a run that opened the holdout."""

    holdout_scorings_used: int
    scores: Scores
    budget: Costs


class Manifest(Claims):
    """A run's claims, with what it reports of itself and of its config."""

    holdout_scorings_per_quarter: int
    anchor_prompt: str | None = None
    """Under the cost objective: the text that this saving, and later ones, are held against."""
    unpinned: tuple[str, ...] = ()
    """The paths that the user's code was allowed to read without their being inputs."""
    unsent: tuple[str, ...] = ()
    """The evalset's columns that the model or application was not given."""
    untried_targets: tuple[str, ...] = ()
    """The other targets that may have the same prompt, and could not be run."""
    intended: tuple[str, ...] = ()
    """The stops that the config lifted."""
    texts: dict[str, TextRecord] = {}
    """By name. Empty for a target with one text."""
    constraints: ConstraintReport = ConstraintReport()
    validation: ValidationReport | None = None
    spend: Spend = Spend()
    refreshes: str | None = None
    """After a refresh: the run that first proposed the candidate. `validation` and `spend` are that run's."""

    @property
    def first_run_id(self) -> str:
        """The id by which people know the candidate, and after which its branch is named."""
        return self.refreshes or self.run_id


def split_reference(evalset_digest: str, split: str) -> str:
    return f"evalset@{evalset_digest}#{split}"
