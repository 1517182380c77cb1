"""The ledger's content: a chain of entries, and what follows from it. Pure."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

from pydantic import TypeAdapter, ValidationError

from promptsearch.errors import CheckFailed, InputError
from promptsearch.evalset.sealed import SealedHoldout
from promptsearch.evalset.splits import Evalset
from promptsearch.ledger.consistency import contradiction
from promptsearch.ledger.exposure import exposed
from promptsearch.ledger.pool import pair_of, stays_within, used_up
from promptsearch.ledger.recorded import Versions, differ, measurement, versions_of
from promptsearch.records.entries import (
    AnyEntry,
    LabelsEntry,
    LedgerEntry,
    OpenEntry,
    OutputsEntry,
    ScoreEntry,
    Scoring,
    SeenEntry,
    Sighting,
)
from promptsearch.stats.claims import claims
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
        self._sightings: dict[str, Sighting] = {}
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
            if isinstance(entry, OpenEntry | SeenEntry):
                self._sightings[previous] = entry
            if not isinstance(entry, SeenEntry):
                self._add_to_scoring(entry, previous, number)
        self.last_hash = previous
        self.scorings: Sequence[Scoring] = tuple(self._scorings.values())

    def _add_to_scoring(
        self, entry: OpenEntry | ScoreEntry | OutputsEntry | LabelsEntry, hash_: str, number: int
    ) -> None:
        if isinstance(entry, OpenEntry):
            self._scorings[hash_] = Scoring(entry, hash_, {}, hash_)
        elif (scoring := self._scorings.get(entry.opening)) is None:
            raise _broken(number, "the score belongs to no opening")
        elif not stays_within(entry, scoring):
            raise _broken(number, "the entry names a case that its opening lacks")
        elif isinstance(entry, OutputsEntry):
            if scoring.outputs is None and not scoring.scores:
                self._scorings[entry.opening] = replace(scoring, outputs=entry, last_hash=hash_)
        elif isinstance(entry, LabelsEntry):
            if (
                scoring.outputs and scoring.labels is None and not scoring.scores
            ):  # The first labels are final.
                self._scorings[entry.opening] = replace(scoring, labels=entry, last_hash=hash_)
        elif entry.name in scoring.missing:  # The first score of a prompt is final.
            scores = {**scoring.scores, entry.name: entry}
            self._scorings[entry.opening] = replace(scoring, scores=scores, last_hash=hash_)

    def extended(self, entries: Iterable[LedgerEntry]) -> Log:
        """This log with `entries` chained on to it."""
        return Log(self.data + chained(entries, self.last_hash)[0])

    def find(self, run_id: str, target: str) -> Scoring | None:
        for scoring in self.scorings:
            if scoring.opening.run_id == run_id and scoring.opening.target == target:
                return scoring
        return None

    def find_run(self, run_id: str) -> Scoring | None:
        """Finds a run's scoring, whatever its target was called then."""
        return next((each for each in self.scorings if each.opening.run_id == run_id), None)

    def current(self, scoring: Scoring) -> Scoring:
        """The same scoring, with all that this log has of it."""
        return self._scorings[scoring.hash]

    def labelled_before(self, scoring: Scoring) -> list[Scoring]:
        """The scorings whose labels were final before this one's, in the order in which they were logged."""
        end = self.ends[scoring.last_hash] if scoring.labels else len(self.data) + 1
        labelled = (each for each in self.scorings if each.labels and self.ends[each.last_hash] < end)
        return sorted(labelled, key=lambda each: self.ends[each.last_hash])

    def used(self, holdout_hashes: Iterable[str], when: datetime) -> int:
        """Counts the scorings spent in the UTC quarter of `when` that share a case with this holdout."""
        return _count_sharing(_in_quarter(self.scorings, when), holdout_hashes)

    def used_by(self, scoring: Scoring) -> int:
        """Counts as `used` does, but only up to and including `scoring`, so later runs do not change it."""
        cases = scoring.opening.cases
        so_far = _in_quarter([*self.before(scoring), scoring], scoring.opening.time)
        return _count_sharing(so_far, f"{cases.holdout} {cases.formerly}".split())

    def lifetime(self, holdout_hashes: Iterable[str]) -> int:
        """Counts the scorings spent in any quarter that share a case with this holdout."""
        return _count_sharing(self.scorings, holdout_hashes)

    def former_hashes(self, holdout: SealedHoldout, before: Scoring | None = None) -> str:
        """The other hashes under which earlier openings scored cases of this holdout."""
        scored = {hash_ for each in self.before(before) for hash_ in each.opening.cases.holdout.split()}
        others = scored - set(holdout.hashes)
        return " ".join(sorted(others & holdout.aliases)) if others else ""

    def sightings(self, before: Scoring | None = None) -> list[Sighting]:
        """The entries that list seen cases: those before this scoring's opening, or else all."""
        end = self.ends[before.hash] if before else len(self.data) + 1
        return [entry for hash_, entry in self._sightings.items() if self.ends[hash_] < end]

    def unseen(self, evalset: Evalset, before: Scoring | None = None) -> SealedHoldout:
        """The evalset's holdout, less the clusters that earlier runs tuned or validated on."""
        seen = exposed(evalset, self.sightings(before)) | used_up(evalset.holdout, self.before(before))
        return evalset.holdout.without_clusters_of(seen)

    def unseen_by(self, target: Target) -> SealedHoldout:
        """The holdout that the target's next scoring would have."""
        return self.unseen(target.evalset).unquoted_by(target.live.content, target.rubrics)

    def same_as(self, opening: OpenEntry, versions: Versions | None = None) -> list[Scoring]:
        """Finds the scorings of the same pair on the same cases: as they finished, then the unfinished."""
        same = [
            each
            for each in self.scorings
            if pair_of(each.opening) == pair_of(opening)
            and _has_cases_of(each, opening)
            and not differ(versions_of(each), versions or {})
            and _stands_for(each, opening)
        ]
        return sorted(same, key=lambda each: (bool(each.missing), self.ends[each.last_hash]))

    def proposal_rechecked_by(self, opening: OpenEntry, before: Scoring | None = None) -> str | None:
        """The hash of this pair's last scoring, if that proposed it on these terms and scored all its prompts."""
        same_pair = [each for each in self.before(before) if _is_same_candidate(each.opening, opening)]
        if opening.purpose != "search" or not same_pair:
            return None
        last = same_pair[-1]
        covers = set(opening.prompts.values()) <= set(last.opening.prompts.values())
        if (
            last.missing
            or contradiction(last)
            or not covers
            or not last.opening.rule.has_terms_of(opening.rule)
        ):
            return None
        return last.hash if claims(last, 0).verdict == "proposed" else None

    def finished_before(self, scoring: Scoring) -> list[Scoring]:
        """The sound scorings that were complete when this one was opened."""
        return [
            each
            for each in self.before(scoring)
            if not each.missing
            and self.ends[each.last_hash] < self.ends[scoring.hash]
            and measurement(each.opening) == measurement(scoring.opening)
            and not contradiction(each)
        ]

    def before(self, scoring: Scoring | None) -> Sequence[Scoring]:
        """The scorings that were opened before this one, or else all."""
        return self.scorings[: list(self._scorings).index(scoring.hash)] if scoring else self.scorings


