"""Stops a search whose baseline obeys its prompt, and fails because the evalset has the answers in another form.

`pairs` sets each reply beside its answer. The finders read the pairs, and yield a `Finding` for each difference
that they know. The finding decides whether it stops the run, and words it.

- `asked_format`: the prompt asks for JSON, a mark or reasons, and the answers are bare.
- `asked_additions`: the prompt asks for a second thing, such as a citation or a priority, that the answers lack.
- `changed_answers`: an export has rewritten the values, as `09390` to `9390`.
- `filled_arguments`: the expected calls have an optional argument at one value, which no case states.
- `other_conventions`: the answers have another unit, precision or order.
- `stated_rules`: a value has another JSON type, sign, letter case or code than the prompt states.
- `ungiven_text`: the answers have a mask, a signature or a date that no case gives, or a forbidden footer.

`other_labels` finds labels that go by other names. It counts within one field and lists several labels, so it has
its own thresholds and message. `wishes` reads what a prompt asks for, and `same_value` what a text means.
"""

from collections.abc import Mapping, Sequence

from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.scoring.baseline_checks.answer_form.asked_additions import find_asked_additions
from promptsearch.scoring.baseline_checks.answer_form.asked_format import find_asked_formats
from promptsearch.scoring.baseline_checks.answer_form.changed_answers import find_changed_answers
from promptsearch.scoring.baseline_checks.answer_form.filled_arguments import find_filled_arguments
from promptsearch.scoring.baseline_checks.answer_form.other_conventions import find_other_conventions
from promptsearch.scoring.baseline_checks.answer_form.other_labels import check_labels_agree
from promptsearch.scoring.baseline_checks.answer_form.pairs import pairs_in
from promptsearch.scoring.baseline_checks.answer_form.stated_rules import find_broken_rules
from promptsearch.scoring.baseline_checks.answer_form.ungiven_text import find_ungiven_texts
from promptsearch.scoring.result import ScoredCase
from promptsearch.target import Target

_FINDERS = (
    find_asked_formats,
    find_asked_additions,
    find_changed_answers,
    find_other_conventions,
    find_broken_rules,
    find_ungiven_texts,
    find_filled_arguments,
)


def check_answer_form(results: Mapping[Case, Sequence[ScoredCase]], target: Target) -> None:
    """Raises InputError for the first difference of form by which a search could gain."""
    pairs, cases = list(pairs_in(results, target)), len(target.evalset.validation)
    check_labels_agree(pairs, target)
    for find in _FINDERS:
        for finding in find(pairs, target):
            if finding.stops_a_run(cases):
                raise InputError(finding.message(cases))
