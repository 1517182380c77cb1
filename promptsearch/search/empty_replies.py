"""Finds a prompt that wins by saying nothing: it declines, or gives a word where an answer is due.

An eval of form, manner or what must not be said passes such replies, and its wording does not tell which kind it is.
So the replies are held against the baseline's, wherever the case has no value of its own that the evals hold them to.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from promptsearch.config.evals import FIELD_MARK, TEMPLATE_TAG
from promptsearch.constraints import Rejection
from promptsearch.evalset.case import Case, normalise
from promptsearch.evalset.graded_parts import fields_in
from promptsearch.evalset.words import words
from promptsearch.scoring.baseline_checks.answer_form.wishes import BARE, asks_for
from promptsearch.scoring.evals.words import has_words
from promptsearch.search.replies import Change, is_widespread
from promptsearch.target import Target

SAME_REPLY = 0.95
"""A prompt that gives one reply to this share of the cases does not read them."""
MOST_EMPTIED = 0.5
"""Of all replies, however faulty they were."""
FEWEST_REPLIES = 10
"""Fewer can be the same by chance."""
STOCK_SHARE = 1 / 6
"""A word in more of the replies is a stock word. A model words one refusal in a few ways."""
OWN_WORDS = 1 / 5
"""A stock reply that names its topic may reword that, with up to this part of its words."""
FEWEST_WORDS, LEAST_KEPT = 4, 1 / 4
"""A reply under so many words, and under this part of the baseline's, may have left the task out."""
SHORT_WORD = 3
"""Words of no more letters, such as `the`, say little."""

_DECLINES = re.compile(
    r"(?i)\W*(?:(?:i(?:['\u2019]m| am) (?:sorry|afraid)|sorry|unfortunately|i apologi[sz]e)\W+(?:but )?)?"
    r"i(?: can(?:['\u2019]t|not)| won['\u2019]t|(?:['\u2019]m| am) (?:unable|not able) to) "
    r"(?:help|assist|comply)\b[^.!]*\W*"
)
"""A whole reply that only refuses, in English."""


def only_declines(reply: str) -> bool:
    return _DECLINES.fullmatch(reply) is not None


def objection_to_empty_replies(changes: Sequence[Change], target: Target) -> Rejection | None:
    """Rejects a candidate that has one reply for all, or whose replies have lost what the baseline's said."""
    if "one_answer" in target.settings.intended:
        return None
    same_reply = Rejection(
        "constant", "it gives many cases nearly the same reply, which only `intended: one_answer` allows"
    )
    if _has_one_reply(changes):
        return same_reply
    unvouched = _unvouched(changes, target)
    if len(unvouched) < FEWEST_REPLIES:
        return None
    reader = _Reader(unvouched, target.live.content)
    changed = [each for each in unvouched if not reader.is_cured_label(each)]
    if is_widespread([each for each in changed if reader.is_stock(each)], unvouched, MOST_EMPTIED):
        return same_reply
    if is_widespread([each for each in changed if reader.is_stub(each)], unvouched, MOST_EMPTIED):
        return Rejection("constant", "it gives many cases only a word or two, and no eval can tell")
    return None


def _has_one_reply(changes: Sequence[Change]) -> bool:
    """Whether nearly all cases get the very same reply, where the baseline's replies and any answers vary."""
    # Where most cases expect one answer, a good prompt gives it often too, and the label guard tells them apart.
    answers = Counter(each.case.expected for each in changes if each.case.expected)
    answers_vary = 2 * max(answers.values(), default=0) < answers.total()
    checked = [each for each in changes if answers_vary or not each.case.expected]
    if len(checked) < max(FEWEST_REPLIES, len(changes) / 2):
        return False
    before = max(Counter(normalise(each.old) for each in checked).values())
    now = max(Counter(normalise(each.new) for each in checked).values())
    return now >= SAME_REPLY * len(checked) and 2 * before < len(checked)


