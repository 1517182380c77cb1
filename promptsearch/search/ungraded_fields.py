"""Finds a prompt that ruins a field of its replies which no eval grades, though a column has its right values."""

from collections.abc import Collection

from promptsearch.constraints import Rejection
from promptsearch.enough import is_enough_for_a_gain
from promptsearch.evalset.case import Case, label_key
from promptsearch.evalset.cells import as_word
from promptsearch.evalset.graded_parts import fields_in
from promptsearch.evalset.names import plain
from promptsearch.search.trial import SeedTrial
from promptsearch.stats.labels import sign_test

BY_CHANCE = 0.01
"""Stricter than for a label, since a reply may have many fields."""


def objection_to_ungraded_field(
    trial: SeedTrial, baseline: SeedTrial, cases: Collection[Case]
) -> Rejection | None:
    """Rejects a trial whose replies agree with such a column less often than the baseline's, beyond chance."""
    old, new = ({case: _right_fields(each, case) for case in cases} for each in (baseline, trial))
    for field in sorted(set[str]().union(*old.values())):
        lost = {case.cluster for case in cases if field in old[case] - new[case]}
        won = {case.cluster for case in cases if field in new[case] - old[case]}
        if (
            is_enough_for_a_gain(len(lost) - len(won), len(cases))
            and sign_test(len(lost), len(won)) <= BY_CHANCE
        ):
            return Rejection("label", f"its `{field}` no longer agrees with that column in {len(lost)} cases")
    return None


def _right_fields(trial: SeedTrial, case: Case) -> set[str]:
    """The fields of the reply that have the value of the column with their name."""
    cells = {plain(name): label_key(as_word(cell) or "") for name, cell in case.row.items()}
    fields = fields_in(trial.results[case][0].output.text)
    return {
        name
        for name, value in fields.items()
        if cells.get(plain(name.rpartition(".")[2])) == label_key(value)
    }
