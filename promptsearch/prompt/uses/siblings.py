"""Finds the fixed sentences that go with the prompt: in its own text, or in another message of its request."""

import re
from collections.abc import Iterator
from typing import Any

from promptsearch.prompt.sentences import VARIABLE, is_sentence
from promptsearch.prompt.uses.values import PROMPT, UNKNOWN, has_prompt, members, texts

_INSTRUCTING = {"system", "developer", "instruction", "instructions", "preamble", "goal", "backstory"}
_ROLES = _INSTRUCTING | {"user", "human", "assistant", "ai", "messages", "examples", "rules"}
_FILLERS = {"prompt", "template", "message", "msg", "text"}
_SAYS_NOTHING = re.compile(
    r"(?i)\W*(?:you are an? helpful (?:\w+ )?assistant|(?:\w+ ){1,4}(?:the following|this)(?: \w+){1,2}"
    r"|(?:\w+ ){1,4}the(?: \w+){1,2} below)\W*"
)
"""A stock opening or a lead-in to the case. A prompt gains nothing by restating it."""
_A_PAGE = re.compile(rf"<(pre|textarea)\b[^<>]*>\s*{PROMPT}")
"""A web page that shows the prompt to people."""
_FOR_A_MISHAP = re.compile(
    r"(?is)\W*(?:[\w ]{0,40}\b(?:truncated|was (?:cut off|shortened))\b[\w ]{0,40}\W*"
    r"|(?:your|the) (?:last|previous) (?:answer|reply|response|output|attempt) (?:was|did|could|had|failed)\b.*)"
)
"""A notice that a long input was cut, or what only a retry is told."""


def has_unsent_sentence(text: str, sent: str) -> bool:
    """Whether the text that holds PROMPT has a fixed sentence that is not in `sent`."""
    return not _A_PAGE.search(text) and any(_unsent(text.replace(PROMPT, UNKNOWN), sent))


def has_unsent_sibling(data: Any, sent: str, *, is_code: bool = True) -> bool:
    """Whether the request in which PROMPT stands has another part with a fixed sentence that is not in `sent`."""
    pieces = (piece for text in texts(list(_siblings(data, is_code))) for piece in _unsent(text, sent))
    return not all(map(_SAYS_NOTHING.fullmatch, pieces)) or _has_prefill(data)


def _has_prefill(data: Any) -> bool:
    """Whether a list of messages ends by starting the reply. Even one character, such as `{`, decides its form."""
    for messages in (data, members(data).get("messages")):
        if isinstance(messages, list) and len(messages) > 1:
            asked, (role, start) = _turn(messages[-2]), _turn(messages[-1]) or ("", "")
            is_fixed = type(start) is str and start.strip() and UNKNOWN not in start and PROMPT not in start
            if role in ("assistant", "ai") and is_fixed and asked and UNKNOWN in "".join(texts(asked[1])):
                return True
    return False


def _unsent(text: str, sent: str) -> Iterator[str]:
    pieces = (
        each for each in VARIABLE.split(text) if is_sentence(each) and not _FOR_A_MISHAP.fullmatch(each)
    )
    return (piece for piece in pieces if " ".join(piece.split()) not in " ".join(sent.split()))


def _siblings(data: Any, is_code: bool) -> Iterator[Any]:
    """The other messages of each list that holds PROMPT, and the other parts of each object that does."""
    parts = members(data)
    own = next((key for key, value in parts.items() if has_prompt(value)), None)
    if own is None:
        return
    yield from _siblings(parts[own], is_code)
    if isinstance(data, list):
        yield from _fixed_turns(data) if _turn(parts[own]) else ()
    elif ours := _part(own):
        for key, value in parts.items():
            theirs = _part(key)
            # `summary_system` is another task's, and `system_v2` takes the place of `system`.
            if (
                theirs
                and theirs[0] != ours[0]
                and theirs[1] == ours[1]
                and _INSTRUCTING & {theirs[0], ours[0]}
            ):
                if theirs[0] == "messages":
                    yield from _fixed_turns(list(members(value).values()))
                elif isinstance(value, str | list) and not (is_code and _is_sample(theirs[0], value)):
                    yield value


def _fixed_turns(items: list[Any]) -> list[Any]:
    """The contents of the messages, less that of PROMPT and a sample case at the end."""
    turns = [turn for item in items if (turn := _turn(item))]
    follows_case = len(turns) > 1 and turns[-2][0] in ("user", "human") and UNKNOWN in texts(turns[-2][1])
    if turns and _turn(items[-1]) and _is_sample(*turns[-1]) and not follows_case:
        turns.pop()
    return [content for _, content in turns if not has_prompt(content)]


def _is_sample(role: str, content: Any) -> bool:
    """Whether it is a user's turn with no place for a case, as in a script that tries the prompt out."""
    return role in ("user", "human", "") and not any(map(VARIABLE.search, texts(content)))


def _turn(item: Any) -> tuple[str, Any] | None:
    """The role and content of `{role, content}` or of `(role, content)`."""
    fields = members(item)
    role = str(fields.get("role", fields.get("0"))).lower()
    return (role, fields.get("content", fields.get("1"))) if role in _ROLES else None


def _part(key: str) -> tuple[str, list[str]] | None:
    """For a key such as `triage_system_prompt`: its role, and the words that name its task."""
    said = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", key)]
    role = next((word for word in reversed(said) if word in _ROLES), "")
    is_part = role or _FILLERS.intersection(said)
    return (role, [word for word in said if word != role and word not in _FILLERS]) if is_part else None
