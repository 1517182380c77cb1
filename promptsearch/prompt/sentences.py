"""Tells a text that says something from a name, a separator or a heading."""

import re

FEWEST_WORDS = 4
VARIABLE = re.compile(r"\$?\{+[^{}\n\"]*\}+|%(?:\(\w+\))?s\b|\$[a-z]\w+")
"""A place that code fills, in any of the usual syntaxes."""

# Chinese, Japanese and Thai put no space between words, so there two characters count as one.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]{1,2}|[^\W\d]\S*")
_HEADING = re.compile(r"[^\n.!?]*[:\uff1a][ \t]*$", re.MULTILINE)


def is_sentence(text: str) -> bool:
    return len(_WORD.findall(_HEADING.sub("", text))) >= FEWEST_WORDS
