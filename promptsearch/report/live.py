"""Progress in a terminal: a line per seed, redrawn in place."""

from __future__ import annotations

import sys

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from promptsearch import terminal
from promptsearch.records.run import Status
from promptsearch.report.progress import Row, heading, rows

BAR_WIDTH = 14
NARROW = 90
"""Below this many columns the figures need the bar's room."""


class LiveProgress:
    def __init__(self) -> None:
        self._live = Live(
            console=Console(file=sys.stderr), auto_refresh=False, transient=True, redirect_stdout=False
        )
        self._finished: list[Row] = []

    def show(self, status: Status) -> None:
        if status.state != "running":
            return
        self._live.start()
        current = rows(status)
        if status.step == "trials":
            self._finished = current
        tables = [
            self._table(each) for each in ([] if status.step == "trials" else self._finished, current) if each
        ]
        self._live.update(Group(Text(heading(status), "bold"), *tables), refresh=True)

    def close(self) -> None:
        self._live.stop()

    def _table(self, lines: list[Row]) -> Table:
        has_bars = self._live.console.width >= NARROW
        cells = [[line.name, *line.facts] for line in lines]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        table = Table.grid(padding=(0, 2), expand=True)
        table.add_column(no_wrap=True)
        if has_bars:
            table.add_column(width=BAR_WIDTH)
        table.add_column(no_wrap=True)
        table.add_column(no_wrap=True, overflow="ellipsis", style="dim", ratio=1)
        for line in lines:
            bar = ProgressBar(1, line.part, BAR_WIDTH, complete_style="cyan", finished_style="green")
            table.add_row(
                Text(f"  {line.name}"),
                *([bar] if has_bars else []),
                Text(
                    "  ".join(fact.rjust(width) for fact, width in zip(line.facts, widths[1:], strict=True))
                ),
                Text(" ".join(terminal.inert(line.outlook).split())),
            )
        return table
