"""A run's progress on stderr: redrawn in place in a terminal, and plain lines anywhere else."""

import os
import sys
import time
from typing import NamedTuple, Protocol

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from promptsearch import terminal
from promptsearch.records.run import SeedStatus, Status
from promptsearch.runs.pace import minutes_to_cap
from promptsearch.verdict.phrases import cost, count, duration

FIRST_PAUSE, LONGEST_PAUSE = 2.0, 60.0
"""Seconds between plain lines. The pause doubles, so a short run shows life and a long one stays calm."""
BAR_WIDTH = 14
NARROW = 90
"""Below this many columns the figures need the bar's room."""


class ProgressLine(NamedTuple):
    name: str
    part: float
    """How much of it is done, from 0 to 1."""
    facts: list[str]
    outlook: str

    def __str__(self) -> str:
        return f"{self.name}: {', '.join([*self.facts, self.outlook])}"


class Progress(Protocol):
    def show(self, status: Status) -> None: ...

    def close(self) -> None: ...


def open_progress() -> Progress:
    if sys.stderr.isatty() and not os.environ.get("CI") and os.environ.get("TERM") not in ("dumb", "unknown"):
        return LiveProgress()
    return PlainProgress()


class PlainProgress:
    """Lines for a log: at each new stage, then ever more rarely."""

    def __init__(self) -> None:
        self._stage: object = None
        self._due, self._pause = 0.0, FIRST_PAUSE
        self._stopped: set[int] = set()

    def show(self, status: Status) -> None:
        if status.state != "running" or status.step == "setting up":
            return
        for seed in status.seeds:
            if seed.stopped and seed.seed not in self._stopped:
                self._stopped.add(seed.seed)
                terminal.note(f"  {seed_row(seed, status)}")
        stage = (status.step, status.batch and status.batch.name)
        if stage != self._stage:
            self._stage, self._pause = stage, FIRST_PAUSE
        elif time.monotonic() < self._due:
            return
        self._due, self._pause = time.monotonic() + self._pause, min(2 * self._pause, LONGEST_PAUSE)
        going = (row for row in rows(status) if row.part < 1 or status.batch)
        terminal.note("\n  ".join([heading(status), *map(str, going)]))

    def close(self) -> None:
        pass


class LiveProgress:
    """A line per seed, redrawn in place."""

    def __init__(self) -> None:
        self._live = Live(
            console=Console(file=sys.stderr), auto_refresh=False, transient=True, redirect_stdout=False
        )
        self._finished: list[ProgressLine] = []

    def show(self, status: Status) -> None:
        if status.state != "running":
            return
        self._live.start()
        current = rows(status)
        if status.step == "trials":
            self._finished = current
        earlier = [] if status.step == "trials" else self._finished
        tables = [self._table(each) for each in (earlier, current) if each]
        self._live.update(Group(Text(heading(status), "bold"), *tables), refresh=True)

    def close(self) -> None:
        self._live.stop()

    def _table(self, lines: list[ProgressLine]) -> Table:
        has_bars = self._live.console.width >= NARROW
        widths = [max(map(len, column)) for column in zip(*(line.facts for line in lines), strict=True)]
        table = Table.grid(padding=(0, 2), expand=True)
        table.add_column(no_wrap=True)
        if has_bars:
            table.add_column(width=BAR_WIDTH)
        table.add_column(no_wrap=True)
        table.add_column(no_wrap=True, overflow="ellipsis", style="dim", ratio=1)
        for line in lines:
            bar = ProgressBar(1, line.part, BAR_WIDTH, complete_style="cyan", finished_style="green")
            facts = "  ".join(map(str.rjust, line.facts, widths))
            outlook = " ".join(terminal.inert(line.outlook).split())
            table.add_row(Text(f"  {line.name}"), *([bar] if has_bars else []), Text(facts), Text(outlook))
        return table


def heading(status: Status) -> str:
    minutes, seconds = divmod(round(status.spend.minutes * 60), 60)
    return (
        f"[{minutes}:{seconds:02}] {status.target}, {status.step}: "
        f"{count(status.spend.calls, 'call')}, {cost(status.spend.usd)} so far"
    )


def rows(status: Status) -> list[ProgressLine]:
    if batch := status.batch:
        sent = f"{batch.sent:,} of {count(batch.calls, 'call')} sent"
        return [
            ProgressLine(batch.name, batch.sent / batch.calls, [sent], _time_left(batch.minutes_left, status))
        ]
    return [seed_row(seed, status) for seed in status.seeds] if status.step == "trials" else []


def seed_row(seed: SeedStatus, status: Status) -> ProgressLine:
    facts = [
        count(seed.trials, "trial"),
        "no best yet" if seed.best is None else f"best {terminal.percent(seed.best)}",
        count(seed.calls, "call"),
        cost(None if status.spend.usd is None else seed.usd),
    ]
    if seed.stopped:
        return ProgressLine(f"seed {seed.seed}", 1.0, facts, f"done: {seed.stopped}")
    return ProgressLine(
        f"seed {seed.seed}", min(seed.used, 0.99), facts, _time_left(seed.minutes_left, status)
    )


def _time_left(estimate: float | None, status: Status) -> str:
    if estimate is not None:
        return f"about {duration(max(estimate, 1 / 60))} left"
    most = minutes_to_cap(status)
    return "time left not known yet" if most is None else f"at most {duration(most)} left"
