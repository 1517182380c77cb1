"""`equals`: the output is an accepted answer, white space around it aside."""

from __future__ import annotations

from unicodedata import normalize

from promptsearch.scoring.evals.comparison import Comparison
from promptsearch.scoring.evals.interface import Grade, quoted
from promptsearch.scoring.evals.json_text import NotJson, parse, same
from promptsearch.scoring.evals.labels import has_words


class Equals(Comparison):
    def compare(self, output: str, answer: str) -> Grade:
        if normalize("NFC", output) == normalize("NFC", answer) or _same_json(output, answer):
            return Grade(1.0, f"it is {quoted(answer)}" if self.config.negated else "correct")
        return Grade(0.0, f"{self._fault(output, answer)}; expected {quoted(answer)}")

    def _fault(self, output: str, answer: str) -> str:
        if not output:
            return "empty answer"
        if output.casefold() == answer.casefold():
            return "malformed: wrong letter case"
        others = self.labels.named_in(output, besides=[answer])
        is_inside_another = any(answer.casefold() in other.casefold() for other in others)
        if answer and has_words(output.casefold(), answer.casefold()) and not is_inside_another:
            return "malformed: several labels" if others else "malformed: extra text"
        if not self.labels:
            return "wrong answer"
        return "wrong label" if others else "no such label"


def _same_json(output: str, answer: str) -> bool:
    """Spacing and the order of keys mean nothing in an object or a list."""
    try:
        return answer.startswith(("{", "[")) and same(parse(output), parse(answer))
    except NotJson:
        return False
