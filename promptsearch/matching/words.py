"""Text as words, for telling what two texts have in common."""

from __future__ import annotations

import re

from promptsearch.evalset.case import normalise

# In scripts without spaces each character counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")


def words(text: str) -> list[str]:
    return _WORD.findall(normalise(text))
