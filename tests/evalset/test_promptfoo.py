"""promptfoo's tests give the cases and assertions that promptfoo makes of them."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptsearch.evalset.commas import comma_separated
from promptsearch.evalset.reading import describe_reading, files_read

PROMPT = "Say {{q}}"
DEFAULTS = "defaultTest: {vars: {tone: dry}, assert: [{type: is-json}]}\n"


def table(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def types(case):
    return [check.type for check in case.checks]


@given(st.lists(st.text('a,"\\ '), max_size=4))
def test_quoted_values_come_back_whole(values):
    quoted = ('"{}"'.format(value.replace("\\", "\\\\").replace('"', '""')) for value in values)
    assert comma_separated(" , ".join(quoted)) == values


def test_quotes_keep_a_comma_inside_a_value(load):
    cell = r'contains-all:"2,500",ships today, "a \"b\""'
    (case,) = load.cases(table(["q", "__expected"], ["x", cell]), "c.csv", PROMPT)
    assert case.checks[0].value == ["2,500", "ships today", 'a "b"']
    assert "every quote closed" in load.error(table(["q", "__expected"], ["x", 'contains-any:"a,b']), "c.csv")


def test_a_config_column_sets_a_threshold(load):
    header = ["q", "__expected1", "__expected2", "__config:__expected2:threshold"]
    (case,) = load.cases(table(header, ["x", "levenshtein:a", "levenshtein:b", "3"]), "c.csv", PROMPT)
    assert [check.threshold for check in case.checks] == [0.75, 3]


@pytest.mark.parametrize("name", ["answer", "label", "expected"])
def test_a_variable_is_not_the_expected_answer(load, name):
    tests = f"- {{vars: {{q: x, {name}: y}}, assert: [{{type: contains, value: z}}]}}"
    for content, file in ((tests, "c.yaml"), (f"q,{name},__expected\nx,y,contains:{{{{{name}}}}}", "c.csv")):
        (case,) = load.cases(content, file, PROMPT)
        assert (case.expected, case.row[name]) == ((), "y")


def test_a_table_may_have_an_expected_answer_beside_its_checks(load):
    assert load.cases("q,expected,__expected\nx,y,is-json", "c.csv", PROMPT)[0].expected == ("y",)


def test_a_block_of_text_loses_its_line_end(load):
    assert load.cases("- vars:\n    q: |\n      a\n      b\n", "c.yaml", PROMPT)[0].variables["q"] == "a\nb"


def test_a_test_can_switch_off_the_default_assertions_and_the_expansion(load):
    tests = """tests:
    - {vars: {q: a}, assert: [{type: equals, value: a}], options: {disableDefaultAsserts: true}}
    - {vars: {q: [b, c]}, options: {disableVarExpansion: true}}
    - {vars: {q: ['d {{tone}}', e]}}"""
    cases = load.cases(DEFAULTS + tests, "c.yaml", PROMPT)
    assert [(case.variables["q"], *types(case)) for case in cases] == [
        (["b", "c"], "is-json"),
        ("a", "equals"),
        ("d dry", "is-json"),
        ("e", "is-json"),
    ]


def test_files_are_followed_from_the_configs_folder(load):
    (load.folder / "evals/more").mkdir(parents=True)
    load.write("evals/tests.csv", "q,__expected\na,contains:x\n")
    load.write(
        "evals/more/b.yaml", "- {vars: {q: 'file://b.txt'}, assert: [{type: equals, value: 'file://b.txt'}]}"
    )
    load.write("evals/b.txt", "b\n")
    load.write("evals/defaults.yaml", "assert: [{type: is-json}]")
    config = (
        "defaultTest: file://defaults.yaml\ntests: [file://tests.csv, 'file://more/*.yaml', {vars: {q: c}}]"
    )
    cases = load.cases(config, "evals/c.yaml", PROMPT)
    assert [(case.input, *types(case)) for case in cases] == [
        ("a", "contains", "is-json"),
        ("b", "is-json", "equals"),
        ("c", "is-json"),
    ]
    assert (cases[0].place, cases[1].checks[1].value) == ("evals/tests.csv:2", "file://evals/b.txt")
    assert len(files_read(load.target(config, "evals/c.yaml", PROMPT).evalset)) == 5


@pytest.mark.parametrize(
    ("tests", "cause"),
    [
        ("file://make.py:tests", "cannot come from a script"),
        ("https://example.com/sheet", "cannot come from a script or an address"),
        ("file://../other.csv", "leads out of the repository"),
        ("file://c.yaml", "names another"),
        ("[{vars: {q: 'file://secret.png'}}]", "the image's file is not in the repository"),
        ("[{vars: {q: 'file://secret.pdf'}}]", "not a PDF"),
    ],
)
def test_what_cannot_be_followed_is_named(load, tests, cause):
    assert cause in load.error(f"tests: {tests}", "c.yaml", PROMPT)


LACKING = {
    "c.csv": (
        table(
            ["q", "__expected1", "__expected2", "__prefix"],
            ["a", "contains:x", "search-rubric:secret", "secret"],
            ["b", "trajectory:tool-used:secret", "", ""],
        ),
        ["__prefix", "search-rubric", "trajectory:tool-used"],
    ),
    "c.yaml": (
        """- {vars: {q: a}, threshold: 0.5, options: {prefix: secret}, assert: [{type: contains, value: x}]}
- {vars: {q: b}, assert: [{type: not-javascript, value: secret}, {type: cost, threshold: 1}]}""",
        ["threshold", "prefix", "javascript", "cost"],
    ),
}


@pytest.mark.parametrize("name", LACKING)
def test_all_that_is_lacking_is_listed_at_once_and_can_be_left_out(load, name):
    content, lacking = LACKING[name]
    message = load.error(content, name, PROMPT)
    assert all(f"`{each}` is not supported" in message for each in lacking)
    assert f"leave_out: [{', '.join(lacking)}]" in message
    assert "secret" not in message
    assert lacking[0] in load.error(content, name, PROMPT, evalset={"file": name, "leave_out": lacking[1:]})

    evalset = {"file": name, "leave_out": lacking}
    (case,) = load.cases(content, name, PROMPT, evalset=evalset)
    assert (case.input, types(case)) == ("a", ["contains"])
    said = "\n".join(describe_reading(load.target(content, name, PROMPT, evalset=evalset).evalset))
    assert f"`{lacking[0]}` (1)" in said
    assert "no check left" in said
