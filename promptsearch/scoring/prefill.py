"""Joins a reply to the `assistant` message that it continues, as the code that sends a prefill does."""

import re
from collections.abc import Iterable, Sequence

from promptsearch import patterns
from promptsearch.config.evals import EvalConfig
from promptsearch.evalset.case import LONGEST_LABEL, Case
from promptsearch.prompt.message import AnyMessage

_QUOTED = re.compile(r'"(?:[^"\\\n]|\\.)*"')
_OPENING = re.compile(r"[{\[(]|<[^\W\d][^<>]*(?<!/)>")
_CLOSING = re.compile(r"[}\])]|</[^<>]+>")


def whole_reply(sent: Sequence[AnyMessage], reply: str, case: Case, evals: Iterable[EvalConfig]) -> str:
    """The reply with the prefill before it, unless that only leads up to the answer, as `Label:` does."""
    prefill = sent[-1].content if sent[-1].role == "assistant" else ""
    if not (prefill.strip() and reply.strip()):
        return reply
    start, joined = prefill.strip(), prefill + reply
    if depth := _depth(prefill):
        if _depth(joined) < depth:
            return joined
        if start[0] in "{[":  # A stop sequence took the end, or the model began anew.
            return reply
    # Some APIs do not continue a message, and the model writes it again.
    if reply.lstrip().startswith(start):
        return reply
    answers = case.expected or tuple(filter(None, [case.answer]))
    if any(answer.startswith(start) for answer in answers) or _is_needed(
        joined, reply, (*evals, *case.checks)
    ):
        return joined
    is_label = any(len(answer) <= LONGEST_LABEL for answer in answers)
    return reply if depth or is_label or start.endswith((":", "\uff1a")) else joined


def _depth(text: str) -> int:
    """How many brackets, tags and code fences are open at its end."""
    bare = _QUOTED.sub("", text)
    return max(0, len(_OPENING.findall(bare)) - len(_CLOSING.findall(bare))) + text.count("```") % 2


def _is_needed(joined: str, reply: str, evals: Iterable[EvalConfig]) -> bool:
    """Whether an `extract` finds its part only with the prefill."""
    wanted = (each.extract.pattern for each in evals if each.extract and each.extract.pattern)
    return any(patterns.last_match(each, joined) and not patterns.last_match(each, reply) for each in wanted)
