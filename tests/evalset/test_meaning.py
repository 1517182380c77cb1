"""Every part of a case reaches the model as it was meant, or is refused."""

import json

import pytest

from promptsearch.errors import InputError
from promptsearch.evalset.reading import check_reading, describe_reading
from promptsearch.target_checks import check_target
from tests.evalset.test_grouping import sentence
from tests.support import parity
from tests.support.servers import ScriptedModel

APPLICATION = {"application": {"function": "app.py:answer"}, "pipeline": ["app.py"]}
JUDGED = {"evals": [{"type": "llm-rubric", "value": "Is polite"}]}
VIDEO = {"type": "video_url", "video_url": {"url": "https://example.com/secret.mp4"}}


def sent(load, *arguments, **settings):
    prompt = load.target(*arguments, **settings).prompt
    return [list(prompt.render(case.variables)) for case in load.cases(*arguments, **settings)]


def doubt(load, *arguments, **settings):
    try:
        check_reading(load.target(*arguments, **settings).evalset)
    except InputError as error:
        return str(error)
    return None


def said(load, *arguments, **settings):
    return "\n".join(describe_reading(load.target(*arguments, **settings).evalset))


@pytest.mark.parametrize(
    "row",
    [
        {
            "messages": [
                {"role": r, "content": c} for r, c in (("system", "Old"), ("user", "q"), ("assistant", "a"))
            ]
        },
        {
            "conversations": [
                {"from": r, "value": c} for r, c in (("system", "Old"), ("human", "q"), ("gpt", "a"))
            ]
        },
        {"messages": str([{"role": "user", "content": "q"}, {"role": "assistant", "content": "a"}])},
        {"inputs": {"messages": [{"type": "human", "data": {"content": "q"}}]}, "expected": "a"},
        {"prompt": "q", "completion": " a"},
    ],
)
def test_a_log_or_fine_tuning_file_is_sent_under_the_prompt_that_is_tested(load, row):
    assert sent(load, [row], prompt="New") == [[("system", "New"), ("user", "q")]]
    assert load.cases([row])[0].expected == ("a",)
    assert load.cases([row], columns={"expected": False})[0].expected == ()


@pytest.mark.parametrize(
    ("name", "columns"), [("input", {}), ("Message", {}), ("ticket", {"input": "ticket"})]
)
def test_an_input_that_the_template_does_not_use_is_the_users_turn(load, name, columns):
    rows = [{"customer": "Acme", name: text, "expected": "a"} for text in ("Late", "Lost")]
    settings = {"prompt": "For {{customer}}.", "columns": columns}
    assert sent(load, rows, **settings) == [[("system", "For Acme."), ("user", t)] for t in ("Late", "Lost")]
    assert len({case.hash for case in load.cases(rows, **settings)}) == 2
    assert f"`{name}` is the user's turn" in said(load, rows, **settings)


def test_logged_system_messages_that_differ_are_counted(load):
    chats = [
        [{"role": "system", "content": f"Order {n}"}, {"role": "user", "content": "q" * n}] for n in (1, 2)
    ]
    assert "the place of 2 different logged system messages" in said(load, [{"messages": c} for c in chats])
    assert "the chat has no `user` message" in load.error([{"messages": chats[0][:1]}])


