"""`contains` in all its forms, `starts-with` and `regex`.

A stated `value` is a plain substring, as in promptfoo. An expected answer must stand as whole words, and
without another label beside it, or a prompt could win by answering 14 for 4 or by listing every label.
"""

from __future__ import annotations

from promptsearch import patterns
from promptsearch.config.evals import EvalConfig
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.models.tab import Tab
from promptsearch.scoring.evals.comparison import Comparison
from promptsearch.scoring.evals.interface import Grade, Unfit, clipped, quoted
from promptsearch.scoring.evals.labels import Labels, has_words
from promptsearch.scoring.evals.wanted import wanted


class Contains:
    def __init__(self, config: EvalConfig, labels: Labels) -> None:
        self._config = config
        self._labels = labels

    def check(self, case: Case) -> None:
        wanted(self._config, case)

    async def grade(self, output: str, case: Case, tab: Tab) -> Grade:
        config, texts = self._config, wanted(self._config, case)
        found = [text for text in texts if self._has(output, text)]
        missing = [text for text in texts if text not in found]
        if missing and (config.kind.endswith("-all") or not found):
            is_choice = len(missing) > 1 and not config.kind.endswith("-all")
            return Grade(0.0, f"{'has none of' if is_choice else 'lacks'} {quoted(*missing)}")
        if config.needs_expected and not config.negated and (others := self._labels.named_in(output, texts)):
            return Grade(0.0, f"names {quoted(*others[:3])} too; expected only {quoted(*found)}")
        return Grade(1.0, f"contains {quoted(*found)}")

    def _has(self, output: str, text: str) -> bool:
        if self._config.kind.startswith("i"):
            output, text = output.casefold(), text.casefold()
        return has_words(output, text.strip()) if self._config.needs_expected else text in output


class StartsWith(Comparison):
    def compare(self, output: str, answer: str) -> Grade:
        whole = self.config.needs_expected
        if has_words(output, answer, at_start=True) if whole else output.startswith(answer):
            return Grade(1.0, f"starts with {quoted(answer)}")
        return Grade(0.0, f"does not start with {quoted(answer)}")


class Regex:
    def __init__(self, config: EvalConfig, labels: Labels) -> None:
        self._config = config

    def check(self, case: Case) -> None:
        for pattern in wanted(self._config, case):
            try:
                patterns.valid(pattern)
            except ValueError:
                raise Unfit(
                    "has no valid regular expression here. Escape special characters with \\"
                ) from None

    async def grade(self, output: str, case: Case, tab: Tab) -> Grade:
        choices = wanted(self._config, case)
        for pattern in choices:
            try:
                found = patterns.find(pattern, output.strip())
            except InputError as error:  # the pattern may be part of a holdout case
                raise InputError(f"{case.place}: a `regex` ran too long. Simplify it.", str(error)) from None
            if found is not None:
                return Grade(1.0, f"{quoted(found)} matches /{clipped(pattern)}/")
        return Grade(0.0, f"does not match /{clipped(choices[0])}/")