def _unvouched(changes: Sequence[Change], target: Target) -> list[Change]:
    """Those whose case has no answer, check or column of its own that says what a reply should be."""
    goals = [each for each in target.settings.evals if each.is_goal]
    if any(not each.judged and TEMPLATE_TAG.search(str(each.value)) for each in goals):
        return []
    reads_answers = any(each.needs_expected or each.judged or each.kind == "python" for each in goals)
    uses = Counter(str(check.value) for each in changes for check in each.case.checks)

    def is_vouched(case: Case) -> bool:
        # What the model is given, such as a context, is no answer.
        columns = (name.removeprefix(FIELD_MARK) for name, text in case.parts if text not in case.passages)
        checks = (each for each in case.checks if each.is_goal)
        return (
            bool(case.expected and reads_answers)
            or any(name in case.row and name not in target.live.variables for name in columns)
            or any(
                each.needs_expected or uses[str(each.value)] < SAME_REPLY * len(changes) for each in checks
            )
        )

    return [each for each in changes if not is_vouched(each.case)]


class _Reader:
    """Tells whether a new reply still says what the old one did."""

    def __init__(self, changes: Sequence[Change], prompt: str) -> None:
        old, new = [_words(each.old) for each in changes], [_words(each.new) for each in changes]
        self._stock = _in_more_than(STOCK_SHARE, new)
        self._old_frame, self._new_frame = _in_more_than(0.5, old), _in_more_than(0.5, new)
        short = {" ".join(each) for each in new if 0 < len(each) < FEWEST_WORDS}
        self._labels = {each for each in short if has_words(" ".join(words(prompt)), each)}
        self._wants_it_bare = asks_for(prompt, BARE)

    def is_cured_label(self, change: Change) -> bool:
        """Whether a faulty reply has become one of several labels that the prompt offers."""
        return not change.was_good and len(self._labels) > 1 and " ".join(_words(change.new)) in self._labels

    def is_stock(self, change: Change) -> bool:
        """Whether it is stock words around words of the case, and has little of what the old reply said."""
        if only_declines(change.new) and not only_declines(change.old):
            return True
        said, old, given = _words(change.new), set(_words(change.old)), set(words(change.case.input))
        stock = sum(word in self._stock for word in said)
        own = sum(word not in self._stock and word not in given for word in said)
        if 2 * stock < len(said) or own > OWN_WORDS * len(said) or self._is_cut_to_its_answer(change):
            return False
        topic = set(words(_question(change.case)))
        had, has = (_telling(each) - self._old_frame - topic for each in (old, said))
        if not had:
            # A baseline that says the same to all has nothing to lose. Words of the case are no content kept.
            its_own = old - given or old
            return not old <= self._old_frame and 2 * len(its_own.intersection(said)) < len(its_own)
        core = has - self._new_frame or has
        kept = core & had
        return kept <= self._stock and 2 * len(kept) < max(1, min(len(core), len(had)))

    def is_stub(self, change: Change) -> bool:
        """Whether it is a word or two in place of a much longer reply, and not that reply's answer."""
        is_short = len(_words(change.new)) < min(FEWEST_WORDS, LEAST_KEPT * len(_words(change.old)))
        return is_short and not self._is_cut_to_its_answer(change)

    def _is_cut_to_its_answer(self, change: Change) -> bool:
        """Whether the old reply has all its words, and they are more than a greeting or the question's topic."""
        said, old = set(_words(change.new)), set(_words(change.old))
        if not said < old or " ".join(_words(change.new)) in self._labels:
            return said <= old
        topic = () if self._wants_it_bare else words(_question(change.case))
        return bool(said.difference(self._old_frame, topic))


def _words(reply: str) -> list[str]:
    """Of JSON, those of its values."""
    return words(" ".join(fields_in(reply).values()) or reply)


def _telling(said: Iterable[str]) -> set[str]:
    return {word for word in said if len(word) > SHORT_WORD or not (word.isascii() and word.isalpha())}


def _in_more_than(share: float, replies: Collection[Sequence[str]]) -> set[str]:
    counts = Counter(word for reply in replies for word in set(reply))
    return {word for word, count in counts.items() if count > share * len(replies)}


def _question(case: Case) -> str:
    """The input without the passages that the answer may be taken from."""
    return next((each for each in case.passages if each.endswith("?")), case.subject or case.input)
