"""Finds an optional argument that the expected calls have at one value, as logs do once code has filled it in."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from promptsearch.evalset.named_labels import names_label
from promptsearch.evalset.unsent import sample_of
from promptsearch.prompt.calls import calls_in, calls_made
from promptsearch.prompt.prompt import as_text
from promptsearch.scoring.baseline_checks.answer_form.finding import Finding
from promptsearch.scoring.baseline_checks.answer_form.pairs import Pair
from promptsearch.scoring.evals.tool_call import schemas_of
from promptsearch.scoring.evals.tool_schema import optional_without_default
from promptsearch.target import Target

NEARLY_ALL = 0.9
FEWEST_CALLS = 8
"""Fewer may share a value by chance."""

_ORDER = re.compile(r"(?i)\b(always|must|set|send|pass|use|include)\b")
_LEAVE = re.compile(r"(?i)\b(default|only|optional|omit|leave|never|not\b)")
_CURE = "Give the argument that `default` in the tool's schema, or take it out of the expected calls"


def find_filled_arguments(pairs: Sequence[Pair], target: Target) -> Iterator[Finding]:
    """Yields the calls that fail by leaving out a value that no case states, and that nothing asks for."""
    failed: dict[str, list[Pair]] = defaultdict(list)
    usual = _usual_values(target)
    for pair in (each for each in pairs if usual and each.is_mismatch and not each.field):
        made = {call.name: call.values for call in calls_made(pair.reply) if call.is_complete}
        for call in (each for each in calls_in(pair.answer) or () if each.is_complete and each.name in made):
            for name, given in call.values.items():
                if usual.get((call.name, name)) == as_text(given) and made[call.name].get(name) is None:
                    failed[name].append(pair)
    for name, lacking in failed.items():
        yield Finding(
            lacking, f"whose optional `{name[:80]}` has one value that the cases do not state", _CURE
        )


def _usual_values(target: Target) -> dict[tuple[str, str], str]:
    """By tool and argument, the value that nearly all expected calls have where their case states none."""
    schemas = schemas_of(target)
    counts: dict[tuple[str, str], Counter[str | None]] = defaultdict(Counter)
    for case in sample_of(target.evalset.seen):
        for call in (each for each in calls_in(case.answer) or () if each.is_complete):
            for name, field in optional_without_default(schemas(case).get(call.name, {})):
                value = None if (given := call.values.get(name)) is None else as_text(given)
                is_stated = value and names_label(case.input, value)
                if not (
                    is_stated or _is_asked_for(name, str(field.get("description")), target.prompt.content)
                ):
                    counts[call.name, name][value] += 1
    commonest = ((key, *each.most_common(1)[0], each.total()) for key, each in counts.items())
    return {
        key: value
        for key, value, count, total in commonest
        if value is not None and count >= max(FEWEST_CALLS, NEARLY_ALL * total)
    }


def _is_asked_for(name: str, description: str, prompt: str) -> bool:
    """Whether a baseline that leaves the argument out disobeys, so that curing it is a real gain."""
    orders = [each for each in re.split(r"(?<=[.!?])\s|\n", prompt) if names_label(each, name)]
    orders += [description] if re.search(r"(?i)\balways\b", description) else []
    return any(_ORDER.search(each) and not _LEAVE.search(each) for each in orders)
