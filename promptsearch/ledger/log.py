"""The ledger's content: a chain of entries, and what follows from it. Pure."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import cache

from pydantic import TypeAdapter, ValidationError

from promptsearch.errors import CheckFailed, InputError
from promptsearch.evalset.sealed import SealedHoldout
from promptsearch.evalset.splits import Evalset
from promptsearch.records.entries import AnyEntry, OpenEntry, ScoreEntry, Scoring
from promptsearch.records.record import BASELINE
from promptsearch.target import Target

FILE = "holdout.jsonl"


class BrokenLedger(CheckFailed):
    """The ledger was edited, cut or deleted."""


class Log:
    def __init__(self, data: bytes = b"") -> None:
        """Parses the file. Raises BrokenLedger unless each line is an entry chained to the one before."""
        self.data = data
        self.ends: dict[str, int] = {}
        """Every entry's hash, in order, with the length of the file up to and including it."""
        self._scorings: dict[str, Scoring] = {}
        *lines, rest = data.split(b"\n")
        if rest:
            raise _broken(len(lines) + 1, "the entry is cut short")
        previous, end = None, 0
        for number, line in enumerate(lines, 1):
            entry = _parse(line, number)
            if entry.previous != previous:
                raise _broken(number, "the chain breaks: an entry before this one was changed or removed")
            previous, end = _hash(line), end + len(line) + 1
            self.ends[previous] = end
            self._add_to_scoring(entry, previous, number)
        self.last_hash = previous
        self.scorings: Sequence[Scoring] = tuple(self._scorings.values())

    def _add_to_scoring(self, entry: OpenEntry | ScoreEntry, hash_: str, number: int) -> None:
        if isinstance(entry, OpenEntry):
            self._scorings[hash_] = Scoring(entry, hash_, {}, hash_)
        elif (scoring := self._scorings.get(entry.opening)) is None:
            raise _broken(number, "the score belongs to no opening")
        elif entry.name in scoring.missing:  # The first score of a prompt is final.
            scores = {**scoring.scores, entry.name: entry}
            self._scorings[entry.opening] = Scoring(scoring.opening, scoring.hash, scores, hash_)

    def extended(self, entries: Iterable[OpenEntry | ScoreEntry]) -> Log:
        """This log with `entries` chained on to it."""
        return Log(self.data + chained(entries, self.last_hash)[0])

    def find(self, run_id: str, target: str) -> Scoring | None:
        for scoring in self.scorings:
            if scoring.opening.run_id == run_id and scoring.opening.target == target:
                return scoring
        return None

    def used(self, holdout_hashes: Iterable[str], when: datetime) -> int:
        """Counts the scorings in the UTC quarter of `when` that share a case with this holdout."""
        return _count_sharing(_in_quarter(self.scorings, when), holdout_hashes)

    def used_by(self, scoring: Scoring) -> int:
        """Counts as `used` does, but only up to and including `scoring`, so later runs do not change it."""
        earlier = _in_quarter(self._before(scoring), scoring.opening.time)
        return _count_sharing(earlier, scoring.opening.cases.holdout.split()) + 1

    def lifetime(self, holdout_hashes: Iterable[str]) -> int:
        """Counts the scorings of any quarter that share a case with this holdout."""
        return _count_sharing(self.scorings, holdout_hashes)

    def unseen(self, evalset: Evalset, before: Scoring | None = None) -> SealedHoldout:
        """The evalset's holdout, less the cases that earlier runs tuned or validated on."""
        ours = {*evalset.holdout.hashes} | {case.hash for case in (*evalset.tuning, *evalset.validation)}
        exposed: set[str] = set()
        ids: set[str] = set()
        for cases in {each.opening.cases for each in self._before(before)}:
            seen = f"{cases.tuning} {cases.validation}".split()
            exposed.update(seen)
            # Unrelated files both number their cases from 0, so an id counts only within one evalset.
            if not ours.isdisjoint(seen) or not ours.isdisjoint(f"{cases.holdout} {cases.left_out}".split()):
                ids.update(cases.seen_ids.split())
        return evalset.holdout.without(evalset.holdout.known_as(exposed) | evalset.holdout.with_ids(ids))

    def unseen_by(self, target: Target) -> SealedHoldout:
        """The holdout that the target's next scoring would have, as far as is known before the search."""
        holdout = self.unseen(target.evalset)
        return holdout.without(holdout.quoted_in(target.prompt.content))

    def same_as(self, opening: OpenEntry) -> Scoring | None:
        """Finds an earlier scoring of the same comparison: the first to finish, else an unfinished one."""
        comparison = _comparison(opening)
        same = [each for each in self.scorings if _comparison(each.opening) == comparison]
        return min(same, key=lambda each: (bool(each.missing), self.ends[each.last_hash]), default=None)

    def _before(self, scoring: Scoring | None) -> Sequence[Scoring]:
        return self.scorings[: list(self._scorings).index(scoring.hash)] if scoring else self.scorings


def chained(entries: Iterable[OpenEntry | ScoreEntry], previous: str | None) -> tuple[bytes, str | None]:
    """The lines that follow the entry with the hash `previous`, and the hash of the last."""
    lines = []
    for entry in entries:
        line = entry.model_copy(update={"previous": previous}).model_dump_json().encode()
        previous = _hash(line)
        lines.append(line + b"\n")
    return b"".join(lines), previous


def quarter_of(when: datetime) -> str:
    utc = when.astimezone(UTC)
    return f"{utc.year}-Q{(utc.month + 2) // 3}"


def _in_quarter(scorings: Iterable[Scoring], when: datetime) -> list[Scoring]:
    quarter = quarter_of(when)
    return [each for each in scorings if quarter_of(each.opening.time) == quarter]


def _count_sharing(scorings: Iterable[Scoring], holdout_hashes: Iterable[str]) -> int:
    holdout = set(holdout_hashes)
    return sum(not holdout.isdisjoint(each.opening.cases.holdout.split()) for each in scorings)


def _comparison(opening: OpenEntry) -> tuple[object, ...]:
    """Everything that must be equal for two openings to be the same comparison."""
    inputs = opening.inputs
    prompts = (opening.prompts.get(opening.chosen), opening.prompts.get(BASELINE))
    code = (sorted(inputs.eval_code.values()), sorted(inputs.pipeline.values()))
    return (opening.purpose, *prompts, opening.holdout_digest, inputs.config, inputs.old_task, *code)


def _hash(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()


@cache
def _entry_parser() -> TypeAdapter[OpenEntry | ScoreEntry]:
    return TypeAdapter(AnyEntry)


def _parse(line: bytes, number: int) -> OpenEntry | ScoreEntry:
    try:
        return _entry_parser().validate_json(line)
    except ValidationError as error:
        faults = error.errors()
        if any(fault["loc"][-1:] == ("schema_version",) for fault in faults):
            message = f"{FILE}:{number}: a newer promptsearch wrote this. Upgrade to read it."
            raise InputError(message) from None
        raise _broken(number, f"this is no ledger entry ({faults[0]['msg']})") from None


def _broken(number: int, fault: str) -> BrokenLedger:
    return BrokenLedger(f"{FILE}:{number}: {fault}. Reset the ledger's branch to its last intact commit.")
