"""The digests of everything that a measurement depends on."""

from __future__ import annotations

from promptsearch.evidence.record import Record


class Fingerprint(Record):
    prompt: str
    """The live prompt."""
    evalset: str
    config: str
    """The measurement config: task, judge, evals, columns and splits."""
    old_task: str | None = None
    """In a migration, the model being left. `config` then holds the new one, so merging moves nothing."""
    eval_code: dict[str, str] = {}
    pipeline: dict[str, str] = {}

    def moved(self, now: Fingerprint) -> list[str]:
        """What differs in `now`. A candidate is stale unless this is empty."""
        names = {"prompt": "the live prompt", "evalset": "the evalset", "config": "the measurement config"}
        before, after = self.eval_code | self.pipeline, now.eval_code | now.pipeline
        return [
            *(name for field, name in names.items() if getattr(self, field) != getattr(now, field)),
            *(["the task model"] if now.old_task not in (None, self.old_task) else []),
            *(path for path in sorted(before | after) if before.get(path) != after.get(path)),
        ]
