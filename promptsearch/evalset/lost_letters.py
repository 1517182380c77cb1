"""Finds the expected answers whose letters an export has lost. A prompt could win by losing them too."""

import re
import unicodedata
from collections.abc import Sequence

from promptsearch.enough import is_enough_for_a_gain
from promptsearch.evalset.case import Case, in_file_order, normalise
from promptsearch.evalset.graded_parts import fields_in
from promptsearch.evalset.named_labels import names_label
from promptsearch.evalset.unsent import is_prose, mostly_differ, sample_of

FEWEST_TEXTS = 30
"""So many sentences of a language with accents have one."""

_MARKED = re.compile(r"\ufffd|(?<!\S)(?:[^\W\d_]*(?:\?{1,2}[a-z]+)+\?*|\?{3,})[.,!]?(?!\S)")
"""What an encoder writes for a letter that it lacks. A `?` in an address or in code is not inside a plain word."""
_ABOUT_PATTERNS = re.compile(r"(?i)\b(regex|regular expression|glob|wildcard)")
_ASKS_FOR_PLAIN = re.compile(
    r"(?i)(?<!not )(?<!never )(?<!n't )\b(without|no|remove|strip|drop|omit|replace)\b.{0,30}(accent|diacritic|umlaut)"
    r"|ascii|unaccent|transliter|romani[sz]|slug|\b(in|to|into) english|english (name|spelling)"
)
_ASKS_FOR_ACCENTS = re.compile(
    r"(?i)\b(translate|reply|answer|respond|write)\b[^.\n]{0,40}\b(to|into|in) "
    r"(french|spanish|german|portuguese|polish|czech|turkish|swedish|hungarian|vietnamese)\b(?! (in)?to\b)"
)


def lost_letters(seen: Sequence[Case], prompts: str) -> str | None:
    """Asks for the answers as they were, when the `seen` cases show that they have lost letters or accents."""
    sample = in_file_order(case for case in sample_of(seen) if case.expected)
    may_be_plain, may_have_marks = _ASKS_FOR_PLAIN.search(prompts), _ABOUT_PATTERNS.search(prompts)

    def is_damaged(answer: str, case: Case) -> bool:
        is_marked = not may_have_marks and _MARKED.search(answer)
        is_lost = is_marked or (not may_be_plain and _lacks_accents_of(case.input, answer))
        return bool(is_lost) and not names_label(prompts, answer, as_written=True)

    # With one sound answer among several, a prompt gains nothing by the others.
    damaged = [
        case
        for case in sample
        if all(
            any(is_damaged(text, case) for text in fields_in(answer).values() or [answer])
            for answer in case.expected
        )
    ]
    texts = [" ".join(case.expected) for case in sample]
    if is_enough_for_a_gain(len(damaged), len(sample)):
        first, sign = damaged[0], "have `?` or U+FFFD for a letter, or lack accents that their input has"
    elif not may_be_plain and _ASKS_FOR_ACCENTS.search(prompts) and _are_plain_sentences(texts):
        first, sign = sample[0], "have no accent at all, though the prompt asks for a language that has them"
    else:
        return None
    return (
        f"{first.place}: the expected answers {sign}. A search would reward any prompt that writes the same, better "
        "or not. Export them again from their source, as UTF-8. If your code does need that form, set "
        "`intended: answer_form` on the target."
    )


def _lacks_accents_of(text: str, answer: str) -> bool:
    """Whether the answer is mostly taken from the text, with a word that has lost its accented letters."""
    if text.isascii() or not answer.isascii():
        return False
    given, written = set(_tokens(text)), _tokens(answer)
    lossy = {
        form.encode("ascii", errors).decode()
        for word in given
        # A word of another script, or of one letter, would leave nothing to know it by.
        if len(word) > 2 and unicodedata.normalize("NFD", word)[0].isascii()
        for form in (word, unicodedata.normalize("NFD", word))
        for errors in ("ignore", "replace")
    } - given
    # A translation has such words too, as `hotel` is for `hôtel`, but few of the others.
    return not lossy.isdisjoint(written) and 2 * sum(map((lossy | given).__contains__, written)) > len(
        written
    )


def _tokens(text: str) -> list[str]:
    """The words, with any `?` that they have. An address or a slug stays whole."""
    return re.findall(r"[\w?]+(?:[.@/-]\w+)*", normalise(text))


def _are_plain_sentences(texts: Sequence[str]) -> bool:
    is_free = len(texts) >= FEWEST_TEXTS and is_prose(texts) and mostly_differ(texts)
    return is_free and all(text.isascii() and not text.startswith(("{", "[")) for text in texts)
