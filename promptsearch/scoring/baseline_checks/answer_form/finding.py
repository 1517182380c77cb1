"""One way in which replies and answers differ, when that stops a run, and how it is told."""

from collections.abc import Sequence
from dataclasses import dataclass

from promptsearch.enough import is_enough_for_a_gain
from promptsearch.scoring.baseline_checks.answer_form.pairs import Pair
from promptsearch.scoring.evals.interface import quoted

SELDOM = 0.1
"""A baseline that gives the evalset's form more often than this knows it, and only slips."""
AS_ASKED = "Write the answers as the prompt asks"
IF_INTENDED = "If your code does need the evalset's form, set `intended: answer_form` on the target."


@dataclass(frozen=True)
class Finding:
    failed: Sequence[Pair]
    """The pairs that fail for this difference. There may be none."""
    difference: str
    """The clause that follows the quoted answer, such as "which is the same date"."""
    cure: str
    right: int = 0
    """How many replies have the evalset's form, where the difference could have shown."""

    @property
    def failed_cases(self) -> int:
        return len({pair.case for pair in self.failed})

    def stops_a_run(self, cases: int) -> bool:
        """Whether enough of so many cases fail to make a gain, and the baseline is right only by chance."""
        is_seldom_right = self.right <= SELDOM * (self.right + len(self.failed))
        return is_enough_for_a_gain(self.failed_cases, cases) and is_seldom_right

    def message(self, cases: int) -> str:
        first = self.failed[0]
        return (
            f"{first.case.place}: the baseline replies {quoted(first.reply)}, and the evalset has "
            f"{quoted(first.answer)}, {self.difference}. It fails {self.failed_cases} of {cases} validation cases "
            "so, and a search would reward any prompt that writes as the evalset does, better or not. "
            f"{self.cure}. {IF_INTENDED}"
        )
