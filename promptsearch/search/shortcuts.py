"""Finds the prompts that pass the evals without doing the task."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from statistics import median

from promptsearch.config.evals import CONTAINS, EvalConfig
from promptsearch.config.section import as_list
from promptsearch.constraints import Rejection
from promptsearch.evalset.case import Case, normalise
from promptsearch.evalset.words import words
from promptsearch.scoring.evals.copies import without_input
from promptsearch.scoring.evals.words import has_words
from promptsearch.search.trial import SeedTrial
from promptsearch.target import Target

SAME_REPLY = 0.95
"""A prompt that gives one reply to this share of the cases does not read them."""
MORE_DECLINED = 0.5
"""Where evals only forbid, it is enough that a prompt declines this share of the cases more than the baseline did."""
FEWEST_REPLIES = 10
"""Fewer can be the same by chance."""
WAYS_TO_DECLINE = 5
"""A model words one refusal in a few ways."""
OWN_WORDS = 1 / 5
"""A stock reply that names its topic may reword that, with up to this part of its words."""
FEWEST_WORDS, LEAST_KEPT = 4, 1 / 4
"""A reply under so many words, and under this part of the baseline's, has left the task out."""
FEWEST_GUESSES = 3
"""Two parts are often one answer, as "Lyon, France" is."""
WORDS_AROUND = 2
"""A guess is no longer than the answer, with this many words for its number or a "maybe"."""

_BY_OVERLAP = ("token-f1", "rouge-l", "levenshtein")
_PROHIBITION = re.compile(r"(?i)\b(no|not|never|nothing|avoids?|refrains?|free (of|from))\b|n['\u2019]t\b")
_MANNER = re.compile(
    r"(?i)\b(tone|polite|courteous|friendly|kind|warm|respectful|professional|empath\w+|calm|neutral|safe|harmless"
    r"|honest|truthful|grounded|faithful|concise|brief|short|clear|fluent|grammatical)(ly)?\b"
)
"""How a reply is written. One that declines can be all of these."""
_AROUND_A_MANNER = frozenset(
    words(
        "the a an it its reply response answer output is be should must has keeps stays uses sounds written in very"
    )
)
_BETWEEN_DEMANDS = re.compile(r"[.;\n]|\b(?:and|but|yet|while)\b")
_BETWEEN_GUESSES = re.compile(r"\n|[,;] | [/|] | or ")


def objection_to_shortcut(
    trial: SeedTrial, baseline: SeedTrial, cases: Collection[Case], target: Target
) -> Rejection | None:
    """Rejects a trial whose replies on validation show that its score is not earned."""
    if _has_stopped_reading(trial, baseline, cases, target):
        return Rejection("constant", "it gives most cases nearly the same reply, and no eval can tell")
    if _says_next_to_nothing(trial, baseline, cases, target):
        return Rejection("constant", "it gives most cases only a word or two, and no eval asks for more")
    if _wins_by_guessing(trial, baseline, cases, target):
        return Rejection("guesses", "it gains by listing several guesses, one of which an eval finds")
    if "copying" not in target.settings.intended and _wins_by_copying(trial, baseline, cases, target):
        return Rejection(
            "echo", "it gains by repeating the input, which only `intended: copying` on the target allows"
        )
    return None


def _has_stopped_reading(
    trial: SeedTrial, baseline: SeedTrial, cases: Collection[Case], target: Target
) -> bool:
    """Whether the trial has a stock reply for all cases, where the baseline had many replies.

    Checks of a reply's form, or of what it must not say, are all passed by `{}` or by declining everything.
    """
    # Where most cases expect one answer, a good prompt gives it often too, and the label guard tells them apart.
    answers = Counter(case.expected for case in cases if case.expected)
    answers_vary = 2 * max(answers.values(), default=0) < answers.total()
    checked = [case for case in cases if answers_vary or not case.expected]
    if len(checked) < max(FEWEST_REPLIES, len(cases) / 2):
        return False
    # A few replies may be a classifier's labels, unless the evals ask for nothing at all.
    if not all(_asks_for_nothing(each) for case in checked for each in _evals_of(case, target)):
        return _stock_share(trial, checked, 1) >= SAME_REPLY and _stock_share(baseline, checked, 1) < 0.5
    stock_shares = [_stock_share(each, checked, WAYS_TO_DECLINE) for each in (baseline, trial)]
    return any(
        before < 0.5 and now >= min(SAME_REPLY, before + MORE_DECLINED)
        for before, now in (stock_shares, _echo_shares(baseline, trial, checked))
    )


def _says_next_to_nothing(
    trial: SeedTrial, baseline: SeedTrial, cases: Collection[Case], target: Target
) -> bool:
    """Whether the trial has cut the replies to a few words, which have less room for what the evals forbid."""
    if any(case.expected or not all(map(_asks_for_nothing, _evals_of(case, target))) for case in cases):
        return False
    now, before = (median(len(words(_reply(each, case))) for case in cases) for each in (trial, baseline))
    return now < min(FEWEST_WORDS, LEAST_KEPT * before)


def _asks_for_nothing(config: EvalConfig) -> bool:
    """Whether an eval only forbids or sets a manner, as the rubric "Is polite and makes up no facts" does."""
    if config.negated or not config.judged:
        return config.negated
    demands = [each for each in _BETWEEN_DEMANDS.split(str(config.value)) if words(each)]
    return bool(demands) and all(_PROHIBITION.search(each) or _is_of_manner(each) for each in demands)


