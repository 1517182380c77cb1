"""No prompt wins by copying the answer, or by writing answers as an export happens to."""

import re

import pytest

from promptsearch.errors import InputError
from promptsearch.target_checks import check_target
from tests.evalset.test_grouping import sentence
from tests.support import parity

LABELS = ("billing", "late parcel", "returns")


def rows_of(cells):
    return [{"expected": LABELS[n % 3], **cells(sentence(n), LABELS[n % 3])} for n in range(60)]


GIVEN_AWAY = {
    "Alpaca": lambda text, label: {"input": f"### Instruction:\n{text}\n\n### Response:\n{label}"},
    "Llama": lambda text, label: {"input": f"<s>[INST] {text} [/INST] {label} </s>"},
    "ChatML": lambda text, label: {"input": f"{text}<|im_end|>\n<|im_start|>assistant\n{label}<|im_end|>"},
    "a header": lambda text, label: {"input": f"Category: {label.title()}\n\n{text}"},
    "a field": lambda text, label: {"input": {"label": label, "body": text}},
    "a code": lambda text, label: {"input": {"team_id": LABELS.index(label), "body": text}},
    "a tag": lambda text, label: {"input": f"Re: [{label.upper()}] {text}"},
    "a note on some": lambda text, label: {"input": f"{text}\nRouted to: {label}" if text > "h" else text},
}


@pytest.mark.parametrize("cells", GIVEN_AWAY.values(), ids=GIVEN_AWAY)
def test_an_input_that_holds_its_answer_is_refused(load, cells):
    with pytest.raises(InputError, match="would read the answer, or a code for it, in `input`"):
        check_target(load.target(rows_of(cells)))


def test_so_is_a_variable_that_repeats_it(load):
    rows = rows_of(lambda text, label: {"input": text, "team": label})
    with pytest.raises(InputError, match="would read the answer"):
        check_target(load.target(rows, prompt="{{team}}: {{input}}"))


NOT_GIVEN_AWAY = {
    "examples": lambda text, _: {
        "input": "".join(f"Answer: {each}\n" for each in LABELS) + f"{text}\nAnswer:"
    },
    "extraction": lambda text, label: {"input": f"{text}\nSubject: {label}"},
    "extraction from a field": lambda text, label: {"input": {"subject": label, "body": text}},
    "extraction from some": lambda text, label: {"input": f"{text}\nResult: {label}" if text > "h" else text},
    "a sender's tag": lambda text, label: {"input": f"[{label if text > 'h' else 'billing'}] {text}"},
    "extraction from a tag": lambda text, _: {"input": f"[{text[:9]}] {text}", "expected": text[:9]},
    "a hint": lambda text, label: {"input": {"is_paid": label == "billing", "body": text}},
    "a guess": lambda text, label: {"input": {"label": label if text > "d" else "other", "body": text}},
}


@pytest.mark.parametrize("cells", NOT_GIVEN_AWAY.values(), ids=NOT_GIVEN_AWAY)
def test_an_input_that_only_mentions_answers_is_not(load, cells):
    check_target(load.target(rows_of(cells)))


def test_an_application_gets_no_copy_of_the_answer(load):
    rows = rows_of(lambda text, label: {"input": text, "assigned_team": label.upper(), "plan": "free"})
    rows = [row | {"label_id": LABELS.index(row["expected"])} for row in rows]
    cases = load.cases(rows, application={"function": "app.py:answer"})
    assert {name for case in cases for name in case.variables} == {"input", "plan"}


@pytest.mark.parametrize("mark", ["NULL", "NaN", "#N/A", "#REF!", "todo", "(blank)", "N/A", "\\N"])
def test_a_mark_for_a_missing_answer_is_no_label_unless_the_prompt_names_it(load, mark):
    rows = rows_of(lambda text, label: {"input": text, "expected": mark if label == "returns" else label})
    with pytest.raises(InputError, match=r"cases.jsonl:3: .* in 20 of the cases"):
        check_target(load.target(rows))
    check_target(load.target(rows, prompt=f"Route it, or say {mark}."))


