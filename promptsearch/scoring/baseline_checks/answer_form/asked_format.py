"""Finds replies that fail for a format that their own prompt asks for.

What a model adds of its own accord, or against its prompt, is a fault, and curing it is a real gain.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from promptsearch.evalset.case import label_key
from promptsearch.evalset.cells import as_structure
from promptsearch.evalset.graded_parts import fields_in
from promptsearch.evalset.words import words
from promptsearch.json_text import embedded, same
from promptsearch.prompt.calls import ToolCall, calls_in, calls_made
from promptsearch.prompt.tools import Tool
from promptsearch.scoring.baseline_checks.answer_form.finding import Finding
from promptsearch.scoring.baseline_checks.answer_form.pairs import Pair
from promptsearch.scoring.baseline_checks.answer_form.wishes import (
    BARE,
    always_wants,
    asks_for,
    forbids,
    names_key,
)
from promptsearch.scoring.evals.label_set import labels_in
from promptsearch.scoring.evals.numbers import numbers_in
from promptsearch.target import Target

_JSON = r"(?i)\bjson\b"
_FENCE = r"(?i)\b(code|markdown|json) (block|fence)|\bfenced\b|\bbackticks\b"
_REASONS = (
    r"(?i)step.by.step|\bexplain\b|\b(explanation|reasoning|rationale|justif\w+|confidence)\b|show your work"
    r"|\b(a|your|short|brief|sentence) reason\b|\b(say|and) why\b|\b(full|complete) sentence"
)
_SENTENCES = (
    r"(?i)\b(?:(?:answer|reply|respond)\b[^.\n]{0,30}? (?:in|with)|write) (?:a|one|two|three|\d|full|complete)"
    r"(?: (?!or\b)[\w-]+,?){0,3} (?:sentence|paragraph)s?\b(?! (?:or|at most)\b)"
)
_LAST = r"(?i)\b(last|final|end|finish|conclude)\b|\A(?:(?!\bthen\b)[\s\S])*(step.by.step|show your work)"
"""Asks for the answer at the end, as steps do unless they are to follow something."""
_GIVE = r"\b(always|set|include|pass|fill in|specify|provide|give|add) (an? |the )?"
_IN_A_PLACE = r"(?i)\b(last|final|first|next|new) line|\b(end|finish|conclude) (with|by)|followed by"
_MARK = re.compile(r"(?:<(?P<tag>[\w:.-]+)>\s*|(?P<lead>[^\s.!?][^\n.!?]{0,30}?)[ \t]*\n?)\Z")
"""What stands just before an answer: a tag, or the start of its sentence."""
_A_NUMBER = (
    r"(?i)\b(only|just|single|bare|plain|as an?|(reply|answer|respond) with|output|return) (the |an? |one )?"
    r"(num(ber|eric)|integer|digit|decimal|amount|total|value|result)"
    r"|\b(numbers?|integer|digits|amount|total|value|result|answer) (only|alone)\b"
)
_PROSE = r"(?i)\b(expla|words|text|comment|units?\b|other numbers)"
_SECOND_ANSWER = re.compile(r"=|\d (or|to) \W?\d|\d-\d|(?i:\b(actually|wait|maybe|so|therefore)\b)")
"""A sum, a range or a second thought, whose last number is meant as an answer."""
_FIND_IT = "Tell the eval where the answer stands with `extract`, as your code finds it"
_SHOWN = 80


class _Format(NamedTuple):
    name: str
    cure: str


def find_asked_formats(pairs: Sequence[Pair], target: Target) -> Iterator[Finding]:
    """Yields each thing that the prompt asks to have around or beside the answer, the commonest first."""
    reader = _Reader(target, pairs)
    by_format: dict[_Format, list[Pair]] = defaultdict(list)
    for pair in pairs:
        if not pair.field and pair.reply != pair.answer and (found := reader.format_of(pair)):
            by_format[found].append(pair)
    for (name, cure), given in sorted(by_format.items(), key=lambda each: -len(each[1])):
        # An eval that passes such a reply can read the format, and fails the others for another reason.
        if all(pair.is_mismatch and pair.is_strict for pair in given):
            yield Finding(given, f"but the prompt asks for {name}", cure)


class _Reader:
    """Tells which format of the prompt a reply follows."""

    def __init__(self, target: Target, pairs: Sequence[Pair]) -> None:
        prompt = self._prompt = target.live.content
        self._asks_for = cache(lambda pattern: asks_for(prompt, pattern))
        self._always_wants = cache(lambda pattern: always_wants(prompt, f"(?i){pattern}"))
        self._names_key = cache(lambda key: names_key(prompt, key))
        answers = {pair.answer for pair in pairs}.union(*(case.expected for case in target.evalset.seen))
        is_numeric = any(each.kind == "numeric" for each in target.settings.evals)
        # A worked sum may hold its result by chance, so another place must be right more often than the last.
        places = Counter(at for pair in pairs if is_numeric and not pair.field for at in _answer_at(pair))
        self._number_at = max([-1, *places], key=lambda at: places[at])
        data = [each for answer in answers for each in (*embedded(answer), as_structure(answer))]
        data += [call.values for answer in answers for call in calls_in(answer) or ()]
        self._keys = set(_keys(data))
        self._required = {tool.name: _required_by(tool) for tool in target.live.tools}
        self._labels = sorted(target.evalset.labels.values(), key=len, reverse=True)

    def format_of(self, pair: Pair) -> _Format | None:
        if (calls := calls_made(pair.reply)) and calls_in(pair.answer):
            return self._other_argument(calls)
        given = next(embedded(pair.reply, lists=False), None)
        if given is not None and pair.answer.startswith("{"):
            if found := self._other_key(given, pair.answer):
                return found
        elif given is not None:
            return self._field(given, pair.answer)
        return self._text_around(pair)

    def _other_argument(self, calls: Sequence[ToolCall]) -> _Format | None:
        """An argument that the prompt or its tool always wants, and no expected call has."""
        for call in calls:
            for key in _keys(call.values, filled=True):
                is_asked = self._names_key(key) or self._always_wants(rf"{_GIVE}{re.escape(key)}\b")
                if key not in self._keys and (is_asked or key in self._required.get(call.name, ())):
                    return _Format(f"the argument `{key}`", "Add it to the expected calls")
        return None

    def _other_key(self, given: dict[str, Any], answer: str) -> _Format | None:
        """A key that the prompt names, and no answer has."""
        extra = [key for key in _keys(given, filled=True) if key not in self._keys and self._names_key(key)]
        if not extra:
            return None
        unasked = [key for each in embedded(answer) for key in _keys(each) if key not in self._prompt]
        if unasked:
            cure = f"The answers have `{unasked[0]}`: give the key one name in the prompt and the evalset"
        else:
            cure = (
                "Grade each field that the answers have with its own `{type: equals, extract: {path: KEY}}`"
            )
        return _Format(f"the key `{extra[0]}`", cure)

    def _field(self, given: dict[str, Any], answer: str) -> _Format | None:
        """The field of a JSON reply that holds all of the answer."""
        for name, text in fields_in(json.dumps(given)).items():
            if label_key(text) != label_key(answer) and not _is_same_list(text, answer):
                continue
            keys = name.split(".")[1:]
            if all(self._asks_for(rf"""["']{re.escape(key)}["']\s*:""") for key in keys) or (
                self._asks_for(_JSON) and all(key.casefold() in self._prompt.casefold() for key in keys)
            ):
                return _Format("JSON", _extract(f"path: {'.'.join(keys)}"))
        return None

    def _text_around(self, pair: Pair) -> _Format | None:
        if not (span := _place_of(pair.answer, pair.reply)):
            return self._number_after(pair)
        before, after = pair.reply[: span[0]], pair.reply[span[1] :]
        if re.search(r"```\w*\s*\Z", before) and self._asks_for(_FENCE):
            return _Format("a code block", _pattern(r"(?s)```\w*\s*(.*?)```"))
        if found := self._mark(before, after) or self._number_after(pair):
            return found
        is_bare = self._asks_for(BARE) and not self._asks_for(_IN_A_PLACE)
        said = re.sub(r"```\w*", "", before + after)
        # Where the answer is a sentence itself, the words beside it are chatter.
        is_short = len(words(pair.answer)) < len(words(said)) and not pair.answer.endswith((".", "!", "?"))
        is_asked = self._asks_for(_REASONS) or (is_short and self._asks_for(_SENTENCES))
        if is_bare or not re.search(r"\w", said) or not is_asked:
            return None
        if self._asks_for(_JSON) and not self._asks_for(_IN_A_PLACE + r"|\b(then|before|after)\b"):
            return None  # The reasons belong inside the JSON.
        return _Format("words beside the answer", self._cure_for_prose(before, after))

    def _number_after(self, pair: Pair) -> _Format | None:
        """Another number after the answer, where `numeric` reads it and the prompt does not rule it out."""
        if self._number_at < 0 or self._number_at not in (places := _answer_at(pair)) or -1 in places:
            return None
        if self._asks_for(_LAST) or (self._asks_for(BARE) and not self._asks_for(_IN_A_PLACE)):
            return None
        cure = _FIND_IT if self._number_at else _pattern(r"\A\D*?(-?\d[\d,]*(?:\.\d+)?)")
        if self._asks_for(_REASONS) or self._asks_for(_SENTENCES):
            return _Format("words after the number", cure)
        if self._asks_for(_A_NUMBER) or forbids(self._prompt, _PROSE) or _SECOND_ANSWER.search(pair.reply):
            return None
        return _Format("neither the number alone nor the number last, where `numeric` reads it", cure)

    def _mark(self, before: str, after: str) -> _Format | None:
        """A tag, a heading or brackets that the prompt shows, and the answer stands in."""
        if not (found := _MARK.search(before[-_SHOWN:])):
            return None
        if tag := found["tag"]:
            is_asked = f"</{tag}>" in after and self._asks_for(re.escape(f"<{tag}>") + r"(?!\s*\$?\{)")
            return _Format(f"<{tag}>", _extract(f"tag: {tag}")) if is_asked else None
        lead = found["lead"]
        for start in (each.start() for each in re.finditer(r"(?<!\S)\S|(?<=\w)[^\w\s]{2}", lead)):
            if self._shows_mark(mark := lead[start:]):
                closing = re.match(r"[^\w\s.]*", after)
                end = re.escape(closing[0]) if closing and closing[0] else r"\.?$"
                return _Format(f"`{mark}`", _pattern(rf"(?m){re.escape(mark)}\s*(.+?){end}"))
        return None

    def _shows_mark(self, mark: str) -> bool:
        """Whether the prompt has it in quotes or before a placeholder. A cue or an example's heading asks nothing."""
        if len(mark) < 2 or (re.fullmatch(r"[\w ]+", mark) and " " not in mark):
            return False
        text, no_label = re.escape(mark), "".join(rf"(?!{re.escape(each)}\b)" for each in self._labels)
        blank = rf"<[^<>\n]+>|\[[^\[\]\n]+\]|\.\.\.|…|{no_label}(?:[A-Z_]{{2,}}|[XN])\b|\(?\w+ ?[|/] ?\w"
        if not re.search(r"[\w*:]\Z", mark):
            blank += r"|\w*[\]})]"
        return self._asks_for(rf"""["'`\u201c]{text}|{text} ?(?:{blank})""")

    def _cure_for_prose(self, before: str, after: str) -> str:
        if not before and after.startswith("\n"):
            return _pattern(r"\A(.+)")
        if before.endswith("\n") and not after:
            return _pattern(r"(.+)\s*\Z")
        if 0 < sum(map(len, self._labels)) <= _SHOWN:
            first = "" if before else r"\A"
            return _pattern(rf"{first}\b({'|'.join(map(re.escape, self._labels))})\b")
        return _FIND_IT


