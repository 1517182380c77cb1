"""One row of an evalset."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

from promptsearch.config.evals import EvalConfig
from promptsearch.digests import digest_text

Split = Literal["tuning", "validation", "holdout"]

MOST_ALIASED = 4
"""The most variables for which `Case.aliases` tries every subset. Each one more doubles their number."""


@dataclass(frozen=True, slots=True, eq=False)
class Case:
    """A row after its columns were given their meaning."""

    key: str
    """The digest of the whole parsed case. Results are keyed by it, since ids need not be unique."""
    hash: str
    """The short hash of the normalised input. It finds the same case after an edit or in another file."""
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

    @property
    def cluster(self) -> str:
        """The hash of its group, or else its own. A cluster shares a split and counts once in an interval."""
        return self.hash if self.group is None else short_hash(f"group:{normalise(self.group)}")

    @property
    def aliases(self) -> set[str]:
        """The hashes that it had under a prompt with fewer of its variables."""
        if len(self.passages) > MOST_ALIASED:
            return {self.hash, *(short_hash(normalise(passage)) for passage in self.passages)}
        subsets = (
            each for size in range(1, len(self.passages)) for each in combinations(self.passages, size)
        )
        return {self.hash, *(short_hash(normalise(" ".join(each))) for each in subsets)}

    @property
    def id_hash(self) -> str | None:
        return None if self.id is None else short_hash(f"id:{self.id}")


def normalise(text: str) -> str:
    """Text without its differences of letter case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def short_hash(text: str) -> str:
    """Twelve hex digits of the digest. Splits and stored ledgers depend on this length."""
    return digest_text(text)[:12]
