"""Finds what looks like a blank for code to fill, and is plain text to the prompt's own syntax."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from promptsearch.prompt.formats.example_layouts import split_examples
from promptsearch.prompt.prompt import Prompt

_NAME = r"[^\W\d]\w*"
_DETAIL = r"(?:\.\w+|\[\w+\])*(?:![rsa])?(?::[<>^]?[\d,.]+[dfs%]?)?"
"""What `str.format` allows after a name."""
_KINDS = {
    "percent": rf"(?<![%\d])%(?:\(({_NAME})\))?s\b",
    "braces": rf"(?<![{{$])\{{(?:({_NAME}){_DETAIL}|\d?)\}}(?!\}})",
    # Without braces, it is told from `$USD`, a formula and JSON's `"$ref"`.
    "dollar": rf"""\$\{{({_NAME})\}}|(?<![\w$"'])\$([a-z]\w{{2,}})\b(?![^$\n]*\$(?!\w))""",
    "angles": r"<<+ ?([^\W\d][\w ]{0,39}?) ?>>+",
    "brackets": r"(?<![\w\[<])[\[<](?!(?:PASTE|INSERT) |[A-Z ]* HERE\b)([A-Z][A-Z_ ]{1,39})[\]>](?![\]>(])",
    "request": r"(?i)[\[<]((?:paste|insert) [\w ]{1,39}|[\w ]{1,39} here)[\]>](?!\()",
}
_OPENING = re.compile(r"""[\s"'`*\u201c]*\Z""")
_CLOSING = re.compile(r"""["'`*\u201d]*[.,]?[ \t]*(?:$|</)|["'`*\u201d]*\. """, re.MULTILINE)
_HEADING = re.compile(r"([^\n.!?]*[:\uff1a]|<\w+>)\Z")
_TEXT_BELOW = re.compile(r"[ \t]*\n[^\n\w]*\w")
_SENTENCE_END = re.compile(r"(?<!e\.g)[.!?]\s|[\u3002\n]")
_ABOUT_BLANKS = re.compile(r"(?i)\b(placeholder|variable|brace|literal|unchanged|syntax)")
_SHOWING = re.compile(
    r"""(?i)(?:^|[\s(:])["'`\u201c\u201e\u00ab][^"'`\u201c\u201d\u00bb]+\Z|[a-z}/\\`]\Z"""
    r"|\b(?:format|form|template|pattern|such as|e\.g|for example|like)\b.{0,40}\Z"
)
"""Ends in a quotation, in code such as `/users/{id}`, or in an example."""
_FORM_ABOVE = re.compile(
    r"(?i)\b(?:format|form|template|structure|examples?|like this|as follows)\W{0,3}:\s*\n(?:.+\n)*.*\Z"
)
_WRITING = re.compile(
    r"(?i)(?<!you )\b(?:(?:open|start|begin|end|close|greet|address|reply|respond|answer)\b.*\b(?:with|as)"
    r"|write|say|output|return|print|keep|leave|replace|use|put|give)\b"
)
_GOVERNING = re.compile(r"(?i)\b(?:for|of|at|in|into|from|by|under|to|about|on|is|than|most|an?|the) \W?\Z")
"""After such a word a blank is part of the order itself, as in `Write in {language}`."""
_REACH = 200


class Blank(NamedTuple):
    text: str
    kind: str
    name: str
    """Empty for one that is filled by its position, as `%s` is."""
    heading: str
    """What it is the whole value of, such as `Ticket:` or `<ticket>`. Empty inside a sentence."""
    is_alone: bool
    """It has a line to itself."""
    is_shown: bool
    """The prompt shows it as text to write or to know, as in `Open with Dear {name}`."""

    @property
    def is_code(self) -> bool:
        """Whether programs write blanks so. People also write `[LABEL]` and `{}` to show a reply."""
        return self.kind != "brackets" and self.text != "{}"


def blanks_in(prompt: Prompt) -> Iterator[Blank]:
    """Yields the blanks that the prompt would send as they stand."""
    text = own_text(prompt)
    filled = {"format": ("braces", "dollar"), "dollar": ("dollar",)}.get(prompt.dialect, ())
    for kind, pattern in _KINDS.items():
        for found in () if kind in filled else re.finditer(pattern, text):
            name = next(filter(None, found.groups()), "")
            if f"/{name}{found[0][-1]}" in text:  # It opens a tag, such as `[INST]`.
                continue
            before = text[max(0, found.start() - _REACH) : found.start()]
            lead = _OPENING.sub("", before, count=1)
            ends = _CLOSING.match(text, found.end()) is not None
            heading = _HEADING.search(lead) if ends else None
            is_alone = ends and (not lead or "\n" in before[len(lead) :])
            # At the top, or right above a text, it is a title such as `[INSTRUCTION]`.
            may_be_title = is_alone and not heading and kind in ("angles", "brackets")
            if may_be_title and (not lead or _TEXT_BELOW.match(text, found.end())):
                continue
            is_shown = _is_shown(found, before)
            yield Blank(found[0], kind, name, heading[0].strip() if heading else "", is_alone, is_shown)


def _is_shown(blank: re.Match[str], before: str) -> bool:
    text = blank.string
    lead = _SENTENCE_END.split(re.sub(r":\s+\Z", ": ", before))[-1]
    rest = _SENTENCE_END.split(text[blank.end() : blank.end() + _REACH])[0]
    is_fenced = text.count("```", 0, blank.start()) % 2 == 1
    if is_fenced or _ABOUT_BLANKS.search(lead + rest) or _SHOWING.search(lead) or _FORM_ABOVE.search(before):
        return True
    order = _WRITING.search(lead)
    if _GOVERNING.search(lead):  # In `Reply with {day} at {time}` the form has begun before.
        return order is not None and re.search(r"[:{]", lead[order.end() :]) is not None
    # Query languages and shells have words such as `$match`.
    return order is not None or re.match(r"\$\w", blank[0]) is not None


def changed_blanks(candidate: Prompt, original: Prompt, *, is_in_code: bool) -> list[str]:
    """Words each blank that a candidate drops or adds, of those that code may fill."""

    def held(prompt: Prompt) -> list[Blank]:
        return [
            each
            for each in blanks_in(prompt)
            if each.is_code or (is_in_code and (each.name or each.heading or each.is_alone))
        ]

    if not (before := held(original)):
        return []
    # Code fills only the kinds that the live prompt has, and `replace` fills only the names that it knows.
    kinds, texts = {each.kind for each in before} - {"brackets"}, {each.text for each in before}
    after = [each for each in held(candidate) if each.kind in kinds or each.text in texts]
    old, new = _counted(before), _counted(after)
    return [*(f"drops {each}" for each in old - new), *(f"adds {each}" for each in new - old)]


def own_text(prompt: Prompt) -> str:
    """The prompt's instructions and templates. Its examples are left out, since a case may hold anything."""
    return "\n".join([prompt.instructions, *templates_of(prompt)])


def templates_of(prompt: Prompt) -> list[str]:
    """The parts of its messages with tags that are neither instructions nor examples."""
    templates = [message.content for message in prompt.parts.messages if prompt.engine.tags(message.content)]
    parts = (part for each in templates for part in split_examples(each)[0])
    return [part for part in parts if part.strip() not in prompt.instructions]


def place_in(prompt: Prompt, text: str) -> str:
    """The file and line at which the prompt first has this text."""
    return f"{prompt.path}:{prompt.text.count(chr(10), 0, max(prompt.text.find(text), 0)) + 1}"


def _counted(blanks: list[Blank]) -> Counter[str]:
    """A name may be repeated freely, but each blank without one takes a value of its own."""
    return Counter(
        [*{each.text for each in blanks if each.name}, *(each.text for each in blanks if not each.name)]
    )
