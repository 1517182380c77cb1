"""Finds a tag of the prompt that the cases leave empty. A prompt that guesses its text would win then."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.evalset.unsent import sample_of
from promptsearch.prompt.blanks import place_in
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.template import Dollar

FEWEST_CASES = 10
"""In fewer, a value that is seldom given may be missing by chance."""

_PATH = r"(?!else\b)(?:\.\./)*[^\W\d][\w./-]*(?<!-)"
_TAG = re.compile(
    rf"(?<![\\{{])(?:\{{\{{\{{\s*{_PATH}\s*\}}\}}\}}"
    rf"|\{{\{{[-~&]?\s*(?:json\s+)?{_PATH}\s*(?:\|(?!\s*d(?:efault)?\b)[^{{}}]*)?[-~]?\}}\}}"
    rf"|(?P<loop>\{{\{{~?#each\s+{_PATH}[^{{}}]*\}}\}}|\{{%-?\s*for\s[\w, ]+\sin\s+{_PATH}\s*-?%\}}))"
)
_TAGS = {"format": re.compile(r"(?<!\{)\{\w+\}"), "dollar": Dollar.FIELD}
_MARKED = "\ue000{}\ue001{}\ue002"
_MARK = re.compile(r"\ue000(\d+)\ue001\s*(\ue002)?")


def empty_tag(prompt: Prompt, cases: Sequence[Case], firsts: Collection[Case]) -> str | None:
    """Asks about a tag that is reached and shows nothing, in all cases or all but the `firsts` of their files."""
    probe = _Probe(prompt)
    others = [case for case in cases if case not in firsts] if probe.tags else []
    # Most tags are filled at once, so all cases are read only to be sure of one that the sample leaves empty.
    suspects = probe.left_empty(sample_of(others), range(len(probe.tags)))
    for number, count in probe.left_empty(others, suspects).items():
        tag = probe.tags[number]
        is_in_first = any((number, True) in probe.shown(case) for case in firsts)
        # A loop over nothing is ordinary, as over the history of a chat that has just begun.
        if count < FEWEST_CASES or (tag.lastgroup == "loop" and not is_in_first):
            continue
        lack = (
            "is filled only in the first row. Fill it in every row, or put its text in the prompt"
            if is_in_first
            else "is empty in every case. Check its name, and fill it in"
        )
        return (
            f"{place_in(prompt, tag[0])}: `{tag[0]}` {lack}. If it is meant to be empty, put it inside an `if`, "
            "or set `intended: blanks` on the target."
        )
    return None


class _Probe:
    """Fills in a prompt with a mark around each tag, to see what the tag shows."""

    def __init__(self, prompt: Prompt) -> None:
        self._prompt = prompt
        self.tags: list[re.Match[str]] = []
        pattern = _TAGS.get(prompt.dialect, _TAG)
        self._messages = [
            message._replace(content=pattern.sub(self._marked, message.content))
            for message in prompt.parts.messages
            if prompt.variables
        ]

    def left_empty(self, cases: Sequence[Case], numbers: Collection[int]) -> Counter[int]:
        """Of these tags, those that no case fills, each with the number of cases that reach it."""
        unfilled, reached = set(numbers), Counter[int]()
        for case in cases:
            if not unfilled:
                break
            shown = set(self.shown(case))
            unfilled -= {number for number, is_filled in shown if is_filled}
            reached.update(number for number, _ in shown)
        return Counter({number: reached[number] for number in sorted(unfilled) if reached[number]})

    def shown(self, case: Case) -> Iterator[tuple[int, bool]]:
        """Yields the number of each tag that the case reaches, and whether it shows anything."""
        try:
            messages = self._prompt.filled(self._messages, case.variables)
        except InputError:
            return  # Such a case is refused with its own line.
        for message in messages:
            yield from ((int(number), not end) for number, end in _MARK.findall(message.content))

    def _marked(self, tag: re.Match[str]) -> str:
        number = len(self.tags)
        self.tags.append(tag)
        if tag.lastgroup == "loop":
            return _MARKED.format(number, "") + tag[0] + _MARKED.format(number, "item")
        return _MARKED.format(number, tag[0])
