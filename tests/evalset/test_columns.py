import pytest

from tests.evalset.test_grouping import sentence

APPLICATION = {"application": {"function": "app.py:answer"}, "pipeline": ["app.py"]}
CHAT = [
    {"role": "user", "content": "Hi"},
    {"role": "assistant", "content": "Yes?"},
    {"role": "user", "content": "My parcel"},
]
TURNS = [(turn["role"], turn["content"]) for turn in CHAT]
PROMPTFOO = """\
prompts: [prompt.txt]
defaultTest:
  vars: {tone: dry}
  assert: [{$ref: '#/shared/short'}]
tests:
  - description: Greets
    vars: {body: [Yes, Hello]}
    assert: [{type: icontains, value: ahoy, metric: Voice, weight: 2}]
shared:
  short: {type: not-contains, value: sorry}
"""


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (" a ", ("a",)),
        (["a", 2], ("a", "2")),
        (0, ("0",)),
        (False, ("false",)),
        ({"città": [1]}, ('{"città": [1]}',)),
        ([{"a": 1}, {"b": 2}], ('[{"a": 1}, {"b": 2}]',)),
        (None, ()),
        (float("nan"), ()),
    ],
)
def test_expected_answers(load, cell, expected):
    assert load.cases([{"input": "q", "ideal": cell}])[0].expected == expected


def test_a_table_numbers_its_accepted_answers(load):
    assert load.cases("input,Expected 1,Expected 2,Expected 3\nq,a,b\n", "c.csv")[0].expected == ("a", "b")


def test_variables_hold_no_answer_and_no_check(load):
    row = {
        "question": "q",
        "lang": "fr",
        "split": "train",
        "must_not_regress": "Yes",
        "checks": "contains: s3",
    }
    row |= {"expected": "s1", "Ground Truth": "s2", "metadata": {"working": "s4"}}
    (case,) = load.cases([row], **APPLICATION)
    assert case.variables == {"question": "q", "input": "q", "lang": "fr"}
    assert (case.row, case.must_not_regress) == (row, True)


@pytest.mark.parametrize(
    ("name", "columns"), [("expected", {}), ("__expected", {}), ("b", {"expected": "B"})]
)
def test_a_prompt_may_not_read_the_answer(load, name, columns):
    message = load.error([{"input": "q", name: "a"}], prompt=f"{{{{input}}}} {{{{{name}}}}}", columns=columns)
    assert f"variable `{name}` is the expected answer" in message


def test_a_variable_is_never_taken_for_the_answer(load):
    rows = [{"text": "t", "question": "q", "Answer": "a", "label": "right"}]
    (case,) = load.cases(rows, prompt="{{text}} {{question}} {{answer}}")
    assert (case.expected, case.variables["answer"]) == (("right",), "a")


@pytest.mark.parametrize(
    ("row", "prompt", "cause"),
    [
        (
            {"input": "q", "label": "a", "answer": "b"},
            "Go.",
            "any of `answer`, `label` could be the expected",
        ),
        ({"text": "q", "question": "r"}, "Go.", "any of `question`, `text` could be the input"),
        ({"a": "q", "b": "r"}, "Go.", "Name one of `a`, `b` as `columns.input`"),
        ({"input": "q"}, "{{context}}", "the prompt needs `context`"),
        ({"input": "q", "choices": ["x", "y"], "target": "A"}, "Go.", "would not see the `choices`"),
        ({"input": "q", "Input": "r"}, "Go.", "count as one name"),
        ({"input": "q", "must_not_regress": "maybe"}, "Go.", "neither true nor false"),
        ({"input": [{"role": "critic", "content": "x"}]}, "Go.", "each message needs a `role`"),
        ({"input": [{"role": "tool", "content": "x"}]}, "Go.", "each result its call"),
    ],
)
def test_what_is_unclear_is_named(load, row, prompt, cause):
    assert cause in load.error([row], prompt=prompt)


@pytest.mark.parametrize(
    ("prompt", "sent"),
    [
        ("Help.", [("system", "Help."), *TURNS]),
        ("Help {{shop}}.", [("system", "Help Acme."), *TURNS]),
        ("{{input}}\n", TURNS),
        ("Rate:\n{{input}}", [("user", "Rate:\nuser: Hi\nassistant: Yes?\nuser: My parcel")]),
        ("{% for turn in input %}{{turn.role[0]}}{% endfor %}", [("user", "uau")]),
    ],
)
def test_chat_messages_are_sent_as_turns(load, prompt, sent):
    rows = [{"input": CHAT, "shop": "Acme", "target": "a"}]
    assert (
        list(load.target(rows, prompt=prompt).prompt.render(load.cases(rows, prompt=prompt)[0].variables))
        == sent
    )


def test_a_finished_conversation_ends_with_its_answer(load):
    (case,) = load.cases([{"messages": [*CHAT, {"role": "assistant", "content": "Tomorrow"}]}])
    assert (case.expected, case.variables) == (("Tomorrow",), {"messages": CHAT, "input": CHAT})


