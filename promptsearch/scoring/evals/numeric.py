"""`numeric`: the last number in the output is the expected one, within a tolerance."""

from fractions import Fraction

from promptsearch.evalset.case import Case
from promptsearch.scoring.evals.comparison import ComparingEval
from promptsearch.scoring.evals.interface import Grade, Unfit, clipped
from promptsearch.scoring.evals.numbers import numbers_in


class Numeric(ComparingEval):
    def check(self, case: Case) -> None:
        for answer in self.wanted(case):
            _expected(answer)

    def compare(self, output: str, answer: str) -> Grade:
        expected, numbers = _expected(answer), list(numbers_in(output))
        if not numbers or (found := numbers[-1].value) is None:
            return Grade(0.0, f"malformed: no readable number; expected {clipped(answer)}")
        # Exact arithmetic, so that 1.1 is within 0.1 of 1.
        allowed = max(
            Fraction(str(self.config.tolerance)),
            Fraction(str(self.config.relative_tolerance)) * abs(expected),
        )
        if abs(found - expected) <= allowed:
            return Grade(1.0, f"the number is {numbers[-1].written}")
        return Grade(0.0, f"wrong number {numbers[-1].written}; expected {clipped(answer)}")


def _expected(answer: str) -> Fraction:
    numbers = list(numbers_in(answer))
    if len(numbers) != 1 or numbers[0].value is None:
        raise Unfit(
            "needs one number as the expected answer, written like 1234.5. "
            "If it stands in a longer text, say where with `extract`."
        )
    return numbers[0].value
