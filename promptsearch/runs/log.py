"""The log of finished runs, on a branch of its own. It serves `history`, and no verdict rests on it."""

import random
import time

from promptsearch import terminal
from promptsearch.errors import PromptsearchError, ServiceError
from promptsearch.git import Repo
from promptsearch.records.manifest import Manifest
from promptsearch.records.record import now
from promptsearch.records.run import RunEntry, Winner
from promptsearch.review.branches import advance, tip
from promptsearch.variant import Variant
from promptsearch.verdict import is_hand_written

BRANCH = "promptsearch/runs"
FILE = "runs.jsonl"
MOST_RACES = 12
"""Tries to append. Each one lost is another run's win, so this many can finish at the same moment."""


def read_runs(repo: Repo) -> list[RunEntry]:
    return runs_at(repo, tip(repo, BRANCH))


def runs_at(repo: Repo, commit: str | None) -> list[RunEntry]:
    lines = _content(repo, commit).splitlines()
    return [RunEntry.parse(line, f"{BRANCH}:{FILE}:{number}") for number, line in enumerate(lines, 1)]


def log_run(
    repo: Repo, manifest: Manifest, config_path: str | None = None, winner: Variant | None = None
) -> None:
    """Appends the run to the log. Its result is safe by now, so a failure is only noted."""
    kept = None
    # A person may have read the holdout, so no search starts from their text.
    if winner and manifest.scores and not is_hand_written(manifest):
        kept = Winner(baseline=manifest.inputs.prompt, texts={name: each.text for name, each in winner.texts})
    entry = RunEntry(
        run_id=manifest.run_id,
        target=manifest.target,
        config=config_path,
        time=now(),
        verdict=manifest.verdict,
        spend=manifest.spend,
        opening=manifest.ledger.opening if manifest.ledger else None,
        winner=kept,
    )
    try:
        _append(repo, entry)
    except (PromptsearchError, OSError) as error:
        terminal.note(f"note: {BRANCH} was not updated, so `history` will lack this run's spend. {error}")


def _append(repo: Repo, entry: RunEntry) -> None:
    line = entry.model_dump_json().encode() + b"\n"
    for attempt in range(MOST_RACES):
        parent = tip(repo, BRANCH)
        content = _content(repo, parent)
        if attempt and line in content:  # the push landed, but its answer was lost
            return
        sha = repo.commit(parent, {FILE: content + line}, f"Record {entry.run_id} of {entry.target}\n")
        if advance(repo, BRANCH, sha, parent):
            return
        time.sleep(random.uniform(0, min(2.0, 0.1 * 2**attempt)))
    raise ServiceError("Other runs kept the branch busy.")


def _content(repo: Repo, commit: str | None) -> bytes:
    return repo.tree(commit).read(FILE) if commit else b""
