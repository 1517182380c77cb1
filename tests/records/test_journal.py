import itertools

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from promptsearch.errors import InputError
from promptsearch.records.journal import Journal


@settings(max_examples=15)
@given(st.lists(st.text(max_size=8), min_size=1, max_size=3))
@example(["é}\n"] * 3)
def test_a_journal_cut_at_any_byte_loses_only_the_torn_entry(tmp_path_factory, texts):
    file = tmp_path_factory.mktemp("cut") / "journal"
    journal, entries = Journal(file), [{"n": n, "text": text} for n, text in enumerate(texts)]
    ends = []
    for entry in entries:
        journal.append(entry)
        ends.append(file.stat().st_size)
    whole = file.read_bytes()
    for cut in range(len(whole)):
        file.write_bytes(whole[:cut])
        journal.append({"n": 9})
        assert list(journal.read()) == [*itertools.compress(entries, (end <= cut for end in ends)), {"n": 9}]


def test_a_journal_of_another_version_is_refused(tmp_path):
    file = tmp_path / "journal"
    file.write_text('{"schema_version": 2}')
    with pytest.raises(InputError, match="another version"):
        list(Journal(file).read())
