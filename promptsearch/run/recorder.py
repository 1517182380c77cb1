"""Writes a run's records as it goes, and shows its progress."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Callable, Iterable, Sequence

from promptsearch.errors import PromptsearchError
from promptsearch.files import write_text
from promptsearch.records.manifest import Manifest, Spend
from promptsearch.records.record import Record, now
from promptsearch.records.run import Batch, CaseRecord, SearchRecord, SeedStatus, Status, Step, TrialRecord
from promptsearch.report.page import write_page
from promptsearch.report.progress import open_progress
from promptsearch.runs.folder import JOURNALS, RunFolder
from promptsearch.runs.pace import paced
from promptsearch.runs.stored import StoredRun
from promptsearch.variant import Variant, winner_file

TICK_SECONDS = 0.5


class Recorder:
    def __init__(
        self,
        folder: RunFolder,
        status: Status,
        spend: Callable[[], Spend],
        seeds: Sequence[int] = (),
        max_minutes: float = math.inf,
    ) -> None:
        known = {each.seed: each for each in status.seeds} if folder.search() else {}
        fresh = {
            "seeds": tuple(known.get(seed, SeedStatus(seed=seed)) for seed in seeds),
            "max_minutes": max_minutes if math.isfinite(max_minutes) else None,
            "step": "setting up",
            "batch": None,
        }
        self.folder, self.status = folder, status.model_copy(update=fresh)
        self._spend = spend
        self._spent_before = spend()
        self._progress = open_progress()

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """However the run ends, `status.json` says so."""
        self._update(state="running", error=None)
        ticker = asyncio.create_task(self._tick())
        try:
            yield
        except BaseException as error:
            said = str(error) if isinstance(error, PromptsearchError | OSError) else type(error).__name__
            ending = (
                {"state": "failed", "error": said} if isinstance(error, Exception) else {"state": "cancelled"}
            )
            with contextlib.suppress(OSError):  # a full disk must not hide the first error
                self._update(**ending)
            raise
        finally:
            ticker.cancel()
            self._progress.close()

    def step(self, step: Step) -> None:
        self._spent_before = self._spend()
        self._update(step=step, batch=None)

    def batch(self, step: Step, name: str, calls: float) -> None:
        """Enters a step, or a part of one, that is expected to take so many calls."""
        self._spent_before = self._spend()
        self._update(step=step, batch=Batch(name=name, calls=round(calls)) if calls >= 1 else None)

    def seed(self, status: SeedStatus) -> None:
        seeds = {each.seed: each for each in self.status.seeds} | {status.seed: status}
        self.status = self.status.model_copy(update={"seeds": tuple(seeds[seed] for seed in sorted(seeds))})
        if status.stopped:
            self._update()

    def trial(self, trial: TrialRecord, cases: Sequence[CaseRecord]) -> None:
        for name, records in (("cases.jsonl", cases), ("trials.jsonl", [trial])):
            with (self.folder.path / name).open("a", encoding="utf-8") as file:
                file.write(_lines(records))

    def restart_trials(self, trials: Iterable[TrialRecord] = (), cases: Iterable[CaseRecord] = ()) -> None:
        """Replaces the trials with these, in a fixed order."""
        ordered = sorted(trials, key=lambda each: (each.seed is not None, each.seed, each.trial))
        write_text(self.folder.path / "trials.jsonl", _lines(ordered))
        write_text(self.folder.path / "cases.jsonl", _lines(sorted(cases, key=lambda each: each.case)))

    def searched(self, record: SearchRecord) -> None:
        self.restart_trials(self.folder.trials(), self.folder.cases())
        write_text(self.folder.path / "search.json", record.to_json())

    def finish(self, manifest: Manifest, winner: Variant, body: str) -> None:
        for name, text in winner.texts:
            write_text(self.folder.path / winner_file(name, text), text.text)
        write_text(self.folder.path / "pr_body.md", body)
        write_text(self.folder.path / "manifest.json", manifest.to_json())
        self._update(run_id=manifest.run_id)
        run = StoredRun.read(self.folder)
        write_page(run)
        self._update(state="completed", verdict=manifest.verdict, unproven=run.is_unproven, batch=None)
        for name in JOURNALS:
            (self.folder.path / name).unlink(missing_ok=True)

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            with contextlib.suppress(OSError):  # the run's own next write reports it
                self._update()

    def _update(self, **changes: object) -> None:
        changed = self.status.model_copy(update={**changes, "updated": now(), "spend": self._spend()})
        self.status = paced(changed, self._spent_before)
        write_text(self.folder.path / "status.json", self.status.to_json())
        self._progress.show(self.status)


def _lines(records: Iterable[Record]) -> str:
    return "".join(record.model_dump_json() + "\n" for record in records)
