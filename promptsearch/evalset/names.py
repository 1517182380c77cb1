"""The names that columns and splits usually have."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from promptsearch.evalset.case import Case, Split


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
"""Names of columns that may give the answer away. They are withheld even when another is the expected one."""

OUTPUTS = _names("output outputs response completion result results")
"""Names of columns that may hold what a model once said. They are the answer only when the user says so."""
ALTERNATIVES = _names("ideal target answers")
"""The columns in which OpenAI evals, inspect and question sets list answers of which any one is right."""
INPUT_HOLDERS = _names("input inputs item")
"""The objects in which Langfuse, LangSmith and OpenAI's evals keep a case's variables."""
NOTES = _names("note notes comment comments description explanation rationale reason reasoning source")

# For each role of a column, the names to look for, the surest first.
USUAL_NAMES = {
    "input": (
        _names("input"),
        _names("text question query message messages utterance user_input user_message input_text sentence"),
        _names("prompt body content instruction problem conversation conversations"),
    ),
    "expected": (
        _names("expected"),
        ANSWERS | _names("category intent class"),
        _names("sentiment"),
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
DOCUMENT_COLUMN = re.compile(r".*(context|document|passage|article)s?")
CHECKS = re.compile(r"checks|assert|__expected\d*")
CASE_NAMES = USUAL_NAMES["input"][0] | USUAL_NAMES["input"][1] | _names("expected")
"""Names that a case has, and that the object around a list of cases does not."""
KNOWN_NAMES = _names("checks assert __expected").union(
    OUTPUTS,
    *(names for name_sets in (*USUAL_NAMES.values(), *SCENARIO_NAMES.values()) for names in name_sets),
)

SPLIT_NAMES: dict[str, Split] = {
    **dict.fromkeys(("tuning", "train", "training"), "tuning"),
    **dict.fromkeys(("validation", "val", "valid", "dev"), "validation"),
    **dict.fromkeys(("holdout", "test"), "holdout"),
}


def cells_named(pattern: re.Pattern[str], cases: Sequence[Case]) -> Iterator[tuple[int, str, object]]:
    """Yields the case's position, the name and the value of each filled cell whose plain name matches."""
    # Exports of traces keep ids in an object such as `metadata`.
    objects = [cell for case in cases for cell in case.row.values() if isinstance(cell, dict)]
    # Most files have no such name, which is quicker to see for all rows at once.
    names = set[str]().union(*(case.row for case in cases), *objects)
    if not (matching := {name for name in names if pattern.fullmatch(plain(str(name)))}):
        return
    for position, case in enumerate(cases):
        for cells in (case.row, *(cell for cell in case.row.values() if isinstance(cell, dict))):
            for name, cell in cells.items():
                if name in matching and cell not in (None, ""):
                    yield position, name, cell


def is_name(name: str) -> bool:
    """Whether `name` looks like a column's name. In a file without a header it is a case's text."""
    return re.fullmatch(r"[\w:\[\]-]{1,40}(\.[\w-]{1,40}){0,5}( [\w-]{1,20})?", name) is not None


def listed(names: Iterable[str]) -> str:
    """Column names for a message. One that may be a case's text is shown by its number."""
    return ", ".join(f"`{name}`" if is_name(name) else f"column {n}" for n, name in enumerate(names, 1))
