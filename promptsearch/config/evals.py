"""One entry of a target's `evals`, or of a case's own checks."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    NonNegativeFloat,
    field_validator,
    model_validator,
)

from promptsearch import patterns
from promptsearch.config.section import BadKey, Section, Share, as_list
from promptsearch.errors import suggest

BY_OVERLAP = ("token-f1", "rouge-l", "levenshtein")
CONTAINS = ("contains", "icontains", "contains-any", "icontains-any", "contains-all", "icontains-all")
SEARCHING = (*CONTAINS, "starts-with")
"""These look for a text in the output."""
GRADED = (
    "json-match",
    "tool-call",
    "label-set",
    "token-f1",
    "rouge-l",
    "levenshtein",
    "llm-rubric",
    "python",
)
"""These give scores between 0 and 1, which a `threshold` turns into a pass or a fail."""
TYPES = ("equals", *CONTAINS, "starts-with", "regex", "is-json", "contains-json", "numeric", *GRADED)

CASE_CHECKS, CASE_RUBRICS = "case-checks", "case-rubrics"
"""The labels under which a case's own checks are graded: those without a judge, and those with one."""

FIELD_MARK = "$."
"""Starts a label that is the value of one field of an answer, as in `$.risk = high`."""

FILE = "file://"
TEMPLATE_TAG = re.compile(r"\{\{[^{}]+\}\}|\{%[^{}]+%\}")
"""A value that holds one is a template, which is filled in from the case."""

# Types that people know from promptfoo and elsewhere, each with the one to suggest in its place.
_NEAREST = {
    **dict.fromkeys(("javascript", "ruby", "webhook", "is-sql", "is-xml", "is-html", "word-count"), "python"),
    **dict.fromkeys(("similar", "factuality", "g-eval", "answer-relevance", "is-refusal"), "llm-rubric"),
    **dict.fromkeys(("model-graded-closedqa", "model-graded-factuality", "moderation"), "llm-rubric"),
    **dict.fromkeys(("rouge-n", "bleu", "gleu", "meteor"), "rouge-l"),
    **dict.fromkeys(("exact", "exact-match", "exact_match"), "equals"),
    **dict.fromkeys(("set", "labels", "multi-label", "jaccard"), "label-set"),
    **dict.fromkeys(("tool-call-f1", "is-valid-openai-tools-call", "function-call"), "tool-call"),
    **dict.fromkeys(("f1", "f-score"), "token-f1"),
}
_CONSTRAINTS = {"cost": "max_cost_per_1k_usd", "latency": "max_added_p95_ms"}


class Extract(Section):
    """Where the answer stands in a longer text: give one of `pattern`, `path` and `tag`."""

    pattern: Annotated[str, Field(min_length=1), AfterValidator(patterns.valid)] | None = None
    """A regular expression. The answer is the first group of its last match, or all of that match."""
    path: Annotated[str, Field(min_length=1)] | None = None
    """A JSON path, such as `result.label`."""
    tag: Annotated[str, Field(pattern=r"^[\w:.-]+$")] | None = None
    """The name of a tag: `answer` for the last `<answer>...</answer>`."""
    only: Literal["output", "expected"] | None = None
    """Extracts from this side alone."""

    @field_validator("path")
    @classmethod
    def _valid_path(cls, path: str) -> str:
        import jsonpath  # slow to import, and seldom needed

        try:
            jsonpath.compile(path)
        except (jsonpath.JSONPathError, RecursionError):
            raise ValueError("not a valid JSON path. Write it like `result.labels[0]`.") from None
        return path

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if [self.pattern, self.path, self.tag].count(None) != 2:
            raise ValueError("give exactly one of `pattern`, `path` and `tag`.")
        if self.pattern and TEMPLATE_TAG.search(self.pattern):
            raise BadKey("pattern", "it is the same for every case, so no column is filled in. Remove it.")
        return self


