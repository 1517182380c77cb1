"""A run's progress on stderr."""

from __future__ import annotations

import time

from promptsearch import terminal
from promptsearch.evidence.run_records import Status

SECONDS_BETWEEN_LINES = 15


class Progress:
    def __init__(self) -> None:
        self._shown = 0.0
        self._step = ""

    def show(self, status: Status) -> None:
        if status.step == self._step and time.monotonic() - self._shown < SECONDS_BETWEEN_LINES:
            return
        self._shown, self._step = time.monotonic(), status.step
        spend = status.spend
        terminal.note(
            f"{status.step}: {spend.calls} calls, {terminal.dollars(spend.usd)}, {spend.minutes:.1f} min"
        )
        for seed in status.seeds if status.step == "trials" else ():
            terminal.note(
                f"  seed {seed.seed}: {seed.trials} trials, {seed.calls} calls, {seed.used:.0%} of its share"
            )

    def close(self) -> None:
        pass