def _keys(data: Any, *, filled: bool = False) -> Iterator[str]:
    """The keys at every level of JSON. With `filled`, only those that are not null."""
    if isinstance(data, dict):
        yield from (key for key, value in data.items() if value is not None or not filled)
        data = list(data.values())
    if isinstance(data, list):
        for each in data:
            yield from _keys(each, filled=filled)


def _required_by(tool: Tool) -> list[str]:
    required = (json.loads(tool.definition).get("parameters") or {}).get("required")
    return required if isinstance(required, list) else []


def _answer_at(pair: Pair) -> list[int]:
    """Which of the reply's numbers are the answer, from 0. The last counts as -1 too."""
    given, wanted = ([each.value for each in numbers_in(text)] for text in (pair.reply, pair.answer))
    return [at for at in range(-1, len(given)) if given and [given[at]] == wanted]


def _is_same_list(text: str, answer: str) -> bool:
    return text.startswith("[") and labels_in(text, {}).keys() == labels_in(answer, {}).keys()


def _place_of(answer: str, reply: str) -> tuple[int, int] | None:
    """Where the answer last stands in a longer reply."""
    if answer.startswith(("{", "[")):
        wanted = list(embedded(answer))
        if not any(same(each, other) for each in embedded(reply) for other in wanted):
            return None
        return reply.find(answer[0]), reply.rfind("}" if answer[0] == "{" else "]") + 1
    found = list(re.finditer(rf"(?<![a-zA-Z0-9_]){re.escape(answer)}(?![a-zA-Z0-9_])", reply))
    return found[-1].span() if found else None


def _extract(how: str) -> str:
    return f"Give the eval `extract: {{{how}}}`"


def _pattern(pattern: str) -> str:
    return _extract("pattern: '" + pattern.replace("'", "''") + "'")
