"""The evals that compare text: exactly, by a part or a pattern, or by how near it comes.

A stated `value` is a plain substring, as in promptfoo, unless it is a number or one of the task's labels. An
expected answer must stand as whole words, and without another label beside it. Otherwise a prompt could win by
answering 14 for 4 or "invalid" for "valid", or by listing every label.
"""

import re
from collections import Counter
from collections.abc import Sequence

from rapidfuzz.distance import LCSseq, Levenshtein

from promptsearch import patterns
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.json_text import NotJson, parse, same
from promptsearch.models.tab import Tab
from promptsearch.scoring.evals.comparison import AnswerEval, ComparingEval
from promptsearch.scoring.evals.copies import without_input
from promptsearch.scoring.evals.interface import Grade, Unfit, clipped, quoted
from promptsearch.scoring.evals.words import folded, has_substring, has_words, tokens


class Equals(ComparingEval):
    """`equals`: the output is an accepted answer, white space around it aside."""

    def compare(self, output: str, answer: str) -> Grade:
        is_exported = self.config.needs_expected and _is_exported_as(output, answer)
        if output == answer or is_exported or _same_json(output, answer):
            return Grade(1.0, f"it is {quoted(answer)}" if self.config.negated else "correct")
        return Grade(0.0, f"{self._fault(output, answer)}; expected {quoted(answer)}")

    def _fault(self, output: str, answer: str) -> str:
        """Names the kind of mistake, so that a proposer can tell a wrong form from a wrong answer."""
        if output.casefold() == answer.casefold():
            return "malformed: wrong letter case"
        others = self.labels.named_in(output, besides=[answer])
        is_inside_another = any(answer.casefold() in other.casefold() for other in others)
        if answer and has_words(output, answer, any_case=True) and not is_inside_another:
            return "malformed: several labels" if others else "malformed: extra text"
        if not self.labels:
            return "wrong answer"
        return "wrong label" if others else "no such label"


def _is_exported_as(output: str, answer: str) -> bool:
    """Whether the answer is the output as a spreadsheet or pandas saves it: `TRUE` for true, or `12.0` for 12."""
    if answer in ("TRUE", "FALSE", "True", "False"):
        return output.casefold() == answer.casefold()
    return answer == f"{output}.0" and re.fullmatch(r"-?[0-9]+", output) is not None


def _same_json(output: str, answer: str) -> bool:
    """Whether both are the same JSON object or list, whatever the spacing and order of keys."""
    try:
        return answer.startswith(("{", "[")) and same(parse(output), parse(answer))
    except NotJson:
        return False


class _Search(AnswerEval):
    """An eval that looks for texts in the output."""

    def found(self, output: str, texts: Sequence[str]) -> list[str]:
        return [text for text in texts if self._has(output, text, texts)]

    def _has(self, output: str, text: str, accepted: Sequence[str]) -> bool:
        config, labels = self.config, self.labels
        how = {"any_case": config.kind.startswith("i"), "at_start": config.kind == "starts-with"}
        if not config.needs_expected and (text not in labels or text.isdigit()):
            return has_substring(output, text, **how)
        if text in labels:
            output = labels.without_longer(output, text, besides=accepted)
        as_stem = not config.needs_expected and labels.may_be_stem(text.strip())
        return has_words(output, text.strip(), as_stem=as_stem, **how)


class Contains(_Search):
    """`contains` in all its forms: with an `i` for any letter case, and with `-any` or `-all`."""

    async def grade(self, output: str, case: Case, tab: Tab) -> Grade:
        config, texts = self.config, self.wanted(case)
        if config.needs_expected and not config.negated:
            output = without_input(output, case, texts)
        found = self.found(output, texts)
        missing = [text for text in texts if text not in found]
        if missing and (config.kind.endswith("-all") or not found):
            if len(missing) > 1 and not config.kind.endswith("-all"):
                return Grade(0.0, f"has none of {quoted(*missing)}")
            return Grade(0.0, f"lacks {quoted(*missing)}")
        if not config.negated and (others := self._rivals(output, texts)):
            return Grade(0.0, f"names {quoted(*others[:3])} too; expected only {quoted(*found)}")
        return Grade(1.0, f"contains {quoted(*found)}")

    def _rivals(self, output: str, texts: Sequence[str]) -> list[str]:
        """The other labels that it gives. Stated ones may be key words, of which prose can well have several."""
        counts = self.config.needs_expected or self.labels.are_all_of(output, rivals_of=texts[0])
        return self.labels.named_in(output, texts) if counts else []


class StartsWith(_Search):
    """`starts-with`: the output begins with an accepted answer."""

    async def grade(self, output: str, case: Case, tab: Tab) -> Grade:
        answers = self.wanted(case)
        if found := self.found(output.lstrip(), [answer.lstrip() for answer in answers]):
            return Grade(1.0, f"starts with {quoted(found[0])}")
        return Grade(0.0, f"does not start with {quoted(answers[0])}")


class Regex(AnswerEval):
    """`regex`: a pattern matches somewhere in the output."""

    def check(self, case: Case) -> None:
        for pattern in self.wanted(case):
            try:
                patterns.valid(pattern)
            except ValueError:
                raise Unfit(
                    "has no valid regular expression here. Escape special characters with \\"
                ) from None

    async def grade(self, output: str, case: Case, tab: Tab) -> Grade:
        choices = self.wanted(case)
        for pattern in choices:
            try:
                found = patterns.find(folded(pattern), folded(output.strip()))
            except InputError as error:  # the pattern may be part of a holdout case
                raise InputError(f"{case.place}: a `regex` ran too long. Simplify it.", str(error)) from None
            if found is not None:
                return Grade(1.0, f"{quoted(found)} matches /{clipped(pattern)}/")
        return Grade(0.0, f"does not match /{clipped(choices[0])}/")


class TokenF1(ComparingEval):
    """`token-f1`: the words in common, as a share of the words on both sides."""

    def compare(self, output: str, answer: str) -> Grade:
        found, expected = tokens(output), tokens(answer)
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
        """Counts only the words that come in the same order."""
        return LCSseq.similarity(found, expected)


class EditDistance(ComparingEval):
    """`levenshtein`: the share of characters that need no edit, or a pass within `threshold` edits."""

    def compare(self, output: str, answer: str) -> Grade:
        edits, most = Levenshtein.distance(output, answer), self.config.threshold
        score = 1 - edits / max(len(output), len(answer), 1) if most is None else float(edits <= most)
        return Grade(score, f"edit distance {edits} from {quoted(answer)}")
