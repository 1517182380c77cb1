"""Warns of a gain from a baseline that is almost never right. Only a person knows which form their code reads."""

from dataclasses import dataclass

from promptsearch.records.manifest import Manifest, Scores
from promptsearch.terminal import percent

ALMOST_NEVER = 0.2
"""A live prompt that scores no more would hardly be live, if the evals read its replies as its own code does."""
LEAP = 4
"""A score that grows less than so many times is a hard task done somewhat better."""
QUESTION = "Does the code that reads the replies expect the new form?"


@dataclass(frozen=True)
class NewForm:
    """The warning, for a renderer to put first."""

    doubt: str
    """A clause in none of the user's words."""
    replies: tuple[str, str] | None
    """A validation reply before and after, unless `show_cases` is off. A renderer must escape them."""
    question: str = QUESTION


def new_form(manifest: Manifest) -> NewForm | None:
    if not (manifest.scores and (doubt := doubt_of_form(manifest.scores))):
        return None
    shown = manifest.validation.shown if manifest.validation else ()
    return NewForm(doubt, next(((each.baseline, each.proposed) for each in shown if each.gain > 0), None))


def doubt_of_form(scores: Scores) -> str | None:
    """Says why the gain is likely one of form, if it is. It follows from the ledger alone."""
    likely = "so the gain is likely in the form of the replies, and not in better answers"
    if scores.gain <= 0:
        return None
    if scores.baseline is None:
        # On a pool, only the gain bounds the baseline's score.
        most = 1 - scores.gain
        return f"the baseline scores {percent(most)} at most, {likely}" if _is_leap(most, 1) else None
    if _is_leap(scores.baseline, scores.baseline + scores.gain):
        return f"the baseline scores only {percent(scores.baseline)}, {likely}"
    if low := [old for old, new in scores.evals.values() if _is_leap(old, new)]:
        return f"on one eval the baseline scores only {percent(min(low))}, {likely}"
    return None


def _is_leap(old: float, new: float) -> bool:
    return old <= ALMOST_NEVER < new and new >= LEAP * old
