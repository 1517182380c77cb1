"""No prompt wins by imitating the letters that an export has lost."""

import re

import pytest

from tests.evalset.test_grouping import sentence

COPY = "Give the title."


def set_up(workspace, prompt, text, answer, every=1):
    """Every so many cases have this text and answer, with two words of their own for `~`."""

    def row(n):
        given, expected = ("~", "~") if n % every else (text, answer)
        own = sentence(999 + n, 2)
        return {"input": f"{sentence(n)} {given.replace('~', own)}", "expected": expected.replace("~", own)}

    workspace.write("prompts/triage/v1.txt", prompt)
    workspace.write_cases(map(row, range(150)))
    workspace.commit()


@pytest.mark.parametrize(
    ("prompt", "text", "answer", "every"),
    [
        (COPY, "", "d?j? ~", 1),
        (COPY, "", "~ Stra?e.", 5),
        (COPY, "", "?????? ~", 1),
        (COPY, "", "d\ufffdj\ufffd ~", 5),
        (COPY, "café ~", "caf? ~", 1),
        (COPY, "déjà ~", "deja ~", 5),
        (COPY, "Müller ~", "Mller ~", 1),
        (COPY + " Do not remove accents.", "José", '{"name": "Jose", "is_new": true, "kind": "a person"}', 1),
        ("Translate it from English to French.", "", "deja vu et ~", 1),
    ],
)
def test_damaged_answers_are_refused_before_any_call(workspace, model, prompt, text, answer, every):
    set_up(workspace, prompt, text, answer, every)
    said = " ".join(workspace.cli("run", code=2).stderr.split())
    assert re.search(r"cases.jsonl:\d+: the expected answers have .* Export them again", said)
    assert not model.calls
    workspace.configure({"targets.triage.intended": "answer_form"})
    workspace.commit()
    workspace.cli("run", "--dry-run")


@pytest.mark.parametrize(
    ("prompt", "text", "answer", "every"),
    [
        (COPY, "déjà ~", "déjà ~", 1),
        (COPY, "", "Why?Because ~, or what??? Is it ~?", 1),
        (COPY, "", "https://a.example/find?q=~ and a ?? b or x?y:z", 1),
        (COPY, "", "d\ufffdj\ufffd ~", 75),
        ("Write a regex.", "", "colou?r ~", 1),
        (COPY + " Write it without accents.", "déjà ~", "deja ~", 1),
        ("Give the user name.", "José García ~", "jose.garcia ~", 1),
        ("Give the city in English.", "Zürich ~", "Zurich ~", 1),
        ("Translate it.", "un hôtel ~", "we saw a nice hotel ~", 1),
        ("Say cafe or bar.", "un café", "cafe", 2),
        ("Translate it to French.", "", "déjà vu et ~", 3),
        ("Translate it from French to English.", "déjà", "seen before and ~", 1),
    ],
)
def test_sound_answers_are_not(workspace, model, prompt, text, answer, every):
    set_up(workspace, prompt, text, answer, every)
    assert "Export them" not in workspace.cli("run", "--dry-run").output
