"""Decides whether the holdout may be opened, and logs each opening before a case leaves it."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from promptsearch import terminal
from promptsearch.config.project import read_project
from promptsearch.errors import InputError
from promptsearch.evalset.sealed import SealedHoldout
from promptsearch.git import Repo
from promptsearch.ledger import Ledger, Log
from promptsearch.prompt.prompt import Prompt
from promptsearch.records.entries import CaseHashes, Family, ModelSettings, OpenEntry, Scoring
from promptsearch.records.record import now
from promptsearch.records.run_id import for_target, next_run_id
from promptsearch.records.terms import Convergent, Finalist
from promptsearch.target import Target, load_target


@dataclass(frozen=True)
class Declaration:
    """What is named before the holdout is seen."""

    run_id: str
    prompts: Mapping[str, Prompt]
    chosen: str
    purpose: Literal["search", "eval"] = "search"
    finalists: Mapping[str, Finalist] = field(default_factory=dict)
    seeds: tuple[int, ...] = ()
    proposer: ModelSettings | None = None
    family: Family | None = None
    convergent: tuple[Convergent, ...] = ()
    strict_resolution: bool = False
    id_is_fixed: bool = False
    """The user gave the run id, so it may not be changed when another run has taken it."""


class Keeper:
    def __init__(self, target: Target, config: Path) -> None:
        self.target = target
        self.repo = Repo.containing(config)
        self.ledger = Ledger(self.repo, target.project)
        self._check_committed()
        self.commit = self.repo.head()
        # From the commit, as the verifier will see it.
        committed = replace(target.project, tree=self.repo.tree(self.commit))
        self.inputs = replace(target, project=committed).fingerprint()

    def check(self, run_id: str | None) -> Log:
        """Refuses now what would be refused after the search. `run_id` is a run that may have opened already."""
        log = self.ledger.read()
        holdout = log.unseen_by(self.target)
        if self._own(log, run_id) is None:
            self._check_size(holdout)
            self._check_budget(log, holdout)
            self._check_not_behind()
            self.ledger.check_push()
        return log

    def has_opened(self, run_id: str) -> bool:
        return self._own(self.ledger.read(), run_id) is not None

    def open(self, declared: Declaration) -> tuple[Scoring, SealedHoldout]:
        """Lands the `open` entry, unless the ledger already has this scoring."""
        self._check_committed()
        if moved := self._moved_at(self.repo.head()):
            raise InputError(f"{', '.join(moved)} changed during the search. Run it again.")
        quoted = self._quoted(list(declared.prompts.values()))
        found: list[Scoring] = []
        wanted: list[OpenEntry] = []

        def make(log: Log) -> list[OpenEntry]:
            holdout = log.unseen(self.target.evalset).without(quoted)
            entry = self._entry(declared, holdout)
            if earlier := self._earlier(log, entry, declared):
                found.append(earlier)
                return []
            self._check_size(holdout)
            self._check_budget(log, holdout)
            self._check_not_behind()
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
        return scoring, self.target.evalset.holdout.without(set(scoring.opening.cases.left_out.split()))

    def _earlier(self, log: Log, entry: OpenEntry, declared: Declaration) -> Scoring | None:
        """The scoring that answers this opening already, or can be completed: there is no second roll."""
        digests = set(entry.prompts.values())
        own = self._own(log, entry.run_id)
        for scoring in filter(None, (log.same_as(entry), own)):
            opening = scoring.opening
            same_choice = opening.prompts[opening.chosen] == entry.prompts[entry.chosen]
            is_completable = all(opening.prompts[name] in digests for name in scoring.missing)
            if same_choice and is_completable and (scoring is not own or opening.inputs == entry.inputs):
                return scoring
        if own and (declared.id_is_fixed or is_rerun_of(own)):
            raise InputError(
                f"Run {own.opening.run_id} has already opened the holdout for other prompts, and it is not "
                "opened twice. Start a new run, with a new id, to spend another scoring."
            )
        return None

    def _own(self, log: Log, run_id: str | None) -> Scoring | None:
        name = self.target.name
        reruns = (
            scoring for scoring in log.scorings if scoring.opening.target == name and is_rerun_of(scoring)
        )
        return (log.find(run_id, name) if run_id else None) or next(reruns, None)

    def _entry(self, declared: Declaration, holdout: SealedHoldout) -> OpenEntry:
        target, evalset = self.target, self.target.evalset
        return OpenEntry(
            time=now(),
            run_id=declared.run_id,
            target=target.name,
            purpose=declared.purpose,
            cases=CaseHashes(
                tuning=" ".join(case.hash for case in evalset.tuning),
                validation=" ".join(case.hash for case in evalset.validation),
                holdout=" ".join(holdout.hashes),
                left_out=" ".join(holdout.left_out),
                seen_ids=" ".join(evalset.seen_ids),
            ),
            holdout_digest=holdout.digest,
            prompts={name: prompt.digest for name, prompt in declared.prompts.items()},
            chosen=declared.chosen,
            finalists=dict(declared.finalists),
            rule=target.rule,
            repeats=target.repeats,
            seeds=declared.seeds,
            task=target.task_settings,
            migrate_to=target.migrate_to.public()
            if target.migrate_to and declared.purpose == "search"
            else None,
            judge=target.judge_settings,
            proposer=declared.proposer,
            family=declared.family,
            convergent=declared.convergent,
            strict_resolution=declared.strict_resolution,
            inputs=self.inputs,
            pipeline_sha=self.commit,
            workflow_run=os.environ.get("GITHUB_RUN_ID"),
        )

    def _moved_at(self, commit: str) -> list[str]:
        if commit == self.commit:
            return []
        project = read_project(self.repo.tree(commit), self.target.project.config_path)
        return self.inputs.moved(load_target(project, self.target.name).fingerprint())

    def _check_not_behind(self) -> None:
        """A candidate measured on what the base branch has since changed would be stale from the start."""
        base = self.target.project.config.pull_request.base
        tip = self.repo.fetch(base) if self.repo.has_origin else None
        if tip is None:
            if self.repo.has_origin:
                terminal.note(
                    f"warning: origin has no `{base}` to propose to. Push it, or set `pull_request.base`."
                )
            return
        try:
            moved = self._moved_at(tip)
        except InputError:  # the target is not on the base branch yet
            return
        if moved and self.repo.is_ancestor(tip, self.commit):
            terminal.note(
                f"Your commits change {', '.join(moved)}. Get them on origin's {base} before `open-pr`."
            )
        elif moved:
            raise InputError(
                f"origin's {base} has commits that this checkout lacks, and differs in {', '.join(moved)}. "
                "A scoring would be wasted. Pull, and run again."
            )

    def _quoted(self, prompts: Sequence[Prompt]) -> set[str]:
        return {
            hash_ for prompt in prompts for hash_ in self.target.evalset.holdout.quoted_in(prompt.content)
        }

    def _check_committed(self) -> None:
        if changed := self.repo.uncommitted(self.target.input_paths):
            raise InputError(
                f"Not committed: {', '.join(changed)}. A holdout score must trace to a commit. "
                "Commit first, or try things out with --search-only."
            )

    def _check_size(self, holdout: SealedHoldout) -> None:
        least = self.target.settings.min_cases.holdout
        if len(holdout) < least:
            raise InputError(
                f"The holdout of `{self.target.name}` has {len(holdout)} unseen cases and needs {least}: "
                f"{len(holdout.left_out)} more are left out because they were tuned or validated on, or are "
                f"quoted in a prompt. Add at least {least - len(holdout)} new holdout cases."
            )

    def _check_budget(self, log: Log, holdout: SealedHoldout) -> None:
        allowed = self.target.project.config.holdout.scorings_per_quarter
        if (used := log.used(holdout.hashes, now())) >= allowed:
            raise InputError(
                f"The holdout of `{self.target.name}` has had {used} of its {allowed} scorings this quarter. "
                "Wait for the next quarter (UTC), or search without it with --search-only."
            )


def is_rerun_of(scoring: Scoring) -> bool:
    is_rerun = os.environ.get("GITHUB_RUN_ATTEMPT", "1") != "1"
    return is_rerun and scoring.opening.workflow_run == os.environ.get("GITHUB_RUN_ID", "")
