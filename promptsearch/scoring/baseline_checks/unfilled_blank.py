"""Stops a search whose baseline is sent with a blank that the user's code would fill."""

import re
from collections.abc import Collection, Mapping, Sequence

from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.evalset.named_labels import names_labels
from promptsearch.evalset.names import OUTPUTS, USUAL_NAMES, plain
from promptsearch.prompt.blanks import Blank, blanks_in, own_text, place_in
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.template.interface import Verbatim
from promptsearch.scoring.result import ScoredCase
from promptsearch.target import Target

_INPUTS = frozenset[str]().union(*USUAL_NAMES["input"])
_KINDS_OF_CASE = frozenset({"ticket", "email", "review", "document", "article", "transcript"})
_BACKGROUND = re.compile(
    r"polic(y|ies)|(context|rule|guideline|instruction|example|doc|faq)s?|knowledge|today"
)
"""The names of what a model is given to go by, and never replies with."""
_ANSWERS = OUTPUTS.union(*USUAL_NAMES["expected"])
_ABOUT_THE_REPLY = re.compile(
    r"(?i)\W*(output|reply|respon(d|se)|answer|return|format|use)\b.*\b(format|form|like this|as follows)\W*\Z"
)
_VARIABLE = {"format": "{input}", "dollar": "${input}"}


def check_blanks_are_filled(results: Mapping[Case, Sequence[ScoredCase]], target: Target) -> None:
    """Raises InputError when the prompt has a place for the case or for other text, and nothing fills it."""
    prompt = target.prompt
    # An application fills its own blanks, and the API's instructions are plain text, which has none.
    if target.settings.application or isinstance(prompt.engine, Verbatim):
        return
    is_case_apart = all(prompt.sends_input_apart(case.variables) for case in results)
    inputs = _INPUTS | {
        plain(str(name)) for case in results for name, cell in case.row.items() if cell == case.input
    }
    answers = _ANSWERS | {
        plain(str(name)) for case in results for name, cell in case.row.items() if cell in case.expected
    }
    said = [each.output.text for repeats in results.values() for each in repeats[:1]]
    written = [text for case in target.evalset.seen for text in (case.input, *case.expected)]
    lacks_labels = not names_labels(target.live.content, target.evalset.labels.values())
    for blank in blanks_in(prompt):
        # One that the cases hold too is what the task is about, as `[NAME]` is in redacting.
        if any(blank.text in text for text in written) or _shows_reply(blank, said, answers):
            continue
        if _shows_layout(blank, results):
            continue
        if is_case_apart and _is_for_the_case(blank, said, inputs):
            raise InputError(
                f"{place_in(prompt, blank.text)}: nothing fills `{blank.text}`, so the model reads it as it stands, "
                "and gets the case apart. A search would reward any prompt that deletes it, better or not. Write "
                f"`{_VARIABLE.get(prompt.dialect, '{{input}}')}` there, and have your code fill that, or give the "
                "target an `application`. If your code does send it unfilled, set `intended: blanks` on the target."
            )
        if _is_for_background(blank, prompt) or (
            blank.is_code and blank.name and (target.settings.is_in_code or lacks_labels)
        ):
            raise InputError(
                f"{place_in(prompt, blank.text)}: nothing fills `{blank.text}`, so the baseline lacks what your code "
                "puts there. A search would reward any prompt that supplies it, better or not. Write that text "
                "there, make it a variable with a column, or give the target an `application`. If your code does "
                "send it unfilled, set `intended: blanks` on the target."
            )


def _shows_layout(blank: Blank, cases: Collection[Case]) -> bool:
    """Whether most cases have its heading, so that it only shows the model how they are laid out."""
    return bool(blank.heading) and 2 * sum(blank.heading in case.input for case in cases) > len(cases)


def _shows_reply(blank: Blank, replies: Sequence[str], answers: Collection[str]) -> bool:
    """Whether it is named after the answer, or the baseline takes its heading as the form of a reply."""
    if _last_word(blank.name) in answers or _last_word(blank.heading) in answers:
        return True
    if _ABOUT_THE_REPLY.match(blank.heading) and _last_word(blank.name) not in _INPUTS:
        return True
    heading = blank.heading.strip("-*#{ ").casefold()
    return bool(heading) and 2 * sum(heading in reply.casefold() for reply in replies) >= len(replies)


def _is_for_background(blank: Blank, prompt: Prompt) -> bool:
    """Whether a text belongs there: by its name, or since the prompt uses it and does not just show it."""
    name = _last_word(blank.name)
    if not name or not (blank.is_code or blank.heading or blank.is_alone):
        return False
    # After the case, `Team: {team}` is the cue for the reply.
    is_before_case = any(tag in own_text(prompt).partition(blank.text)[2] for tag in prompt.tags)
    is_headed = blank.is_code and is_before_case and name == _last_word(blank.heading)
    is_used = (
        blank.is_code and not blank.is_shown and (is_before_case or not (blank.heading or blank.is_alone))
    )
    return bool(_BACKGROUND.fullmatch(name)) or is_headed or is_used


def _is_for_the_case(blank: Blank, replies: Sequence[str], inputs: Collection[str]) -> bool:
    stands_apart = bool(blank.heading) or blank.is_alone
    names_input = not {_last_word(blank.heading), *map(plain, re.split("[_ ]", blank.name))}.isdisjoint(
        inputs
    )
    if stands_apart and _last_word(blank.name) in _KINDS_OF_CASE:
        return True
    if blank.is_code:
        return stands_apart or blank.kind == "percent" or names_input
    is_empty_object = blank.text == "{}" and any("{" in reply for reply in replies)
    return stands_apart and (names_input or (blank.text == "{}" and not is_empty_object))


def _last_word(text: str) -> str:
    return plain(["", *re.findall(r"[^\W_]+", text)][-1])
