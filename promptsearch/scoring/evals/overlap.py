"""`token-f1`, `rouge-l` and `levenshtein`: how near the output is to the expected text."""

from __future__ import annotations

from collections import Counter

import regex
from rapidfuzz.distance import LCSseq, Levenshtein

from promptsearch.evalset.case import normalise
from promptsearch.scoring.evals.comparison import Comparison
from promptsearch.scoring.evals.interface import Grade, quoted

# In scripts that put no space between words, each character is a token.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_TOKEN = regex.compile(rf"[{_UNSPACED}]|[\w--[{_UNSPACED}]]+", regex.V1)


class TokenF1(Comparison):
    def compare(self, output: str, answer: str) -> Grade:
        found, expected = _tokens(output), _tokens(answer)
        shared = self.shared(found, expected)
        score = 2 * shared / (len(found) + len(expected)) if expected else float(output == answer)
        return Grade(
            score,
            f"has {shared} of {len(expected)} words, and {len(found) - shared} others; expected {quoted(answer)}",
        )

    def shared(self, found: list[str], expected: list[str]) -> int:
        return (Counter(found) & Counter(expected)).total()


class RougeL(TokenF1):
    def shared(self, found: list[str], expected: list[str]) -> int:
        """Only words in the same order count."""
        return LCSseq.similarity(found, expected)


class EditDistance(Comparison):
    def compare(self, output: str, answer: str) -> Grade:
        edits, most = Levenshtein.distance(output, answer), self.config.threshold
        score = 1 - edits / max(len(output), len(answer), 1) if most is None else float(edits <= most)
        return Grade(score, f"edit distance {edits} from {quoted(answer)}")


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(normalise(text))
