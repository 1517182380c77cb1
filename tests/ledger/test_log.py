import contextlib
import hashlib
import json
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from promptsearch.config.project import open_project
from promptsearch.errors import InputError
from promptsearch.evalset.case import short_hash
from promptsearch.ledger.log import BrokenLedger, Log
from promptsearch.records.terms import Fingerprint, Rule
from promptsearch.target import load_target
from tests.support.entries import NOVEMBER, opening, score


@st.composite
def logs(draw):
    """Two to four openings under any names, each followed by some of its scores."""
    log = Log()
    for run_id in draw(st.lists(st.text(max_size=8), min_size=2, max_size=4)):
        opened = opening(run_id)
        log = log.extended([opened])
        names = draw(st.lists(st.sampled_from(["baseline", "seed7"]), unique=True))
        log = log.extended([score(opened, log.last_hash, name) for name in names])
    return log


def edited(data, start, stop, draw):
    """`data` with one byte from `start` to `stop` dropped, changed or pushed along by a space."""
    at = draw(st.integers(start, stop))
    flipped = bytes([data[at] ^ draw(st.integers(1, 255))])
    return data[:at] + draw(st.sampled_from([b"", flipped, b" " + data[at : at + 1]])) + data[at + 1 :]


@given(logs())
def test_each_entry_names_the_hash_of_the_line_before(log):
    lines = log.data.split(b"\n")[:-1]
    hashes = [hashlib.sha256(line).hexdigest() for line in lines]
    assert [json.loads(line)["previous"] for line in lines] == [None, *hashes[:-1]]
    assert list(log.ends) == hashes
    assert [Log(log.data[:end]).last_hash for end in log.ends.values()] == hashes


@settings(max_examples=300)
@given(logs(), st.data())
def test_any_edit_before_the_last_entry_breaks_the_chain(log, data):
    with pytest.raises((BrokenLedger, InputError), match=r"holdout\.jsonl:\d"):
        Log(edited(log.data, 0, log.data.rindex(b"\n", 0, -1), data.draw))


@given(logs(), st.data())
def test_an_edit_of_the_last_entry_loses_the_hash_that_cites_it(log, data):
    changed = edited(log.data, log.data.rindex(b"\n", 0, -1) + 1, len(log.data) - 1, data.draw)
    with contextlib.suppress(BrokenLedger, InputError):
        assert log.last_hash not in Log(changed).ends


@given(logs(), st.data())
def test_a_cut_is_refused_or_loses_the_hash_that_cites_the_end(log, data):
    between_entries = [0, *log.ends.values()][:-1]
    at = data.draw(st.sampled_from(between_entries) | st.integers(0, len(log.data) - 1))
    if at in between_entries:
        assert log.last_hash not in Log(log.data[:at]).ends
    else:
        with pytest.raises(BrokenLedger, match="cut short"):
            Log(log.data[:at])


@pytest.mark.parametrize("order", [(1, 2), (0, 2), (1, 0, 2), (0, 1, 1, 2)])
def test_entries_cannot_be_dropped_moved_or_repeated(order):
    lines = Log().extended(opening(f"run{n}") for n in range(3)).data.splitlines(keepends=True)
    with pytest.raises(BrokenLedger, match="chain breaks"):
        Log(b"".join(lines[n] for n in order))


def test_a_newer_format_asks_for_an_upgrade():
    data = Log().extended([opening()]).data.replace(b'"schema_version":2', b'"schema_version":3')
    with pytest.raises(InputError, match="Upgrade"):
        Log(data)


def test_the_first_score_of_a_prompt_is_final():
    opened = opening()
    log = Log().extended([opened])
    start = log.last_hash
    log = log.extended([score(opened, start, "seed7", (0, 0))])
    assert log.find("run", "triage").missing == ["baseline"]
    complete = log.extended([score(opened, start, "baseline")])
    (scoring,) = complete.extended([score(opened, start, "seed7", (1, 1))]).scorings
    assert (scoring.scores["seed7"].cases, scoring.last_hash) == ((0, 0), complete.last_hash)