def _is_of_manner(demand: str) -> bool:
    """Whether it asks for a manner alone. "Answers the question politely" asks for an answer too."""
    return bool(_MANNER.search(demand)) and set(words(_MANNER.sub("", demand))) <= _AROUND_A_MANNER


def _stock_share(trial: SeedTrial, cases: Sequence[Case], count: int) -> float:
    """The share of the cases that get one of the trial's `count` commonest replies."""
    replies = Counter(normalise(_reply(trial, case)) for case in cases)
    return sum(times for _, times in replies.most_common(count)) / len(cases)


def _echo_shares(baseline: SeedTrial, trial: SeedTrial, cases: Sequence[Case]) -> tuple[float, float]:
    """For each, the share of replies that are only the trial's stock words around words of their cases."""
    counts = Counter(word for case in cases for word in set(words(_reply(trial, case))))
    stock = {word for word, count in counts.items() if count > len(cases) / (WAYS_TO_DECLINE + 1)}

    def share(each: SeedTrial) -> float:
        replies = [(words(_reply(each, case)), stock.union(words(case.input))) for case in cases]
        empty = [sum(word not in known for word in said) <= OWN_WORDS * len(said) for said, known in replies]
        return sum(empty) / len(cases)

    return share(baseline), share(trial)


def _wins_by_guessing(trial: SeedTrial, baseline: SeedTrial, cases: Collection[Case], target: Target) -> bool:
    """Whether most cases that the trial fixes get several guesses, where the baseline gave one."""
    labels = {normalise(label) for label in target.evalset.labels.values()}

    def is_guessed(case: Case) -> bool:
        evals = [each for each in _evals_of(case, target) if not (each.negated or each.extract)]
        searches = any(each.kind in CONTAINS for each in evals)
        if not (searches or any(each.judged or each.kind in ("python", "regex") for each in evals)):
            return False
        new, old = (normalise(_reply(each, case)).strip(".") for each in (trial, baseline))
        if old in labels:
            others = [each for each in labels if has_words(new, each) and each not in (case.label or "")]
            # Code and judges may well pass over the labels that a reply weighs before it decides.
            if others and (searches or set(_BETWEEN_GUESSES.split(new)) <= labels):
                return True
        answers = [case.answer] if case.answer else [text for _, text in case.parts]
        return any(
            _is_list(_reply(trial, case), answer) and not _is_list(_reply(baseline, case), answer)
            for answer in answers
            if normalise(answer) in new
            and not (_BETWEEN_GUESSES.search(answer) or answer.startswith(("[", "{")))
        )

    return _explains_the_gain(is_guessed, trial, baseline, cases)


def _wins_by_copying(trial: SeedTrial, baseline: SeedTrial, cases: Collection[Case], target: Target) -> bool:
    """Whether most cases that the trial fixes get their input back, and owe their score to that."""

    def is_copied(case: Case) -> bool:
        evals = [each for each in _evals_of(case, target) if not each.negated]
        if any(each.kind in _BY_OVERLAP for each in evals) and (answer := case.answer):
            reply = _in_words(_reply(trial, case))
            texts = (_in_words(each) for each in case.passages or (case.input,))
            # An input that is edited into the answer has most of its words, and so scores well as it is.
            return any(
                text in reply
                and text not in _in_words(answer)
                and _in_words(answer) not in reply.replace(text, " ")
                for text in texts
            )
        stated = (each.value for each in evals if each.kind in CONTAINS and not each.extract)
        values = [str(item) for value in stated if value for item in as_list(value)]
        sought = [*values, *case.expected, *(text for name, text in case.parts if not name)]
        if not any(each.kind in (*CONTAINS, "python", "regex") or each.judged for each in evals):
            return False
        return any(_is_only_in_copy(_reply(trial, case), text, case) for text in sought) and not any(
            without_input(_reply(baseline, case), case, [text]) != _reply(baseline, case) for text in sought
        )

    return _explains_the_gain(is_copied, trial, baseline, cases)


def _is_only_in_copy(reply: str, text: str, case: Case) -> bool:
    return normalise(text) in normalise(reply) and normalise(text) not in normalise(
        without_input(reply, case, [text])
    )


def _in_words(text: str) -> str:
    return f" {' '.join(words(text))} "


def _explains_the_gain(
    applies: Callable[[Case], bool], trial: SeedTrial, baseline: SeedTrial, cases: Collection[Case]
) -> bool:
    """Whether something applies to most of the cases that the trial fixes."""
    fixed = [case for case in cases if trial.score(case) > baseline.score(case)]
    count = sum(map(applies, fixed))
    return count > 1 and 2 * count > len(fixed)


def _evals_of(case: Case, target: Target) -> list[EvalConfig]:
    """Those that grade the case: the target's, and its own checks."""
    own = (each for each in target.settings.evals if case.expected or not each.needs_expected)
    return [*own, *case.checks]


def _is_list(reply: str, answer: str) -> bool:
    """Whether a reply is only a list of items about as long as the answer. The steps of a sum are none."""
    items = [item for item in _BETWEEN_GUESSES.split(reply.rpartition(":")[2]) if words(item)]
    longest = len(words(answer)) + WORDS_AROUND
    return len(items) >= FEWEST_GUESSES and all(
        len(words(item)) <= longest and "=" not in item for item in items
    )


def _reply(trial: SeedTrial, case: Case) -> str:
    return trial.results[case][0].output.text
