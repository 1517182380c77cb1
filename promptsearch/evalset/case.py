"""One row of an evalset."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from promptsearch.config.evals import FIELD_MARK, EvalConfig
from promptsearch.digests import digest_text
from promptsearch.prompt.image import Image
from promptsearch.prompt.tools import Tool

Split = Literal["tuning", "validation", "holdout"]
ANSWER_CHECKS = ("equals", "contains", "icontains", "starts-with")
LONGEST_LABEL, MOST_LABELS, LONGEST_SCALE = 80, 500, 11
"""Past these, answers are free text or quantities. A scale from 0 to 10 has 11 values."""
SET_ITEM = f"{FIELD_MARK}label"
"""The name of the part that is one label of an expected set."""


@dataclass(frozen=True, slots=True, eq=False)
class Case:
    """A row after its columns were given their meaning."""

    key: str
    """The digest of the whole parsed case. Results are keyed by it, since ids need not be unique."""
    hash: str
    """The short hash of the normalised subject, or input. It finds the same case after an edit or in another file."""
    input: str
    """The text that tells this case from others."""
    variables: Mapping[str, Any]
    """What a prompt or an application is given. It never holds the expected answer or the checks."""
    expected: tuple[str, ...]
    """The accepted answers."""
    row: Mapping[str, Any]
    """The row as it stands in the file."""
    place: str
    """File and line."""
    id: str | None = None
    group: str | None = None
    split: Split | None = None
    """The split that the file states."""
    checks: tuple[EvalConfig, ...] = ()
    must_not_regress: bool = False
    passages: tuple[str, ...] = ()
    """The pieces of `input`, one for each column that it comes from."""
    is_given_whole: bool = False
    """No column is its input or fills the prompt, so its passages are all the cells that an application gets."""
    subject: str | None = None
    """Of several passages, the one that the case is about. Splitting fills it in."""
    joined: str | None = None
    """The cluster that it shares with its near-duplicates or its conversation. Splitting fills it in."""
    tools: tuple[Tool, ...] | None = None
    """Its own, which it is sent with in place of the target's."""
    images: tuple[Image, ...] = ()
    """Those whose marks stand in `input` and `variables`."""
    unmarked: Mapping[str, Any] | None = None
    """For an application, if there are images: the variables as the file has them."""
    parts: tuple[tuple[str, str], ...] = ()
    """What the evals grade, if not the whole answer: each text after its field's name, or after no name."""
    find_traits: Callable[["Case"], tuple[str, ...]] | None = None
    """Only the label guard needs traits, so loading does not work them out."""
    awaits_label: bool = False
    """It is an input of the pool, and cannot be graded until a person has given its answer."""
    weight: float = 1.0
    """What a column such as `weight` says of this one row. `Evalset.weights` has the sum over equal rows."""
    _traits: tuple[str, ...] | None = field(default=None, init=False, repr=False)
    """Kept from their first use. `replace` does not copy it, so a changed case works out its own."""

    @property
    def cluster(self) -> str:
        """A hash that names its cluster, which shares a split and counts once in an interval."""
        if self.joined:
            return self.joined
        return self.hash if self.group is None else short_hash(f"group:{normalise(self.group)}")

    @property
    def traits(self) -> tuple[str, ...]:
        """What it may share with other cases, such as `$.fraud = true` in its answer or a column's value."""
        # `cached_property` needs a `__dict__`, which slots do without.
        if self._traits is None and self.find_traits:
            object.__setattr__(self, "_traits", self.find_traits(self))
        return self._traits or ()

    @property
    def answer(self) -> str | None:
        """Its expected answer, if it has just one. promptfoo's tests state it as a check."""
        answers = self.expected or [check.value for check in self.checks if check.type in ANSWER_CHECKS]
        return answers[0] if len(answers) == 1 and isinstance(answers[0], str) else None

    @property
    def label(self) -> str | None:
        """Its `answer`, without letter case or a closing full stop."""
        return None if (answer := self.answer) is None else label_key(answer)


def in_file_order(cases: Iterable[Case]) -> list[Case]:
    """The cases by their place, with line 9 before line 10, so that an error can name the earliest."""
    return sorted(cases, key=lambda case: (len(case.place), case.place))


def label_positions(cases: Iterable[Case], labels: Mapping[str, str]) -> dict[str, tuple[int, ...]]:
    """By label as it is written, the positions of the cases that expect it. `labels` is the evalset's."""
    positions: dict[str, list[int]] = defaultdict(list)
    for position, case in enumerate(cases):
        keys = [case.label, *(label_key(part_label(*each)) for each in case.parts)]
        for key in labels.keys() & keys:
            positions[labels[key]].append(position)
    return {label: tuple(positions[label]) for label in sorted(positions)}


def label_key(answer: str) -> str:
    return normalise(answer).rstrip(".")


def part_label(name: str, text: str) -> str:
    """How one of a case's `parts` is written as a label."""
    return f"{name} = {text}" if name else text


def normalise(text: str) -> str:
    """Text without its differences of letter case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def short_hash(text: str) -> str:
    """Twelve hex digits of the digest. Splits and stored ledgers depend on this length."""
    return digest_text(text)[:12]