def test_a_score_needs_an_opening():
    with pytest.raises(BrokenLedger, match="no opening"):
        Log().extended([score(opening(), "0" * 64, "baseline")])


@pytest.mark.parametrize(
    ("when", "used"),
    [
        ("2026-09-30T23:59:59Z", 0),
        ("2026-10-01T00:00:00Z", 1),
        ("2026-12-31T23:59:59Z", 1),
        ("2027-01-01T00:00:00Z", 0),
        ("2027-01-01T08:59:59+09:00", 1),
        ("2026-12-31T19:00:00-05:00", 0),
        ("2027-11-18T00:00:00Z", 0),
    ],
)
def test_quarters_turn_at_midnight_utc(when, used):
    assert Log().extended([opening()]).used(["h1"], datetime.fromisoformat(when)) == used


@given(
    st.lists(
        st.tuples(
            st.integers(
                0, 80
            ),  # Days after 18 November: the last quarter of one year or the first of the next.
            st.lists(st.sampled_from("abcdef"), min_size=1, max_size=3, unique=True),
            st.sampled_from(["triage", "renamed"]),
        ),
        max_size=12,
        unique_by=lambda run: run[0],
    )
)
def test_the_budget_follows_the_cases_whatever_the_target_is_called(runs):
    made = [
        opening(f"run{days}", holdout=" ".join(cases), target=target, time=NOVEMBER + timedelta(days=days))
        for days, cases, target in sorted(runs)
    ]
    final = Log().extended(made)
    for n, (opened, scoring) in enumerate(zip(made, final.scorings, strict=True)):
        cases = set(opened.cases.holdout.split())
        sharing = [each for each in made if cases & set(each.cases.holdout.split())]
        counted = [
            each for each in sharing if each.time.year == opened.time.year and each.time <= opened.time
        ]
        assert (
            final.used_by(scoring) == Log().extended(made[: n + 1]).used(cases, opened.time) == len(counted)
        )
        assert final.lifetime(cases) == len(sharing)


@pytest.mark.parametrize(
    ("changes", "same"),
    [
        ({}, True),
        ({"target": "renamed"}, True),
        ({"rule": Rule(margin=0)}, True),
        ({"time": NOVEMBER + timedelta(days=200)}, True),
        ({"prompts": {"baseline": "old", "seed1": "new in run", "seed2": "other"}, "chosen": "seed1"}, True),
        ({"prompts": {"baseline": "old", "seed7": "other"}}, False),
        ({"prompts": {"baseline": "other", "seed7": "new in run"}}, False),
        ({"holdout_digest": "other"}, False),
        ({"purpose": "eval"}, False),
        ({"inputs": Fingerprint(prompt="old", evalset="cases", config="other")}, False),
        ({"inputs": Fingerprint(prompt="old", evalset="cases", config="config", pipeline={"a": "1"})}, False),
    ],
)
def test_a_second_roll_is_recognised(changes, same):
    again = opening().model_copy(update={"run_id": "again", **changes})
    assert bool(Log().extended([opening()]).same_as(again)) == same


def test_cases_that_an_earlier_run_saw_are_not_unseen(workspace, model):
    evalset = load_target(open_project(workspace.root / "search.yaml"), "triage").evalset
    tuned, validated, reworded, unrelated = (short_hash(f"parcel {n} has arrived") for n in range(140, 144))
    log = Log().extended(
        [
            opening("by-hash", tuning=tuned, validation=validated),
            opening(
                "by-id", holdout=evalset.tuning[0].hash, seen_ids=short_hash("id:p142"), schema_version=1
            ),
            opening("another-file", seen_ids=short_hash("id:p143"), schema_version=1),
        ]
    )
    unseen = log.unseen(evalset)
    assert set(unseen.left_out) == {tuned, validated, reworded}
    assert unrelated in unseen.hashes
    assert set(log.unseen(evalset, before=log.scorings[1]).left_out) == {tuned, validated}