def chained(entries: Iterable[LedgerEntry], previous: str | None) -> tuple[bytes, str | None]:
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
    spent = (each.opening for each in scorings if not each.opening.rechecks)
    return sum(not holdout.isdisjoint(opening.cases.holdout.split()) for opening in spent)


def _is_same_candidate(earlier: OpenEntry, opening: OpenEntry) -> bool:
    """The same pair. A refresh also follows its candidate through a change of evals, model or pipeline."""
    if opening.refreshes and opening.refreshes in (earlier.run_id, earlier.refreshes):
        then, now = ((o.prompts.get(o.chosen), o.inputs.prompt, o.migrate_to) for o in (earlier, opening))
        return then == now
    if pair_of(earlier) != pair_of(opening):
        return False
    # Another target may have the same two prompts. One that was only renamed still has the cases.
    return earlier.target == opening.target or not set(earlier.cases.holdout.split()).isdisjoint(
        opening.cases.holdout.split()
    )


def _stands_for(scoring: Scoring, opening: OpenEntry) -> bool:
    """An earlier release split and graded differently, so nothing is claimed from its scores anew.

    A prompt that it turned down stays turned down: to score that again would be a second try.
    """
    return scoring.opening.schema_version >= opening.schema_version or _was_turned_down(scoring)


def _was_turned_down(scoring: Scoring) -> bool:
    if scoring.opening.purpose != "search" or scoring.missing or contradiction(scoring):
        return False
    return claims(scoring, 0).verdict != "proposed"


def _has_cases_of(scoring: Scoring, opening: OpenEntry) -> bool:
    if (scoring.opening.rule.disagreements or 0) < (opening.rule.disagreements or 0):
        return False  # A later stop takes in more of the pool. An earlier one could be picked to suit the labels.
    if scoring.opening.holdout_digest == opening.holdout_digest:
        return True
    # An edit of a cell that nothing reads may reorder the cases, so only a finished scoring can stand in.
    theirs, ours = (sorted(each.cases.measured.split()) for each in (scoring.opening, opening))
    if not ours or scoring.missing:
        return False
    # Deleting the cases on which a prompt lost must not make it win. The rest of a pool was never scored.
    is_part = set(ours) < set(theirs) and not opening.rule.disagreements
    return ours == theirs or (is_part and _was_turned_down(scoring))


def _hash(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()


@cache
def _entry_parser() -> TypeAdapter[LedgerEntry]:
    return TypeAdapter(AnyEntry)


def _parse(line: bytes, number: int) -> LedgerEntry:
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