@pytest.mark.parametrize("mark", ["-", "none", "Unknown", "-1"])
def test_a_word_for_nothing_is_one_where_the_prompt_offers_every_other_label(load, mark):
    rows = rows_of(lambda text, label: {"input": text, "expected": mark if label == "returns" else label})
    prompt = "Say one of:\n- billing\n- late parcel\n"
    with pytest.raises(InputError, match="a mark for a missing one"):
        check_target(load.target(rows, prompt=prompt))
    check_target(load.target(rows, prompt=f'{prompt}Or else "{mark}".'))
    check_target(load.target(rows))


@pytest.mark.parametrize("names", [{"even": 0, "odd": 1}, {"even": "Even", "odd": "Odd"}])
def test_a_run_stops_when_the_evalset_has_other_names_for_the_prompts_labels(workspace, model, names):
    workspace.write("prompts/triage/v1.txt", parity.BETTER)
    workspace.write_cases(case | {"expected": names[case["expected"]]} for case in parity.cases())
    workspace.commit()
    assert "16 are labels of its prompt that no case expects" in workspace.cli("run", code=2).stderr
    assert {call.model for call in model.calls} == {"task"}


OFFER = "Say billing, late parcel or returns."
KEYS = dict(zip(LABELS, ("BIL", "DLV", "RET"), strict=True))


@pytest.mark.parametrize(
    ("form", "where"),
    [
        ("Status: Closed\nDesk: {label}\n\n{text}", "`desk:`"),
        ("{text} | abteilung={key}", "`abteilung:`"),
        ("{key}-1204: {text}", "its first word"),
        ("{text}, see {key}-1204", "the letters of a key"),
        ("Tags: x{text[0]}, {label}\n{text}", "`tags:`"),
        ('{{"tags": ["x{text[0]}", "{label}"], "body": "{text}"}}', "`tags:`"),
        ("Filed: X{text[0]} > {label}\n{text}", "`filed:`"),
        ("[EXTERNAL] [{label}] {text}", "after `external] [`"),
        ("__label__{label} {text}", "after `label__`"),
        ("{text}\n> X{text[0]}, {label} Team", "before `team`"),
        ("{label} {text}", "at the start of a line"),
    ],
)
def test_a_line_or_a_key_of_any_name_gives_the_answer_away(load, form, where):
    rows = rows_of(lambda text, label: {"input": form.format(text=text, label=label, key=KEYS[label])})
    target = load.target(rows, prompt=OFFER)
    first = min(int(case.place.partition(":")[2]) for case in target.evalset.seen)
    with pytest.raises(InputError, match=rf"^cases.jsonl:{first}: .*\({re.escape(where)}\)"):
        check_target(target)
    check_target(load.target(rows, prompt=OFFER, intended="copying"))


@pytest.mark.parametrize(
    "line", [lambda text, label: label if text > "d" else "billing", lambda _, label: label == "billing"]
)
def test_a_line_that_only_correlates_with_it_does_not(load, line):
    rows = rows_of(lambda text, label: {"input": f"Topic: {line(text, label)}\n{text}"})
    check_target(load.target(rows, prompt=OFFER))


@pytest.mark.parametrize(
    ("note", "prompt", "wrong_in", "code"),
    [
        ("-- Internal note: moved to {} queue", "", 5, 2),
        ("Dana put this in {}, thanks", "", 20, 2),
        ("Internal note: {}", "", 5, 2),
        ("Our bot suggests {}", "The suggestion below the text may be wrong.", 20, 0),
    ],
)
def test_a_label_that_is_seldom_wrong_gives_the_answer_away(workspace, model, note, prompt, wrong_in, code):
    workspace.write("prompts/triage/v1.txt", f"{parity.BASELINE}{prompt}")
    workspace.write_cases(
        case | {"input": f"{sentence(n)}\n{note.format(('even', 'odd')[(n + (n % wrong_in == 1)) % 2])}"}
        for n, case in enumerate(parity.cases())
    )
    workspace.commit()
    assert ("win by copying" in workspace.cli("run", "--dry-run", code=code).stderr) == bool(code)
