"""Whether the string steps of the project's own code get the expected answer out of a recorded reply."""

from dataclasses import dataclass

from promptsearch.config.evals import EvalConfig
from promptsearch.evalset.case import Case
from promptsearch.json_text import NotJson, parse, same
from promptsearch.prompt.uses.string_steps import UNREAD, Chain, applied, only_trims
from promptsearch.prompt.uses.values import Reading
from promptsearch.scoring.evals.extraction import graded_reply, with_bare_answers
from promptsearch.scoring.result import ScoredCase
from promptsearch.target import Target


@dataclass(frozen=True)
class Handling:
    """What a target's code does with replies, held against the answers of one eval."""

    target: Target
    config: EvalConfig

    @property
    def readings(self) -> list[Reading]:
        return self.target.uses.readings if self.target.uses and not self.config.judged else []

    def cures(self, result: ScoredCase, case: Case) -> bool:
        """Whether a reply fails the eval, though after every call the code would make the answer of it."""
        reply, grade = result.output.text, result.grades.get(self.config.label)
        if not (grade and grade.score < 1 and self.readings) or self._gives((UNREAD,), reply, case):
            return False
        return all(any(self._gives(chain, reply, case) for chain in each.chains) for each in self.readings)

    def loses(self, reading: Reading, old: str, new: str, case: Case) -> bool:
        """Whether the code needs its steps to get the answer from the old reply, and they fail on the new one."""
        is_unknown = any(UNREAD in chain or applied(chain, new) is None for chain in reading.chains)
        is_free_text = not (self.config.extract or case.label in self.target.evalset.labels)
        if is_unknown or is_free_text or reading.is_searched:
            return False
        before = [chain for chain in reading.chains if self._gives(chain, old, case)]
        is_given = any(self._gives(chain, new, case) for chain in reading.chains)
        return bool(before) and not any(map(only_trims, before)) and not is_given

    def _gives(self, chain: Chain, reply: str, case: Case) -> bool:
        """A step that cannot be read is taken to find the part that the eval grades."""
        extract, is_label = self.config.extract, case.label in self.target.evalset.labels
        text = applied(chain, (graded_reply(reply, case, self.config) or "") if UNREAD in chain else reply)
        # The code may want an answer in its own form. But free texts that start alike are not the same.
        return bool(text) and any(
            _is_same(str(text), answer)
            or (text == applied(chain, answer) and (is_label or str(text).casefold() == answer.casefold()))
            for answer in (with_bare_answers(case, extract) if extract else case).expected
        )


def _is_same(text: str, answer: str) -> bool:
    try:
        return text == answer.strip() or same(parse(text), parse(answer))
    except NotJson:
        return False
