"""Decides whether the holdout may be opened, and logs each opening before a case leaves it."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from promptsearch.errors import InputError
from promptsearch.evalset.sealed import SealedHoldout
from promptsearch.ledger.exposure import case_hashes, sketched
from promptsearch.ledger.log import Log
from promptsearch.ledger.measured import measured_hashes
from promptsearch.ledger.memory import AppendOnly
from promptsearch.ledger.recorded import Versions
from promptsearch.models.gateway import Gateway
from promptsearch.records.entries import Family, ModelSettings, OpenEntry, Scoring
from promptsearch.records.record import BASELINE, now
from promptsearch.records.run_id import for_target, next_run_id
from promptsearch.records.terms import Convergent, Finalist
from promptsearch.target import Target
from promptsearch.variant import Variant


@dataclass(frozen=True)
class Origin:
    """The run that the finalists come from."""

    run_id: str
    purpose: Literal["search", "eval"] = "search"
    seeds: tuple[int, ...] = ()
    proposer: ModelSettings | None = None
    family: Family | None = None
    answered_by: tuple[str, ...] = ()
    """The model versions that answered during the search, each with its role."""
    strict_resolution: bool = False
    id_is_fixed: bool = False
    """The user gave the run id, so it may not be changed when another run has taken it."""
    refreshes: str | None = None
    """The run whose choice is being rechecked."""

    @property
    def proposer_as_answered(self) -> ModelSettings | None:
        """The proposer's settings, with the versions of it that answered."""
        role = "proposer: "
        versions = [each.removeprefix(role) for each in self.answered_by if each.startswith(role)]
        return {**self.proposer, "answered_by": [*versions]} if self.proposer and versions else self.proposer


@dataclass(frozen=True)
class Declaration:
    """What is named before the holdout is seen."""

    origin: Origin
    variants: Mapping[str, Variant]
    chosen: str
    finalists: Mapping[str, Finalist] = field(default_factory=dict)
    convergent: tuple[Convergent, ...] = ()


@dataclass(frozen=True)
class Opened:
    """A scoring whose opening is in the ledger."""

    scoring: Scoring
    holdout: SealedHoldout
    earlier: Sequence[Scoring]
    """The scorings whose results it may have to reuse."""


