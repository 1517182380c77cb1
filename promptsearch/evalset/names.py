"""The names that columns and splits usually have."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from promptsearch.evalset.case import Split


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """One spelling for `Expected Output`, `expected_output` and `expectedOutput`."""
    return re.sub(r"(?<=[^\W_])[\s_-]+", "", unicodedata.normalize("NFKC", name).strip().casefold())


def _names(words: str) -> frozenset[str]:
    return frozenset(map(plain, words.split()))


ANSWERS = _names(
    "expected expected_output expected_answer expected_response expected_result expected_label answer answers "
    "correct_answer ideal ground_truth reference reference_answer gold gold_label solution label labels target"
)
"""Such a column may give the answer away, so it is withheld even when another column is the expected one."""

# For each part, the names to look for, the surest first.
USUAL_NAMES = {
    "input": (
        _names("input"),
        _names("text question query message messages utterance user_input user_message input_text sentence"),
        _names("prompt body content instruction problem"),
    ),
    "expected": (
        _names("expected"),
        ANSWERS | _names("category intent class"),
        _names("output response completion result results sentiment"),
    ),
    "id": (_names("id"), _names("case_id test_id")),
    "group": (_names("group"), _names("group_id")),
    "split": (_names("split"),),
    "must_not_regress": (_names("must_not_regress"),),
}
SCENARIO_NAMES = {
    "input": (_names("opening opening_line"), *USUAL_NAMES["input"]),
    "persona": (_names("persona"),),
    "goal": (_names("goal"),),
}
CHECKS = re.compile(r"checks|assert|__expected\d*")
KNOWN_NAMES = _names("checks assert __expected").union(
    *(names for tiers in (*USUAL_NAMES.values(), *SCENARIO_NAMES.values()) for names in tiers)
)

SPLIT_NAMES: dict[str, Split] = {
    **dict.fromkeys(("tuning", "train", "training"), "tuning"),
    **dict.fromkeys(("validation", "val", "valid", "dev"), "validation"),
    **dict.fromkeys(("holdout", "test"), "holdout"),
}


def is_name(name: str) -> bool:
    """In a file without a header, the names are the text of its first case."""
    return re.fullmatch(r"[\w:\[\]-]{1,40}( [\w-]{1,20})?", name) is not None


def listed(names: Iterable[str]) -> str:
    """For a message, which must not show a case's text."""
    return ", ".join(f"`{name}`" if is_name(name) else f"column {n}" for n, name in enumerate(names, 1))
