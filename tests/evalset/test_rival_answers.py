"""A column of corrections beside the recognised answers is not ignored in silence."""

import pytest

from tests.support import parity


def test_a_column_that_contradicts_the_labels_is_asked_about_before_any_call(workspace, model):
    workspace.write_cases(
        {"input": each["input"], "split": each["split"], "label": "odd", "Corrected Label": each["expected"]}
        for each in parity.cases()
    )
    workspace.commit()
    assert "`label` and `Corrected Label` give different answers" in workspace.cli("run", code=2).stderr
    assert not model.calls
    workspace.configure({"targets.triage.columns.expected": "Corrected Label"})
    workspace.cli("eval")


@pytest.mark.parametrize("cell", ["", "yes", "odd"])
def test_one_that_is_empty_or_a_tick_or_agrees_is_not(workspace, model, cell):
    workspace.write_cases(
        {"input": each["input"], "split": each["split"], "label": "odd", "verified_label": cell}
        for each in parity.cases()
    )
    workspace.cli("eval")
