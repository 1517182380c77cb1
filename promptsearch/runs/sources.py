"""Reads the ledger, the forge and git for `status` and `history`. What is out of reach is named, not fatal."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from promptsearch.config.project import open_project
from promptsearch.errors import InputError, ServiceError
from promptsearch.forge import Forge, PullRequest
from promptsearch.git import Repo
from promptsearch.ledger.branch import Ledger
from promptsearch.ledger.log import Log, quarter_of
from promptsearch.records.record import now
from promptsearch.records.run import Status
from promptsearch.review.branches import PREFIX, read_base
from promptsearch.review.life_cycle import Queue
from promptsearch.review.staleness import cure
from promptsearch.runs.folder import RunFolder
from promptsearch.target import load_target


@dataclass(frozen=True)
class HoldoutUse:
    target: str
    quarter: str
    used: int
    allowed: int
    lifetime: int

    def __str__(self) -> str:
        return f"{self.used} of {self.allowed} scorings used in {self.quarter}, {self.lifetime} in its life"


class Sources:
    def __init__(self, config: Path) -> None:
        self.project = open_project(config)
        self.unchecked: dict[str, str] = {}
        """Why not, by what could not be checked."""
        self._config = config

    @contextlib.contextmanager
    def checking(self, what: str) -> Iterator[None]:
        """Notes a source that is out of reach, and goes on. A tampered ledger still raises."""
        try:
            yield
        except (InputError, ServiceError) as error:
            self.unchecked[what] = str(error)

    @cached_property
    def repo(self) -> Repo:
        return Repo.containing(self._config)

    @cached_property
    def forge(self) -> Forge:
        if not self.repo.has_origin:
            raise InputError("This repository has no `origin`.")
        return Forge.from_environment(self.repo)

    @cached_property
    def log(self) -> Log | None:
        with self.checking("the ledger"):
            return Ledger(self.repo, self.project).read()
        return None

    def candidates(self, *, only_open: bool) -> list[PullRequest] | None:
        with self.checking("pull requests"):
            pulls = self.forge.pulls("open" if only_open else "all")
            return [pull for pull in pulls if pull.same_repository and pull.head_branch.startswith(PREFIX)]
        return None

    def stale_candidates(self) -> dict[int, str]:
        """By pull request, what has changed since its candidate was measured, and what to do."""
        stale = {}
        with self.checking("whether candidates are stale"):
            queue = Queue(self.repo, self.forge, *read_base(self.repo, self.project))
            for each in queue.candidates():
                if each.target is None:
                    stale[each.pull.number] = "its target is gone."
                    continue
                target = load_target(queue.project, each.target)
                if moved := target.moved_since(each.manifest.inputs, each.manifest.inputs_version):
                    stale[each.pull.number] = f"{', '.join(moved)} changed. {cure(each.manifest, target)}"
        return stale

    def holdout_use(self, target: str) -> HoldoutUse | None:
        if self.log is not None:
            with self.checking(f"the holdout of `{target}`"):
                hashes = self.log.unseen_by(load_target(self.project, target)).aliases
                allowed = self.project.config.holdout.scorings_per_quarter
                used, lifetime = self.log.used(hashes, now()), self.log.lifetime(hashes)
                return HoldoutUse(target, quarter_of(now()), used, allowed, lifetime)
        return None


@dataclass(frozen=True)
class WaitingPull:
    number: int
    title: str
    url: str
    opened: datetime
    stale: str | None = None
    """Why it is stale, and what to do."""


@dataclass(frozen=True)
class Standing:
    runs: list[Status]
    candidates: list[WaitingPull] | None
    """None when they could not be checked."""
    holdouts: list[HoldoutUse]
    unchecked: dict[str, str]


def standing(config: Path, out: Path, target: str | None) -> Standing:
    """Gathers what `status` shows."""
    sources = Sources(config)
    names = sources.project.target_names(target)
    statuses = (folder.true_status() for folder in RunFolder(out).stored() if not folder.is_archived)
    runs = [status for status in statuses if status and target in (None, status.target)]
    pulls = sources.candidates(only_open=True)
    stale = sources.stale_candidates() if pulls else {}
    candidates = [
        WaitingPull(pull.number, pull.title, pull.url, pull.created_at, stale.get(pull.number))
        for pull in pulls or ()
        if target is None or f"({target})" in pull.title
    ]
    holdouts = [use for name in names if (use := sources.holdout_use(name))]
    return Standing(runs, None if pulls is None else candidates, holdouts, sources.unchecked)
