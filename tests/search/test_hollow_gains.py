"""A gain is not claimed where the evalset itself discounts the rows that it is on."""

import pytest

from tests.search.test_outdated_answers import LIVE, RULE, answer, label_of_light
from tests.support.servers import ScriptedModel, serving, use_server


def rows(column, mark, other, every):
    """The heavy parcels gain. One in `every` of them has the mark."""
    for n in range(240):
        yield {
            "input": f"Parcel {n}",
            "expected": label_of_light(n) if n % 3 else "south",
            "split": ("tuning", "validation", "tuning", "holdout")[n % 4],
            column: other if n % (3 * every) else mark,
        }


@pytest.mark.parametrize("options", [("--search-only",), ("--candidate", "draft.txt")])
@pytest.mark.parametrize(
    ("column", "mark", "other", "every", "is_rejected"),
    [
        ("source", "synthetic", "production", 1, True),
        ("Is Generated", True, False, 1, True),
        ("also_acceptable", "north", "", 1, True),
        ("notes", "Ambiguous: North is fine too.", "", 1, True),
        ("source", "synthetic", "production", 3, False),
        ("__source", "synthetic", "production", 1, False),
        ("material", "synthetic", "wool", 1, False),
        ("also_acceptable", "west", "", 1, False),
        ("notes", "The model said north.", "", 1, False),
    ],
)
def test_a_gain_on_discounted_rows(workspace, options, column, mark, other, every, is_rejected):
    with serving(ScriptedModel(answer)) as server:
        workspace.write("prompts/triage/v1.txt", LIVE)
        workspace.write("draft.txt", f"{LIVE}\n{RULE}\n")
        workspace.write_cases(rows(column, mark, other, every))
        use_server(workspace, server, {"search.seeds": [7]})
        output = workspace.cli("run", *options, code=None).output

    manifest = workspace.json("out/manifest.json")
    assert ("hollow" in manifest["constraints"]["reject_reasons"]) == is_rejected
    assert ("add real cases" in output) == is_rejected
    assert bool(workspace.ledger()) == ("--candidate" in options and not is_rejected)