class EvalConfig(Section):
    """One eval, which gives an output a score from 0 to 1."""

    type: str
    """One of `TYPES`. The prefix `not-` turns it round."""
    value: JsonValue = None
    """What to compare with; left out, the case's expected answer. For `is-json` a schema, for `llm-rubric`
    the criteria, for `python` a `file.py:name`."""
    name: Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,80}$")] | None = None
    weight: NonNegativeFloat = 1
    floor: Share | None = None
    """The least mean score on this eval that a candidate may have, whatever it gains elsewhere."""
    threshold: NonNegativeFloat | None = None
    """The least score that passes; for `levenshtein`, the most edits."""
    tolerance: NonNegativeFloat = 0
    """For `numeric`: how far off the number may be."""
    relative_tolerance: NonNegativeFloat = 0
    """For `numeric`: the same, as a share of the expected number."""
    extract: Extract | None = None
    """Grades only this part of the output, against the same part of the expected answer."""
    trace: bool = False
    """For `llm-rubric`: also shows the judge the `trace` that the application returned."""
    replies: Literal["each", "last"] | None = None
    """In a conversation: grades each of the assistant's replies, of which the worst counts, or only its last."""

    @property
    def kind(self) -> str:
        """The type without `not-`."""
        return self.type.removeprefix("not-")

    @property
    def negated(self) -> bool:
        return self.type.startswith("not-")

    @property
    def is_goal(self) -> bool:
        """Whether meeting it counts for a prompt. A negated one scores a fault, and one that is only reported may."""
        return not self.negated and bool(self.weight or self.floor is not None)

    @property
    def label(self) -> str:
        return self.name or self.type

    @property
    def judged(self) -> bool:
        """Whether a judge model gives the score."""
        return self.kind == "llm-rubric"

    @property
    def needs_expected(self) -> bool:
        """Whether it compares the output with the case's expected answer."""
        return self.value is None and self.kind not in ("is-json", "contains-json", "python")

    @property
    def function(self) -> str:
        """For `python`: the `file.py:name`. A bare file means its `get_assert`, as in promptfoo."""
        reference = str(self.value).removeprefix(FILE)
        return f"{reference}:get_assert" if reference.endswith(".py") else reference

    @property
    def files(self) -> tuple[str, ...]:
        """The user's files that the score depends on, from the config's folder."""
        if self.kind == "python":
            return (self.function.rpartition(":")[0],)
        if isinstance(self.value, str) and self.value.startswith(FILE):
            return (self.value.removeprefix(FILE),)
        return ()

    @field_validator("type")
    @classmethod
    def _known_type(cls, type_: str) -> str:
        kind = type_.removeprefix("not-")
        if kind in TYPES:
            return type_
        if kind in _CONSTRAINTS:
            raise ValueError(f"`{kind}` is not an eval. Set the target's `constraints.{_CONSTRAINTS[kind]}`.")
        if kind in _NEAREST:
            raise ValueError(f"the eval type `{kind}` is not supported. The nearest is `{_NEAREST[kind]}`.")
        raise ValueError(f"unknown eval type `{kind}`. {suggest(kind, TYPES)}")

    @model_validator(mode="after")
    def _options_fit_type(self) -> Self:
        if self.threshold is not None and self.kind not in GRADED:
            raise BadKey("threshold", f"`{self.type}` passes or fails, so it takes no threshold. Remove it.")
        if self.threshold is not None and self.threshold > 1 and self.kind != "levenshtein":
            raise BadKey("threshold", "scores run from 0 to 1. Give a threshold in that range.")
        if self.trace and not self.judged:
            raise BadKey(
                "trace", "this is for `llm-rubric`. A Python eval gets it by taking (output, row, trace)."
            )
        if self.replies and self.judged:
            raise BadKey(
                "replies", "a judge sees the whole conversation. Say in the rubric which replies count."
            )
        for key in ("tolerance", "relative_tolerance"):
            if getattr(self, key) and self.kind != "numeric":
                raise BadKey(key, f"only `numeric` takes a {key}. Remove it.")
        return self

    @model_validator(mode="after")
    def _value_fits_type(self) -> Self:
        value = self.value
        if self.kind == "python":
            if not re.fullmatch(r"[^\n()\[\]=]+\.py:\w+", self.function):
                raise BadKey(
                    "value",
                    "inline code is not run. Put a function in a file, and name it as `checks.py:name`.",
                )
        elif self.files:
            if re.search(r"\.(py|[cm]?js|ts|rb)(:\w+)?$", self.files[0]):
                raise BadKey("value", "a value is not computed by code. Use an eval of type `python`.")
        elif self.judged and not (isinstance(value, str) and value.strip()):
            raise BadKey("value", "`llm-rubric` needs its criteria, in plain words, as `value`.")
        elif self.kind in ("is-json", "contains-json") and not isinstance(value, dict | None):
            raise BadKey("value", "give a JSON Schema as `key: value` lines, or as `file://schema.json`.")
        elif self.kind not in ("equals", "tool-call") and (
            value == "" or (isinstance(value, list) and (not value or "" in value))
        ):
            raise BadKey("value", "an empty value checks nothing. Fill it in.")
        elif self.kind in ("contains", "icontains") and isinstance(value, list):
            raise BadKey("value", f"for several values use `{self.type}-any` or `{self.type}-all`.")
        elif isinstance(value, list) and any(str(item).startswith(FILE) for item in value):
            raise BadKey("value", "a file is read only as the whole value. Put the list in one JSON file.")
        elif self.kind == "regex" and isinstance(value, str):
            patterns.valid(TEMPLATE_TAG.sub("x", value))
        return self


def labelled(evals: Iterable[EvalConfig]) -> tuple[EvalConfig, ...]:
    """The same evals, with a number after each label that an earlier one has: `regex`, `regex-2`."""
    evals = tuple(evals)
    written = {each.label for each in evals}
    result: dict[str, EvalConfig] = {}
    for each in evals:
        label, number = each.label, 1
        while label in (*result, CASE_CHECKS, CASE_RUBRICS) or (number > 1 and label in written):
            number += 1
            label = f"{each.label}-{number}"
        result[label] = each if number == 1 else each.model_copy(update={"name": label})
    return tuple(result.values())


def _entries(value: Any) -> Any:
    """Lets `equals` stand for `{type: equals}`."""
    return [{"type": each} if isinstance(each, str) else each for each in as_list(value)]


Evals = Annotated[
    tuple[EvalConfig, ...], BeforeValidator(_entries), Field(min_length=1), AfterValidator(labelled)
]
"""A target's `evals`. Their labels are distinct."""
