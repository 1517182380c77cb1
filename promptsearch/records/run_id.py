"""Run ids, such as `opt-2026-11-18-a`."""

import itertools
import string
from collections.abc import Collection

from promptsearch.config.root import Config
from promptsearch.records.record import now


def next_run_id(taken: Collection[str], prefix: str = "opt") -> str:
    """Today's first id that no run in `taken` has, with or without a target's name after it."""
    letters = (
        "".join(each)
        for n in itertools.count(1)
        for each in itertools.product(string.ascii_lowercase, repeat=n)
    )
    ids = (f"{prefix}-{now():%Y-%m-%d}-{each}" for each in letters)
    return next(new for new in ids if not any(f"{old}-".startswith(f"{new}-") for old in taken))


def for_target(run_id: str, config: Config, target: str) -> str:
    """Each target gets a branch of its own, so with several targets the id names the target."""
    return run_id if len(config.targets) == 1 or run_id.endswith(f"-{target}") else f"{run_id}-{target}"
