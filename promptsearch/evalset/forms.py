"""Finds the texts that fill one form with other words, as "my kettle arrived wet" and "my sofa arrived late" do.

What is filled in may be most of a text, so such texts need not be alike. They are known by their fixed words, which all
of them have with gaps at the same places. Texts on one topic share words too, but further texts nearly do.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from promptsearch.evalset.form_finder import Form, FormFinder
from promptsearch.evalset.hashed_words import HashedWords

FIXED_PART = 0.3
"""The fixed words are at least this part of a form's texts. Fewer are a phrase that the texts mention."""
OWN_TEXT = 5
"""So many words in one gap are a text of its own, in a greeting or a footer. Those tie nothing but by the answer."""
SURE_WORDS, SURE_FIT = 4, 0.9
"""A form is sure with so many fixed words and this fit, if no other text has all but one of them."""
SURE_TEXTS = 4
"""Three texts that people wrote one by one can make even a sure form."""
WIDESPREAD, FEWEST_FORMS = 0.05, 6
"""A file was written from forms if this part of its texts is in so many sure ones.

In SNIPS and Banking77, and in samples of them, up to 3% are.
"""
LIKELY_WORDS, LIKELY_FIT = 2, 0.7
"""What is enough in such a file."""
LEAST_FIXED_PART = 0.15
"""What is enough there for a sure form, and among the texts that are left over, where a shared word says more."""
NEARLY_FITS = 2 / 3
"""A text that is still left joins a form if it has this part of its fixed words, as one with a typo does."""
MOSTLY, KNOWN_FILLING = 0.5, 0.6
"""Unless sure forms have most texts, this part of what a weaker form fills in must be words that they fill in too.

That spares the texts that people wrote, in a file that has both kinds.
"""


class _Chosen:
    """Forms that have no text in common."""

    def __init__(self) -> None:
        self.form_of: dict[int, Form] = {}

    def add(self, forms: Iterable[Form], passes: Callable[[Form], bool]) -> None:
        """Takes those that pass, the strongest first. One may take over others whole, but splits none."""
        for form in sorted(forms, key=_strength, reverse=True):
            taken = Counter(self.form_of[each].members[0] for each in form.members if each in self.form_of)
            is_new = list(taken.values()) != [len(form.members)]
            splits = any(count < len(self.form_of[first].members) for first, count in taken.items())
            if is_new and not splits and passes(form):
                self.form_of.update(dict.fromkeys(form.members, form))

    def forms(self) -> list[Form]:
        return [form for text, form in self.form_of.items() if text == form.members[0]]


def filled_forms(words: HashedWords, tells_answer: Callable[[Sequence[int]], bool]) -> list[list[int]]:
    """For each form, the positions of the texts that fill it. `tells_answer` takes such positions."""
    finder, chosen = FormFinder(words), _Chosen()

    def can_tie(form: Form) -> bool:
        return form.longest_gap < OWN_TEXT or tells_answer(form.members)

    def is_sure(form: Form) -> bool:
        size = len(form.fixed)
        is_clear = size >= SURE_WORDS and form.fit >= SURE_FIT
        return is_clear and can_tie(form) and not finder.others_with(form, size - 1)

    found = list(finder.forms(LIKELY_WORDS, FIXED_PART))
    chosen.add(found, is_sure)
    if len(chosen.forms()) < FEWEST_FORMS or len(chosen.form_of) < WIDESPREAD * finder.total:
        return [form.members for form in chosen.forms() if len(form.members) >= SURE_TEXTS]
    is_filled = _filling_test(finder, chosen)

    def is_likely(form: Form) -> bool:
        return form.fit >= LIKELY_FIT and can_tie(form) and is_filled(form.members, form)

    chosen.add(finder.forms(SURE_WORDS, LEAST_FIXED_PART), is_sure)
    chosen.add(found, is_likely)
    left = [text for text in range(finder.total) if text not in chosen.form_of]
    chosen.add(finder.forms(LIKELY_WORDS, LEAST_FIXED_PART, among=left), is_likely)
    return _with_nearly_fitting(finder, chosen, is_filled)


_FillingTest = Callable[[Sequence[int], Form], bool]


def _filling_test(finder: FormFinder, sure: _Chosen) -> _FillingTest:
    """Makes the test of whether texts fill a form as the sure forms are filled."""
    if len(sure.form_of) >= MOSTLY * finder.total:
        return lambda texts, form: True

    def filling(texts: Sequence[int], form: Form) -> list[int]:
        return [word for text in texts for word in finder.words_of(text) if word not in form.fixed]

    known = {word for form in sure.forms() for word in filling(form.members, form)}

    def is_filled(texts: Sequence[int], form: Form) -> bool:
        words = filling(texts, form)
        return sum(word in known for word in words) >= KNOWN_FILLING * len(words)

    return is_filled


def _with_nearly_fitting(finder: FormFinder, chosen: _Chosen, is_filled: _FillingTest) -> list[list[int]]:
    """The members of each form, and the texts without a form that nearly fit it, and no other better."""
    forms = chosen.forms()
    best: dict[int, tuple[int, int]] = {}
    for index, form in enumerate(forms):
        for text, shared in finder.others_with(form, math.ceil(NEARLY_FITS * len(form.fixed))).items():
            if text not in chosen.form_of and is_filled([text], form):
                best[text] = max(best.get(text, (0, 0)), (shared, index))
    members = [list(form.members) for form in forms]
    for text, (_, index) in best.items():
        members[index].append(text)
    return members


def _strength(form: Form) -> tuple[bool, int, int, list[int]]:
    """A form with a gap is the stronger, since texts that only share one phrase may have had it filled in."""
    texts = len(form.members)
    return form.has_gap, len(form.fixed) * (texts if form.has_gap else 1), texts, form.members
