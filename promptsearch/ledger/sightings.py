"""Gets the cases that a command has shown into the ledger, though it opened no holdout.

They are first noted in the checkout, which needs no network and outlasts a crash. The next run from there that can
push logs them, and none opens the holdout before it has.
"""

import contextlib
from collections.abc import Collection, Iterable
from pathlib import Path

from promptsearch import terminal
from promptsearch.digests import digest_data
from promptsearch.errors import InputError, PromptsearchError
from promptsearch.evalset.case import Case
from promptsearch.files import write_text
from promptsearch.git import Repo
from promptsearch.ledger.branch import Ledger
from promptsearch.ledger.exposure import case_hashes, sketched
from promptsearch.ledger.log import Log
from promptsearch.records.entries import SeenEntry
from promptsearch.records.record import now
from promptsearch.target import Target

WITHOUT_GIT = ".promptsearch"
"""The folder beside the config that stands in for `.git/promptsearch` until there is a repository."""


class Sightings:
    """The seen cases that wait in one checkout to be logged."""

    def __init__(self, target: Target) -> None:
        self._target = target
        beside_config = target.project.on_disk(".")
        self._repo: Repo | None = None
        self._folders = [beside_config / WITHOUT_GIT / "seen"]
        with contextlib.suppress(InputError):
            self._repo = Repo.containing(beside_config)
            self._folders.insert(0, self._repo.state_dir / "seen")

    def note(self, by: str, shown: Collection[Case]) -> None:
        """Notes these tuning and validation cases. `by` is a run's id, or `comparison`."""
        evalset, shown = self._target.evalset, set(shown)
        file = self._folders[0] / f"{digest_data(sorted(case.key for case in shown))[:24]}.json"
        if not file.exists():
            cases = case_hashes(evalset, evalset.holdout, (), shown)
            entry = SeenEntry(time=now(), run_id=by, target=self._target.name, cases=cases)
            if self._repo is None:
                write_text(file.parent.parent / ".gitignore", "*\n")
            write_text(file, entry.model_dump_json())

    def added_to(self, log: Log) -> Log:
        """The log as it will be once they are in it."""
        entries = _news(self._noted().values(), log)
        return log.extended(entries) if entries else log

    def log(self, ledger: Ledger, *, but: Collection[Case] = ()) -> None:
        """Appends them. Those that add nothing to `but`, which an opening is about to log, keep waiting."""
        coming = {case.hash for case in but}
        noted = {file: each for file, each in self._noted().items() if each.cases.seen - coming}
        if noted:
            ledger.append(lambda log: _news(noted.values(), log))
        for file in noted:
            file.unlink(missing_ok=True)

    def share(self) -> None:
        """Logs them on origin, if there is one, for runs from other checkouts. A failure stops nothing."""
        if self._repo and self._repo.has_origin:
            try:
                self.log(Ledger(self._repo, self._target.project))
            except PromptsearchError as error:
                terminal.note(
                    "note: until a run from here can push the ledger, only this checkout knows which cases "
                    f"were seen. {error}"
                )

    def _noted(self) -> dict[Path, SeenEntry]:
        noted = {}
        for file in (file for folder in self._folders for file in sorted(folder.glob("*.json"))):
            with contextlib.suppress(FileNotFoundError):  # another run has just logged it
                noted[file] = SeenEntry.parse(file.read_bytes(), str(file))
        return noted


def _news(noted: Iterable[SeenEntry], log: Log) -> list[SeenEntry]:
    """The entries that name a case which the log lacks, each without the sketches that it has."""
    news = []
    known = sketched(log.sightings())
    for entry in noted:
        if new := {hash_: each for hash_, each in entry.cases.sketch_by_hash.items() if hash_ not in known}:
            sketches = " ".join(map(":".join, new.items()))
            news.append(
                entry.model_copy(update={"cases": entry.cases.model_copy(update={"sketches": sketches})})
            )
            known.update(new)
    return news