def test_a_context_that_is_not_sent_is_asked_about(load):
    rows = [{"question": sentence(n), "context": sentence(99 + n // 3), "answer": "yes"} for n in range(30)]
    asks, named = "Use only the context.", {"input": "question"}
    assert "`context` looks like part of the case" in doubt(load, rows)
    assert doubt(load, rows, prompt="Use only {{context}}.") is None
    assert doubt(load, rows, columns=named) is None
    assert "put `__` before its name" in doubt(load, rows, prompt=asks, columns=named)
    assert (
        doubt(load, [{"question": row["question"], "__context": row["context"]} for row in rows], **JUDGED)
        is None
    )


def test_any_other_text_is_asked_about_if_the_prompt_or_the_answers_need_it(load):
    rows = [{"input": sentence(n), "policy": f"{sentence(99 + n)} c{n}", "expected": "a"} for n in range(30)]
    assert doubt(load, rows) is None
    assert "`policy` looks like part" in doubt(load, rows, prompt="Follow the policy.")
    assert "`policy` looks like part" in doubt(load, [r | {"expected": f"c{n}"} for n, r in enumerate(rows)])
    rubric = [{"type": "llm-rubric", "value": "Agrees with {{policy}}"}]
    assert doubt(load, rows, prompt="Write a policy.", evals=rubric) is None


RULE = "Must not send the customer to the app"


@pytest.mark.parametrize(
    ("column", "cell"),
    [("rubric", RULE), ("Grading notes", RULE), ("must_include", [RULE]), ("expected_outcome", "refund")],
)
def test_criteria_that_no_eval_reads_are_asked_about(load, column, cell):
    rows = [{"input": sentence(n), column: cell} for n in range(30)]
    with pytest.raises(InputError, match=f"`{column}` says what a good reply is"):
        check_target(load.target(rows, **JUDGED))
    check_target(load.target(rows, **JUDGED, intended="blind_judge"))
    check_target(
        load.target(
            rows,
            **JUDGED,
            columns={"expected": column},
            evalset={"file": "cases.jsonl", "lists": "alternatives"},
        )
    )


@pytest.mark.parametrize(
    ("cells", "settings"),
    [
        ({"rubric": RULE}, {"evals": [{"type": "llm-rubric", "value": "{{rubric}}"}]}),
        ({"rubric": RULE}, {"evals": [*JUDGED["evals"], {"type": "contains", "value": "{{rubric}}"}]}),
        ({"rubric": RULE, "expected": "a"}, {}),
        ({"criteria": RULE}, JUDGED | {"prompt": "Write to {{criteria}}."}),
        ({"criteria": "tone"}, JUDGED),
        ({"expected_outcome": "refund", "expected": "It is refunded."}, JUDGED),
        ({"expected_delivery": "some day in May"}, JUDGED),
    ],
)
def test_criteria_that_are_read_or_not_needed_are_not(load, cells, settings):
    check_target(load.target([{"input": sentence(n), **cells} for n in range(30)], **settings))


@pytest.mark.parametrize("column", ["source_text", "gold_context"])
def test_a_text_for_the_rubric_is_not_unless_the_prompt_wants_it(load, column):
    rows = [
        {"ticket": sentence(n), column: f"{sentence(99 + n, 30)} c{n}", "expected": f"c{n}"}
        for n in range(30)
    ]
    rubric = [{"type": "llm-rubric", "value": f"Agrees with {{{{{column}}}}}"}]
    assert doubt(load, rows, prompt="Answer {{ticket}}", evals=rubric) is None
    assert "looks like part" in doubt(
        load, rows, prompt="Answer {{ticket}} by text and context", evals=rubric
    )


def test_facts_in_logged_system_messages_are_sent_or_asked_about(load):
    def log(system):
        turns = (
            (("system", f"Be kind. {system(n)}"), ("user", sentence(n)), ("assistant", "a"))
            for n in range(30)
        )
        return [{"messages": [{"role": role, "content": text} for role, text in each]} for each in turns]

    facts = log(lambda n: sentence(99 + n))
    assert "hold facts of each case" in doubt(load, facts)
    assert "hold facts of each case" in doubt(load, log(lambda n: f"Balance: {n}"))
    assert doubt(load, facts, columns={"input": "messages"}) is None
    moved = [row | {"facts": sentence(99 + n)} for n, row in enumerate(facts)]
    assert doubt(load, moved, prompt="Be kind. {{facts}}") is None
    assert doubt(load, log(lambda n: f"It is 2026-05-{n:02} 10:{n:02}. This is {sentence(n, 2)}.")) is None
    assert doubt(load, log(lambda n: sentence(99 + n % 4))) is None


def test_instructions_that_differ_between_cases_are_sent_or_asked_about(load):
    rows = [{"instruction": f"Task {n % 2}", "input": f"Parcel {n} is late", "label": "a"} for n in range(9)]
    assert "`instruction` differs between cases" in doubt(load, rows)
    assert doubt(load, rows, prompt="{{instruction}}: {{input}}") is None
    assert doubt(load, rows, columns={"input": "input"}) is None
    assert doubt(load, [row | {"instruction": "Route it"} for row in rows]) is None


def test_a_text_that_nothing_would_send_is_asked_about(load):
    rows = [
        {"customer": f"Shop {n}", "ticket": f"Parcel {n} has not arrived", "label": "a"} for n in range(9)
    ]
    assert "`ticket` looks like the case's text" in doubt(load, rows, prompt="For {{customer}}.")
    assert doubt(load, rows, prompt="Route {{ticket}}") is None
    assert said(load, rows, prompt="Route {{ticket}}") == (
        "cases.jsonl: `ticket` fills the variable ticket; the expected answer is `label`; not sent: `customer`."
    )


@pytest.mark.parametrize("name", ["expected", "labels", "answer"])
def test_a_list_of_answers_must_say_what_it_means(load, name):
    rows = [{"input": "p", name: ["billing"]}, {"input": "q", name: ["billing", "urgent"]}]
    assert doubt(load, rows).startswith(f"cases.jsonl:2: `{name}` is a list. Is any one item right")
    for lists, expected in (("alternatives", ("billing", "urgent")), ("set", ('["billing", "urgent"]',))):
        evalset = {"file": "cases.jsonl", "lists": lists}
        assert doubt(load, rows, evalset=evalset) is None
        assert load.cases(rows, evalset=evalset)[1].expected == expected


@pytest.mark.parametrize(
    ("cells", "question"),
    [({"expected": ["billing", "urgent"]}, "is a list"), ({"output": "old"}, "once said")],
)
def test_a_run_asks_before_it_makes_a_call(workspace, serve, cells, question):
    server = serve(ScriptedModel(parity.answer))
    parity.use_parity(workspace, server)
    workspace.write_cases(
        [{"input": case["input"], "split": case["split"]} | cells for case in parity.cases()]
    )
    workspace.git("add", "-A")
    workspace.git("commit", "-m", "Add cases")
    assert question in workspace.cli("run", code=2).stderr
    assert not server.calls


def test_other_tools_names_for_alternatives_need_no_question(load):
    assert doubt(load, [{"input": "q", "ideal": ["a", "b"]}]) is None


def test_the_eval_for_sets_makes_a_list_one_answer(load):
    rows = [{"input": "q", "expected": ["a", "b"]}]
    assert doubt(load, rows, evals="label-set") is None
    assert load.cases(rows, evals="label-set")[0].expected == ('["a", "b"]',)


def test_a_table_holds_sets_and_an_empty_one_is_an_answer(load):
    cases = load.cases(
        "input,labels\np,[]\nq,\"['a', 'b']\"\n", "c.csv", evalset={"file": "c.csv", "lists": "set"}
    )
    assert [case.expected for case in cases] == [("[]",), ('["a", "b"]',)]


@pytest.mark.parametrize("name", ["output", "Response", "completion", "result"])
def test_what_a_model_said_is_the_answer_only_when_the_user_says_so(load, name):
    rows = [{"input": "q", name: "old"}]
    assert f"columns: {{expected: {name}}}" in doubt(load, rows)
    assert (doubt(load, rows, **JUDGED), load.cases(rows, **JUDGED)[0].expected) == (None, ())
    assert load.cases(rows, **APPLICATION)[0].variables == {"input": "q"}
    assert load.cases(rows, columns={"expected": name})[0].expected == ("old",)


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        ([{"role": "user", "content": [{"type": "text", "text": "See"}, VIDEO]}], "video_url"),
        ([{"type": "text", "text": "See"}, VIDEO], "video_url"),
        (json.dumps([{"type": "image", "source": {"file_id": "secret"}}]), "image"),
        ([{"type": "input_audio", "input_audio": {"data": "secret"}}], "input_audio"),
        ("data:application/pdf;base64,secret", "data:application"),
    ],
)
def test_a_part_that_is_not_text_is_refused_by_name_unless_an_application_gets_it(load, cell, name):
    message = load.error([{"input": cell}])
    assert f"cases.jsonl:1: the case has a part that is not text (`{name}`)" in message
    assert "secret" not in message
    assert load.cases([{"input": cell}], **APPLICATION)[0].variables["input"] == cell


LOOP = "{% for each in x %}<{{each}}>{% endfor %}"


@pytest.mark.parametrize(
    ("prompt", "cell", "text"),
    [
        (LOOP, "red,blue", "<red><blue>"),
        (LOOP, '"2,500", blue', "<2,500><blue>"),
        (LOOP, "['red', 'blue']", "<red><blue>"),
        (LOOP, "a, b\nc", "<a, b><c>"),
        (LOOP + "{{x}}", "red, blue", "<red><blue>red, blue"),
        (LOOP, "", ""),
        ("{{x | join('+')}}", '["red", "blue"]', "red+blue"),
        ("{% for each in x.split(';') %}<{{each}}>{% endfor %}", "a,b;c", "<a,b><c>"),
        ("{{x}}", "red,blue", "red,blue"),
        ("{{x.name}}", '{"name": "Ada"}', "Ada"),
        ("{% if x %}on{% else %}off {{x}}{% endif %}", "FALSE", "off FALSE"),
        ("{% if not x and input %}off{% endif %}", "0", "off"),
        ("{{'on' if x else 'off'}}", "no", "off"),
        ("{% if x %}said {{x}}{% endif %}", "no", "said no"),
        ("{% if x == true %}on{% endif %}", "TRUE", "on"),
        ("{% if x == 'false' %}off{% endif %}", "false", "off"),
    ],
)
def test_a_cell_is_what_the_template_uses_it_as(load, prompt, cell, text):
    table = 'input,x\nq,"{}"\n'.format(cell.replace('"', '""'))
    assert sent(load, table, "c.csv", prompt="{{input}}:" + prompt) == [[("user", f"q:{text}")]]


@pytest.mark.parametrize(
    ("template", "prompt"),
    [
        ("handlebars", "{{#each tags}}<{{this}}>{{/each}}{{#if vip}}!{{/if}}"),
        ("mustache", "{{#tags}}<{{.}}>{{/tags}}{{#vip}}!{{/vip}}"),
    ],
)
def test_cells_are_lists_and_booleans_in_other_syntaxes_too(load, template, prompt):
    texts = sent(load, 'tags,vip\n"a,b",false\nc,true', "c.csv", prompt, template=template)
    assert sorted(texts) == [[("user", "<a><b>")], [("user", "<c>!")]]


LANGSMITH = {
    "id": "1",
    "inputs": {"question": "q", "lang": "fr"},
    "outputs": {"answer": "a", "why": "secret"},
}
LANGFUSE = {"id": "1", "status": "ACTIVE", "input": {"question": "q", "lang": "fr"}, "expectedOutput": "a"}
DOTTED = {"input": "inputs.question", "expected": "outputs.answer"}


@pytest.mark.parametrize(
    ("content", "name", "columns"),
    [
        ([LANGSMITH], "c.jsonl", DOTTED),
        ([LANGSMITH], "c.jsonl", {"expected": "outputs.answer"}),
        ([LANGFUSE, LANGFUSE | {"id": "2", "status": "ARCHIVED"}], "c.jsonl", {}),
        ('inputs,outputs\n"{""question"": ""q"", ""lang"": ""fr""}","{""answer"": ""a""}"', "c.csv", DOTTED),
        ("inputs.question,inputs.lang,outputs.answer\nq,fr,a", "c.csv", DOTTED),
        (
            "input_question,input_lang,output_answer\nq,fr,a",
            "c.csv",
            {"input": "input_question", "expected": "output_answer"},
        ),
    ],
)
def test_an_export_loads_unchanged(load, content, name, columns):
    assert sent(load, content, name, "{{lang}}: {{question}}", columns=columns) == [[("user", "fr: q")]]
    assert sent(load, content, name, "In {{lang}}", columns=columns) == [[("system", "In fr"), ("user", "q")]]
    assert load.cases(content, name, columns=columns)[0].expected == ("a",)


def test_an_input_whose_fields_fill_the_prompt_is_not_sent_again(load):
    rows = [{"input": {"city": "Oslo"}, "expectedOutput": "a"}]
    assert sent(load, rows, prompt="Where is {{city}}?") == [[("user", "Where is Oslo?")]]
    assert sent(load, rows, prompt="Where is {{input.city}}?") == [[("user", "Where is Oslo?")]]


def test_the_object_that_holds_the_answer_stays_hidden(load):
    assert "secret" not in str(load.cases([LANGSMITH], columns=DOTTED, **APPLICATION)[0].variables)
    assert "is the expected answer" in load.error([LANGSMITH], prompt="{{outputs.why}}", columns=DOTTED)
    assert "there is no column `inputs.q`" in load.error([LANGSMITH], columns={"input": "inputs.q"})
    assert "expected: outputs.answer" in doubt(load, [{"inputs": {"q": "q"}, "outputs": {"answer": "a"}}])


def test_a_label_that_is_spelt_in_another_way_is_noted_by_its_place(load):
    labels = ["billing"] * 20 + ["Billing", "billing."] + ["A+", "A-"] * 6
    table = "input,label\n" + "".join(f"{'q' * n},{label}\n" for n, label in enumerate(labels, 1))
    (note,) = said(load, table, "c.csv").splitlines()[1:]
    assert note.startswith(
        'The label "billing" is spelt in another way in 2 of its cases (c.csv:22, c.csv:23)'
    )


@pytest.mark.parametrize("name", ["c.jsonl", "c.json"])
def test_a_lone_case_may_have_a_column_named_like_a_list_of_cases(load, name):
    rows = [{"input": "q", "examples": [{"input": "x", "expected": "y"}], "expected": "a"}]
    assert [(case.input, case.expected) for case in load.cases(rows, name)] == [("q", ("a",))]
