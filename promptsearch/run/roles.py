"""Which model proposes, and whether the judge can be trusted with its text."""

from __future__ import annotations

from promptsearch.config.models import ModelConfig
from promptsearch.errors import InputError
from promptsearch.models.family import compare_families
from promptsearch.records.entries import Family
from promptsearch.target import Target


def proposer_of(target: Target, allow_same_family: bool) -> tuple[ModelConfig | None, Family | None]:
    """The proposer, if any, and how its family compares with the judge's."""
    search = target.project.config.search
    proposer, judge = target.models.proposer, target.models.judge if target.judged else None
    if search.algorithm == "examples":
        return None, None
    if judge is None:
        return proposer, None
    if proposer is None and (target.settings.max_examples or target.rule.tolerance) and not allow_same_family:
        return None, None
    # A judge is set up to grade: the same, briefly, each time. Proposals need variety and room.
    writer = proposer or judge.model_copy(update={"temperature": None, "max_tokens": None})
    family = compare_families(writer, judge)
    if family == "same" and not allow_same_family:
        fault = (
            f"the proposer `{writer.model}` and the judge `{judge.model}` are of one model family"
            if proposer
            else f"there is no proposer, so the judge `{judge.model}` would grade its own wording"
        )
        raise InputError(
            f"{target.project.config_path}: {fault}, and a judge favours text from its own family. Set "
            "`models.proposer` to another family, or pass --allow-same-family to go on with a flagged result."
        )
    return writer, family