@pytest.mark.parametrize(
    ("cell", "check"),
    [
        ("Paris", {"type": "equals", "value": "Paris"}),
        ("note: late", {"type": "equals", "value": "note: late"}),
        ("not-icontains: sorry", {"type": "not-icontains", "value": "sorry"}),
        ("levenshtein(2):Paris", {"type": "levenshtein", "value": "Paris", "threshold": 2}),
        ("grade:Is polite", {"type": "llm-rubric", "value": "Is polite"}),
        ("is-json", {"type": "is-json"}),
    ],
)
def test_promptfoo_csv(load, cell, check):
    (case,) = load.cases(f"topic,__metadata:area,__expected1,__expected2\nq,a,{cell},\n", "c.csv")
    assert [each.stated() for each in case.checks] == [check]
    assert case.variables == {"topic": "q", "input": "q"}


def test_promptfoo_yaml(load):
    cases = load.cases(PROMPTFOO, "c.yaml", prompt="{{tone}}: {{body}}")
    assert [case.variables["body"] for case in cases] == ["Hello", "Yes"]
    assert [(check.label, check.weight) for check in cases[0].checks] == [("not-contains", 1), ("Voice", 2)]


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("__expected", "fn:output.includes('secret')", "`javascript` is not supported"),
        ("__expected", "similar(0.8):secret", "`similar` is not supported"),
        ("__expected", "python: open('secret', 'w')", "`inline-python` is not supported"),
        ("checks", "contians: secret", "a check is `type: value` text"),
    ],
)
def test_an_unsupported_check_is_refused_by_name(load, column, cell, cause):
    message = load.error([{"input": "a"}, {"input": "q", column: cell}])
    assert message.startswith("cases.jsonl:2:")
    assert cause in message
    assert "secret" not in message


@pytest.mark.parametrize(
    "change",
    [
        {"checks": "is-json"},
        {"must_not_regress": True},
        {"group": "g"},
        {"split": "test"},
        {"answerable": False},
    ],
)
def test_everything_that_affects_a_score_is_in_the_key(load, change):
    row = {"input": "q", "expected": "a"}
    assert load.cases([row])[0].key != load.cases([row | change])[0].key


def test_renaming_a_prompts_columns_moves_no_case(load):
    def hashes(first, second):
        rows = [{first: f"q{n}", second: f"c{n}", "label": "a"} for n in range(30)]
        return set(load.target(rows, prompt=f"{{{{{first}}}}} {{{{{second}}}}}").evalset.holdout.hashes)

    assert hashes("question", "context") == hashes("Body", "z") != set()


def test_a_case_of_several_columns_is_quoted_when_all_of_them_are(load):
    holdout = load.target(
        [{"a": "red door", "b": "中文", "split": "test"}], prompt="{{a}} {{b}}"
    ).evalset.holdout
    assert (len(holdout.quoted_in("b: 中文\na: Red door")), len(holdout.quoted_in("a red door"))) == (1, 0)


def test_an_application_may_fill_a_variable_itself(load):
    settings = {"prompt": "{{context}} {{question}}", **APPLICATION}
    (case,) = load.cases([{"question": "q", "answer": "a"}], **settings)
    assert load.target([case.row], **settings).prompt.question(case.variables) == "q"


def test_a_scenario_is_its_persona_goal_and_opening(load):
    scenario = {"Persona": "terse", "Goal": "a refund", "Opening": "Hi"}
    cases = load.cases([scenario | {name: "x"} for name in scenario] + [scenario], conversation={})
    assert len({case.hash for case in cases}) == 4
    (case,) = load.cases([scenario], conversation={})
    assert [case.variables[name] for name in ("persona", "goal", "input")] == list(scenario.values())


def test_files_that_both_count_from_zero_keep_their_own_cases(load):
    load.write("train.csv", "id,text,label\n" + "".join(f"{n},seen {n},a\n" for n in range(4)))
    load.write("dev.yaml", "- {id: 0, input: other, expected: a}")
    test = [{"id": n, "question": f"unseen {n}", "answer": "a"} for n in range(3)]
    files = {"train": "train.csv", "dev": "dev.yaml", "test": "cases.jsonl"}
    evalset = load.target(test, evalset=files).evalset
    assert evalset.sizes() == {"tuning": 4, "validation": 1, "holdout": 3}
    assert len({case.key for case in load.cases(test, evalset=files)}) == 8


def test_a_column_named_group_that_only_sorts_the_cases_can_be_set_aside(load):
    rows = [{"text": sentence(n), "label": "ab"[n % 2], "Group": f"Tier {n % 3}"} for n in range(60)]
    assert len({case.cluster for case in load.cases(rows)}) == 3
    assert len({case.cluster for case in load.cases(rows, columns={"group": False})}) == 60
