from pathlib import Path

import pytest

from promptsearch.records import run as run_records
from promptsearch.records.manifest import Manifest, Scores

PAGE = (Path(__file__).parents[2] / "docs/formats.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "record",
    [
        Manifest,
        Scores,
        run_records.Status,
        run_records.TrialRecord,
        run_records.CaseRecord,
        run_records.SearchRecord,
        run_records.RunEntry,
    ],
)
def test_the_manual_names_every_stored_field(record):
    assert [name for name in record.model_fields if f"`{name}`" not in PAGE and f'"{name}"' not in PAGE] == []
