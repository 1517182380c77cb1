"""`numeric`: the last number in the output is the expected one, within a tolerance."""

import re
from fractions import Fraction

from promptsearch.evalset.case import Case
from promptsearch.scoring.evals.comparison import Comparison, wanted
from promptsearch.scoring.evals.interface import Grade, Unfit, clipped

_WRITTEN = re.compile(r"(?:(?<![\w)])-[$€£]?)?(?<![\d.])\.?\d(?:[.,/]?\d)*(?:[eE][-+]?\d+)?")
_READABLE = re.compile(r"-?(\d+/\d+|([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d+)?([eE][-+]?\d{1,3})?)")


class Numeric(Comparison):
    def check(self, case: Case) -> None:
        for answer in wanted(self.config, case):
            if len(numbers := _numbers(answer)) != 1 or _value(numbers[0]) is None:
                raise Unfit("needs one number as the expected answer, written like 1234.5.")

    def compare(self, output: str, answer: str) -> Grade:
        expected, written = _value(_numbers(answer)[0]), _numbers(output)
        found = _value(written[-1]) if written else None
        if found is None or expected is None:
            return Grade(0.0, f"malformed: no readable number; expected {answer}")
        # Exact arithmetic, so that 1.1 is within 0.1 of 1.
        allowed = max(
            Fraction(str(self.config.tolerance)),
            Fraction(str(self.config.relative_tolerance)) * abs(expected),
        )
        if abs(found - expected) <= allowed:
            return Grade(1.0, f"the number is {clipped(written[-1])}")
        return Grade(0.0, f"wrong number {clipped(written[-1])}; expected {answer}")


def _numbers(text: str) -> list[str]:
    return [re.sub("[$€£]", "", each) for each in _WRITTEN.findall(text.replace("\N{MINUS SIGN}", "-"))]


def _value(written: str) -> Fraction | None:
    """The exact value of a written number, or None if it has two readings, such as 3,5."""
    try:
        return Fraction(written.replace(",", "")) if _READABLE.fullmatch(written) else None
    except (ValueError, ZeroDivisionError):
        return None
