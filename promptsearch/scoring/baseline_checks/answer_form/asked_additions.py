"""Finds a second thing that the prompt asks for, most replies have, and the answers lack."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from promptsearch.evalset.words import words
from promptsearch.scoring.baseline_checks.answer_form.finding import SELDOM, Finding
from promptsearch.scoring.baseline_checks.answer_form.pairs import Pair
from promptsearch.scoring.baseline_checks.answer_form.wishes import always_wants, asks_for
from promptsearch.target import Target

LONGEST_CHOICE = 3
"""The words in the name of one choice, such as `very high`."""

_CURE = "Add that to the answers, or tell the eval with `extract` which part of a reply they stand for"
_TOKEN = re.compile(r"[^\W\d_][^\W\d_A-Z]*|\S")
_DEMAND = (
    r"(?i:\b(start|begin|open|prefix|end|finish|close|conclude|sign|cit\w+|add|append|include|use|must)\b)"
    r"[^.\n]{0,80}?"
)
_BLANK = r"[ *]*(<[^<>\n]+>|\[[^\[\]\n]+\]|\.\.\.|…)"
_MARK = re.compile(r"[(\[#* ]*[A-Z][\w ]*:|[(\[]\w*:|\[\w*N\]")
"""A heading or a reference, which is no part of the sentence that it stands in."""
_BETWEEN_ITEMS = re.compile(r"[,;|/()\[\]\n]| [-\u2013\u2014] ")


def find_asked_additions(pairs: Sequence[Pair], target: Target) -> Iterator[Finding]:
    """Yields each such thing, unless an eval overlooks it or another eval demands it."""
    prompt = target.live.content
    whole = [pair for pair in pairs if not pair.field and not pair.reply.startswith("{")]
    evals = [*target.settings.evals, *(check for pair in whole for check in pair.case.checks)]
    looked_for = [str(each.value) for each in evals if each.value and not (each.negated or each.judged)]
    for text, having in (*_fixed_texts(whole, prompt), *_choices(whole, prompt)):
        is_demanded = any(set(words(text)[:1]) & set(words(each)) for each in looked_for)
        if not is_demanded and all(pair.is_mismatch and pair.is_strict for pair in having):
            # A reply that has nothing of its answer would fail without the addition too.
            failed = [pair for pair in having if set(words(pair.answer)) & set(words(pair.reply))]
            yield Finding(failed, f"without the `{text}` that the prompt asks for", _CURE)


def _fixed_texts(pairs: Sequence[Pair], prompt: str) -> Iterator[tuple[str, list[Pair]]]:
    """Yields each text that the prompt dictates, such as `Subject:`, with the pairs whose replies have it."""
    replies, answers = ([any_number(getattr(pair, side)) for pair in pairs] for side in ("reply", "answer"))
    for text in dictated_texts(prompt, replies):
        if sum(text in each for each in answers) <= SELDOM * len(pairs):
            yield text, [pair for pair, reply in zip(pairs, replies, strict=True) if text in reply != text]


def dictated_texts(prompt: str, replies: Sequence[str]) -> list[str]:
    """The texts that the prompt gives as words to write and most replies have, with `N` for each number."""
    prompt = any_number(prompt)
    shared = dict.fromkeys(_shared_texts(prompt, [any_number(each) for each in replies]))
    return [text for text in shared if _dictates(prompt, text)]


def _shared_texts(prompt: str, replies: Sequence[str]) -> Iterator[str]:
    """Yields the longest stretches of the prompt's lines that most replies have."""
    for line in prompt.splitlines():
        tokens, at = list(_TOKEN.finditer(line)), 0
        while at < len(tokens):
            start, shared = tokens[at].start(), ""
            for token in tokens[at:]:
                if 2 * sum(line[start : token.end()] in reply for reply in replies) <= len(replies):
                    break
                shared, at = line[start : token.end()], at + 1
            if shared:
                yield shared.lstrip(".,;: ")
            else:
                at += 1


def _dictates(prompt: str, text: str) -> bool:
    """Whether the prompt gives the text as words to write. Those that it only uses, or shows in examples, are not."""
    written = re.escape(text)
    if _MARK.match(text):
        return asks_for(prompt, rf"{_DEMAND}{written}|(?m:^){written}{_BLANK}")
    # A phrase for some occasions, such as "I do not know", may be one that the baseline uses too often.
    opening, closing = r"""(["'`\u201c]|: )""", r"""[.,!]?(["'`\u201d]|$| ?[<\[{…]| ?\.\.\.)"""
    return len(words(text)) > 1 and always_wants(prompt, f"{_DEMAND}{opening}{written}{closing}")


def _choices(pairs: Sequence[Pair], prompt: str) -> Iterator[tuple[str, list[Pair]]]:
    """Yields the prompt's choices for a second question, such as a priority, if most replies have one as an item."""
    expected = {item for pair in pairs for item in _items(pair.answer)}
    scale = re.search(r"\b(\d+) ?(?:to|-|\u2013|and) ?(\d+)\b", prompt)

    def is_offered(item: str) -> bool:
        if scale and item.isdecimal():
            return float(scale[1]) <= float(item) <= float(scale[2])
        return len(words(item)) <= LONGEST_CHOICE and asks_for(prompt, rf"(?i)\b{re.escape(item)}\b")

    def labels_given(pair: Pair) -> frozenset[str]:
        return frozenset(expected.intersection(_items(pair.reply)))

    by_choice: dict[str, list[Pair]] = defaultdict(list)
    for pair in pairs:
        for item in _items(pair.reply) if labels_given(pair) else ():
            if item not in expected and is_offered(item):
                by_choice[item].append(pair)
    having = list(dict.fromkeys(pair for each in by_choice.values() for pair in each))
    # A word that is always the same, or that goes with one answer, only describes that answer.
    free = [choice for choice, each in by_choice.items() if len(set(map(labels_given, each))) > 1]
    if 2 * len(having) > len(pairs) and len(free) > 1:
        yield "` or `".join(free[:2]), having


def _items(text: str) -> list[str]:
    """The parts of a short reply, without their headings."""
    items = (each.rpartition(":")[2].strip(" *.\"'").casefold() for each in _BETWEEN_ITEMS.split(text))
    return list(dict.fromkeys(filter(words, items)))


def any_number(text: str) -> str:
    return re.sub(r"\d+", "N", text)