class Keeper:
    """Keeps a holdout by the ledger's rules. On its own it knows no repository, as the Python API needs."""

    def __init__(self, target: Target, ledger: AppendOnly) -> None:
        self.target, self.ledger = target, ledger
        self.commit = ""
        self.inputs = target.fingerprint()

    def check_may_open(self, log: Log, holdout: SealedHoldout, *, is_free: bool = False) -> None:
        """Raises InputError when a new scoring is not allowed, or would be wasted."""
        self._check_size(holdout)
        if not is_free:
            self._check_budget(log, holdout)

    @contextlib.contextmanager
    def in_private(self, scoring: Scoring, gateway: Gateway) -> Iterator[None]:
        """Surrounds the calls on holdout cases. The API's caller has the cases, so here nothing is hidden."""
        yield

    def forget_replies(self, scoring: Scoring) -> None:
        """Is told that the scores have landed. Here no reply was stored."""

    def has_opened(self, run_id: str) -> bool:
        return self._own(self.ledger.read(), run_id) is not None

    def open(self, declared: Declaration, versions: Versions) -> Opened:
        """Lands the `open` entry, unless the ledger has this scoring on the model `versions` that answer now."""
        found: list[Scoring] = []
        wanted: list[OpenEntry] = []

        def make(log: Log) -> list[OpenEntry]:
            baseline = declared.variants[BASELINE].content
            holdout = log.unseen(self.target.evalset).unquoted_by(baseline, self.target.rubrics)
            entry = self._entry(declared, holdout, log)
            entry = entry.model_copy(update={"rechecks": log.proposal_rechecked_by(entry)})
            if earlier := self._earlier(log, entry, declared, versions):
                found.append(earlier)
                return []
            self.check_may_open(log, holdout, is_free=entry.rechecks is not None)
            taken = {scoring.opening.run_id for scoring in log.scorings}
            if entry.run_id in taken:
                run_id = next_run_id(taken, entry.run_id.partition("-")[0])
                entry = entry.model_copy(
                    update={"run_id": for_target(run_id, self.target.project.config, entry.target)}
                )
            wanted.append(entry)
            return [entry]

        log = self.ledger.append(make)
        (scoring,) = found or [s for s in log.scorings if s.opening.run_id == wanted[-1].run_id]
        holdout = self.target.evalset.for_version(scoring.opening.schema_version).holdout
        left_out = set(scoring.opening.cases.left_out.split())
        return Opened(scoring, holdout.without(left_out), log.finished_before(scoring))

    def _earlier(
        self, log: Log, entry: OpenEntry, declared: Declaration, versions: Versions
    ) -> Scoring | None:
        """Finds the scoring that answers this opening already, or can be completed: there is no second roll."""
        digests = set(entry.prompts.values())
        own = self._own(log, entry.run_id)
        same = log.same_as(entry, versions)
        current = [each for each in same if each.opening.inputs == entry.inputs and each.opening.rechecks]
        if entry.rechecks:
            # A proposal that an edit has made stale is logged again, from its recorded scores.
            same = [each for each in same if each.opening.inputs == entry.inputs]
        for scoring in filter(None, (*current, *same[:1], own)):
            opening = scoring.opening
            same_choice = opening.prompts[opening.chosen] == entry.prompts[entry.chosen]
            is_completable = all(opening.prompts[name] in digests for name in scoring.missing)
            if same_choice and is_completable and (scoring is not own or opening.inputs == entry.inputs):
                return scoring
        if own and (declared.origin.id_is_fixed or is_rerun_of(own)):
            raise InputError(
                f"Run {own.opening.run_id} has already opened the holdout for other prompts, and it is not "
                "opened twice. Start a new run, with a new id, to spend another scoring."
            )
        return None

    def _own(self, log: Log, run_id: str | None) -> Scoring | None:
        """Finds the scoring that this very run opened, before an interruption or in an earlier attempt."""
        name = self.target.name
        reruns = (
            scoring for scoring in log.scorings if scoring.opening.target == name and is_rerun_of(scoring)
        )
        return (log.find(run_id, name) if run_id else None) or next(reruns, None)

    def _entry(self, declared: Declaration, holdout: SealedHoldout, log: Log) -> OpenEntry:
        target, evalset, origin = self.target, self.target.evalset, declared.origin
        new_model = target.migrate_to if origin.purpose == "search" else None
        cases = case_hashes(evalset, holdout, sketched(log.sightings()))
        measured = measured_hashes(target, holdout, declared.variants[BASELINE].variables)
        return OpenEntry(
            time=now(),
            run_id=origin.run_id,
            target=target.name,
            purpose=origin.purpose,
            cases=cases.model_copy(update={"formerly": log.former_hashes(holdout), "measured": measured}),
            holdout_digest=holdout.digest,
            labels=holdout.label_positions(evalset.guarded_labels),
            weights=evalset.weights_of(holdout),
            has_all_fields=True,
            traits=holdout.trait_positions(evalset.guarded_traits),
            prompts={name: variant.digest for name, variant in declared.variants.items()},
            chosen=declared.chosen,
            refreshes=origin.refreshes,
            finalists=dict(declared.finalists),
            rule=target.rule,
            repeats=1 if target.rule.disagreements else target.repeats,  # More would only add disagreements.
            seeds=origin.seeds,
            task=target.task_settings,
            migrate_to=new_model.public() if new_model else None,
            judge=target.judge_settings,
            proposer=origin.proposer_as_answered,
            family=origin.family,
            convergent=declared.convergent,
            strict_resolution=origin.strict_resolution,
            inputs=self.inputs,
            pipeline_sha=self.commit,
            workflow_run=os.environ.get("GITHUB_RUN_ID"),
        )

    def _check_size(self, holdout: SealedHoldout) -> None:
        least = self.target.settings.min_cases.holdout
        if len(holdout) < least:
            raise InputError(
                f"The holdout of `{self.target.name}` has {len(holdout)} unseen cases and needs {least}: "
                f"{len(holdout.left_out)} more are left out because they or their near-duplicates were "
                "tuned or validated on, or the live prompt quotes them, or a rubric or another case does. "
                f"Add at least {least - len(holdout)} new holdout cases, or use examples that are not cases."
            )

    def _check_budget(self, log: Log, holdout: SealedHoldout) -> None:
        allowed = self.target.project.config.holdout.scorings_per_quarter
        if (used := log.used(holdout.aliases, now())) >= allowed:
            raise InputError(
                f"The holdout of `{self.target.name}` has had {used} of its {allowed} scorings this quarter. "
                "Wait for the next quarter (UTC), or search without it with --search-only."
            )


def is_rerun_of(scoring: Scoring) -> bool:
    """Whether this process is a re-run of the Actions job that opened the scoring."""
    is_rerun = os.environ.get("GITHUB_RUN_ATTEMPT", "1") != "1"
    return is_rerun and scoring.opening.workflow_run == os.environ.get("GITHUB_RUN_ID", "")
