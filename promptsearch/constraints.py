"""The constraints that need no model. They filter candidates, and the verifier checks them again."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from promptsearch import patterns
from promptsearch.config.target import TargetConfig
from promptsearch.evalset.case import Case
from promptsearch.matching import copied_passage, copied_short_cases
from promptsearch.prompt.blanks import changed_blanks
from promptsearch.prompt.blocks import fold
from promptsearch.prompt.calls import calls_made
from promptsearch.prompt.header import changed_settings, is_model, names_model
from promptsearch.prompt.image import MARK
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.tools_file import ToolsFile
from promptsearch.variant import Variant


class Rejection(NamedTuple):
    """Why a candidate is not allowed."""

    reason: str
    """A fixed word that rejections are counted by."""
    detail: str
    """A sentence for the proposer and the log."""


def check_constraints(
    candidate: Variant, baseline: Variant, settings: TargetConfig, cases: Collection[Case]
) -> Rejection | None:
    """Finds the first constraint that `candidate` breaks. `cases` are those it could have copied from."""
    limits = settings.constraints
    for name, text in candidate.texts:
        if rejection := _check_text(text, baseline.text(name), settings):
            return rejection
    if rejection := _check_examples(candidate, baseline):
        return rejection
    if limits.max_tokens and candidate.tokens > limits.max_tokens:
        return Rejection("length", f"it has about {candidate.tokens} tokens; the cap is {limits.max_tokens}")
    for pattern in limits.banned:
        if (found := patterns.find(pattern, candidate.content)) is not None:
            return Rejection("banned", f'"{found[:80]}" matches the banned pattern {pattern}')
    for passage in limits.frozen:
        if fold(passage) not in fold(candidate.content):
            return Rejection("frozen", f'it must keep this word for word: "{passage}"')
    return _check_copies(candidate, baseline, cases)


def _check_copies(candidate: Variant, baseline: Variant, cases: Collection[Case]) -> Rejection | None:
    instructions = [text.instructions for _, text in candidate.texts]
    for each in instructions:
        if copied := copied_passage(each, baseline.content, cases):
            return Rejection("copied_case", f'it copies "{copied}" from a case; state the general rule')
    if listed := copied_short_cases("\n".join(instructions), baseline.content, cases):
        return Rejection(
            "copied_case", f'it quotes whole cases, such as "{listed[0][:80]}"; state the general rule'
        )
    return None


def _check_examples(candidate: Variant, baseline: Variant) -> Rejection | None:
    names = {tool.name for tool in candidate.tools}
    new = (each for each in candidate.prompt.examples if names and each not in baseline.prompt.examples)
    if unknown := {call.name for each in new for call in calls_made(each.output)} - names:
        return Rejection("examples", f"an example calls `{min(unknown)[:80]}`, which is no tool")
    return None


def _check_text(text: Prompt, original: Prompt, settings: TargetConfig) -> Rejection | None:
    if not text.instructions:
        return Rejection("empty", "it has no instructions")
    if isinstance(original, ToolsFile) and not (
        isinstance(text, ToolsFile) and text.schema == original.schema
    ):
        return Rejection("tools", "it changes more of the tools than their descriptions")
    if keys := _unmeasured_settings(text, original, settings):
        return Rejection(
            "settings",
            f"it changes {', '.join(f'`{key[:80]}`' for key in keys[:5])} beside the messages; a candidate is "
            "measured with the live file's settings, so those must stay as they are",
        )
    if MARK.search(text.content) and not MARK.search(original.content):
        return Rejection("copied_case", "it names a case's image; state the general rule")
    old, new = Counter(original.tags), Counter(text.tags)
    if old != new:
        changes = [*(f"drops {tag}" for tag in old - new), *(f"adds {tag}" for tag in new - old)]
        return Rejection("template_tags", f"it {' and '.join(changes)}; template tags must stay as they are")
    is_in_code = bool(settings.application) or settings.is_in_code
    if "blanks" not in settings.intended and (
        changes := changed_blanks(text, original, is_in_code=is_in_code)
    ):
        return Rejection(
            "template_tags", f"it {' and '.join(changes)}; blanks that code fills must stay as they are"
        )
    most = max(settings.max_examples + settings.written_examples, len(original.examples))
    if len(text.examples) > most:
        return Rejection("examples", f"it has {len(text.examples)} examples; the most is {most}")
    return None


def _unmeasured_settings(text: Prompt, original: Prompt, settings: TargetConfig) -> list[str]:
    """The keys that a merge would change, and that no call is sent with. An application is given the whole file."""
    if settings.application or isinstance(original, ToolsFile) or text == original:
        return []
    new_model = settings.models.migrate_to
    return [
        key
        for key, value in changed_settings(text, original).items()
        if not (new_model and names_model(key) and is_model(value, new_model.model))
    ]
