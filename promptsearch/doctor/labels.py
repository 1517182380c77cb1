"""Names the labels that the target's latest run casts doubt on."""

from pathlib import Path

from promptsearch.doctor.diagnosis import Diagnosis
from promptsearch.errors import InputError
from promptsearch.runs.doubted_labels import doubted_labels
from promptsearch.runs.stored import find_runs
from promptsearch.target import Target
from promptsearch.terminal import one_line

MOST_SHOWN = 10


def check_labels(target: Target, out: Path) -> list[Diagnosis]:
    """One call cannot show a wrong label, so this goes by stored results. A case that was since edited is settled."""
    try:
        doubted = doubted_labels(find_runs(out, None, target.name)[0])
    except InputError:
        return []
    lines = [
        f'{case.place}: labelled "{one_line(case.expected[0], 60)}"; '
        f'{each.prompts} prompts said "{one_line(each.answer, 60)}"'
        for each in doubted
        for case in target.evalset.seen
        if case.key.startswith(each.case.case)
    ]
    if not lines:
        return []
    heading = (
        f"labels to check ({len(lines)}), since every prompt of the last run gave the same other answer:"
    )
    return [Diagnosis("labels", "note", "\n".join([heading, *lines[:MOST_SHOWN]]))]
