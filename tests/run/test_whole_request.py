"""Every part of a prompt or a case reaches the model, or the run is refused."""

import json

import openpyxl
import pytest
import yaml

from promptsearch.errors import InputError
from promptsearch.files import Folder
from promptsearch.prompt.checks import check_whole
from promptsearch.prompt.location import locate
from tests.support import parity

TASK = parity.BASELINE.strip()
POLICY = "Parcels from abroad count like any other kind."
ASK = {"role": "user", "content": "{{input}}"}
WITH_POLICY = f"{TASK}\nPolicy: {{{{policy}}}}\n\n{{{{input}}}}\n"


def use(workspace, prompt, text, cases=None, **settings):
    workspace.write(prompt.partition(":")[0], text)
    workspace.write_cases(cases or parity.cases())
    workspace.configure(
        {f"targets.triage.{key}": value for key, value in ({"prompt": prompt} | settings).items()}
    )
    workspace.commit()


def with_cells(column, cell):
    return [case | {column: cell(n)} for n, case in enumerate(parity.cases())]


def refusal(workspace, model):
    result = workspace.cli("run", code=None)
    assert result.code and not model.calls, result.output
    return " ".join(result.output.split())


def sent(workspace, model):
    workspace.cli("doctor")
    return model.calls_to("task")[-1]


def verify_a_candidate(workspace):
    workspace.cli("run")
    workspace.cli("open-pr", "--branch-only")
    branch = workspace.git("ls-remote", "origin", "refs/heads/opt/*").split("refs/heads/")[1]
    workspace.git("fetch", "-q", "origin")
    workspace.cli("verify", "--base", "main", "--head", f"origin/{branch}")
    return f"origin/{branch}"


@pytest.mark.parametrize(
    ("name", "dump", "system"),
    [
        ("p.json", json.dumps, TASK),
        ("p.yaml", yaml.safe_dump, TASK),
        ("p.json", json.dumps, [{"type": "text", "text": TASK}]),
    ],
)
def test_a_system_beside_the_messages_is_sent_and_edited(workspace, model, name, dump, system):
    use(workspace, name, dump({"system": system, "messages": [ASK]}))
    written = yaml.safe_load(workspace.git("show", f"{verify_a_candidate(workspace)}:{name}"))
    assert model.calls_to("task")[0].messages[0] == {"role": "system", "content": TASK}
    assert parity.RULE in str(written["system"])
    assert written["messages"][-1] == ASK


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("instructions", POLICY),
        ("system_prompt", "Terse."),
        ("hausregeln", [POLICY]),
        ("system", [{"type": "text", "text": POLICY}] * 2),
    ],
)
def test_other_text_beside_the_messages_is_refused(workspace, model, key, value):
    use(workspace, "p.yaml", yaml.safe_dump({"messages": [ASK], key: value}, sort_keys=False))
    assert f"p.yaml:4: the text of `{key}` would not be sent" in refusal(workspace, model)


def test_a_system_message_in_front_matter_is_refused(workspace, model):
    use(workspace, "p.md", f"---\nsystem: {POLICY}\n---\n{TASK}\n")
    assert "p.md:2: the text of `system`" in refusal(workspace, model)


def test_text_about_the_prompt_is_left_alone(workspace, model):
    about = dict.fromkeys(("description", "purpose", "_comment"), POLICY) | {
        "model": "openai/task",
        "stop": ["That is all for now"],
        "testData": [{"input": POLICY}],
        "variables": {"input": POLICY},
    }
    use(workspace, "p.yaml", yaml.safe_dump(about | {"messages": [ASK]}))
    assert POLICY not in sent(workspace, model).text


def test_a_merged_cell_fills_every_row_that_it_spans(workspace, model):
    book = openpyxl.Workbook()
    book.active.append(["Parcels"])
    book.active.merge_cells("A1:E2")
    for row, cells in enumerate([[*parity.cases()[0], "policy"], *(c.values() for c in parity.cases())], 3):
        for column, cell in enumerate(cells, 1):
            book.active.cell(row, column, cell)
    book.active["E4"], book.active["E30"] = POLICY, POLICY.upper()
    book.active.merge_cells("E4:E29")
    book.active.merge_cells("E30:E90")
    book.save(workspace.root / "cases.xlsx")
    use(workspace, "p.txt", WITH_POLICY, evalset="cases.xlsx")
    workspace.cli("run")
    texts = [call.text for call in model.calls_to("task") if "Policy:" in call.text]
    assert texts and all(POLICY in text or POLICY.upper() in text for text in texts)


EACH = "{{#each policy}}- {{text}}\n{{/each}}{{input}}"


@pytest.mark.parametrize(
    ("syntax", "text", "cell", "said"),
    [
        (
            "jinja",
            WITH_POLICY,
            lambda n: "" if n else POLICY,
            "p.txt:2: `{{policy}}` is filled only in the first",
        ),
        ("jinja", WITH_POLICY, lambda n: None, "`{{policy}}` is empty in every case"),
        (
            "jinja",
            "{% for p in policy %}{{p}}{% endfor %}",
            lambda n: "" if n else POLICY,
            "only in the first",
        ),
        ("format", "{policy} {input}", lambda n: " ", "`{policy}` is empty"),
        ("dollar", "${policy} ${input}", lambda n: "", "`${policy}` is empty"),
        ("handlebars", EACH, lambda n: [{"rule": POLICY}], "`{{text}}` is empty"),
        ("handlebars", "{{policy.text}} {{input}}", lambda n: {"rule": POLICY}, "`{{policy.text}}` is empty"),
        ("mustache", "{{#policy}}{{text}}{{/policy}}{{input}}", lambda n: [{"rule": POLICY}], "`{{text}}`"),
    ],
)
def test_a_tag_that_the_cases_leave_empty_is_refused(workspace, model, syntax, text, cell, said):
    use(workspace, "p.txt", text, with_cells("policy", cell), template=syntax)
    assert said in refusal(workspace, model)


@pytest.mark.parametrize(
    ("text", "cell", "settings"),
    [
        (WITH_POLICY, lambda n: POLICY if n == 50 else "", {}),
        (WITH_POLICY, lambda n: "", {"intended": "blanks"}),
        ("{% if policy %}{{policy}}{% endif %}{{input}}", lambda n: "", {}),
        ("{{ policy | default('') }}{{input}}", lambda n: "", {}),
        (EACH, lambda n: [], {"template": "handlebars"}),
        (EACH, lambda n: [{"text": POLICY}, {}], {"template": "handlebars"}),
    ],
)
def test_an_optional_value_may_be_empty(workspace, model, text, cell, settings):
    use(workspace, "p.txt", text, with_cells("policy", cell), **settings)
    sent(workspace, model)


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("p.prompt", {"input": {"default": {"policy": POLICY}}}),
        ("p.prompty", {"inputs": {"policy": {"type": "string", "default": POLICY}}}),
    ],
)
def test_a_default_takes_the_place_of_an_empty_cell(workspace, model, name, header):
    cases = with_cells("policy", lambda n: "" if n % 3 else "Be quick.")
    use(workspace, name, f"---\n{yaml.safe_dump(header)}---\n{WITH_POLICY}", cases)
    workspace.cli("run")
    policies = {call.text.split("Policy: ")[1].split("\n")[0] for call in model.calls_to("task")}
    assert policies == {POLICY, "Be quick."}


@pytest.mark.parametrize(
    ("cell", "said"),
    [
        (lambda n: "file://docs/policy.md" if n == 7 else POLICY, "cases.jsonl:8: `policy` names a file"),
        (lambda n: "file://missing.md", "`policy` names a file"),
        (lambda n: "docs/policy.md", "`policy` holds paths of files"),
        (lambda n: ["docs/policy.md"], "`policy` holds paths of files"),
    ],
)
def test_a_file_s_name_in_place_of_its_text_is_refused(workspace, model, cell, said):
    workspace.write("docs/policy.md", POLICY)
    use(workspace, "p.txt", WITH_POLICY, with_cells("policy", cell))
    assert said in refusal(workspace, model)


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("source", "docs/policy.md"),
        ("changed_files", "docs/policy.md"),
        ("policy", "report.pdf"),
        ("policy", "file:///home/sam/notes.txt"),
    ],
)
def test_a_path_that_is_meant_as_one_is_sent(workspace, model, column, cell):
    workspace.write("docs/policy.md", POLICY)
    use(workspace, "p.txt", WITH_POLICY.replace("policy", column), with_cells(column, lambda n: cell))
    assert cell in sent(workspace, model).text


def test_a_path_beside_its_text_is_sent(workspace, model):
    workspace.write("docs/policy.md", POLICY)
    cases = [case | {"doc": "docs/policy.md", "context": POLICY} for case in parity.cases()]
    use(workspace, "p.txt", "From {{doc}}: {{context}}\n{{input}}\n", cases)
    assert "From docs/policy.md" in sent(workspace, model).text


@pytest.mark.parametrize(("prompt", "code"), [("Reply with odd or even.", 0), ("Does the reply fit?", 2)])
def test_an_order_to_reply_does_not_ask_for_a_column_of_replies(workspace, model, prompt, code):
    replies = ({"agent_reply": f"We will look into number {n} for you today."} for n in range(64))
    use(
        workspace,
        "p.txt",
        prompt,
        [case | reply for case, reply in zip(parity.cases(), replies, strict=True)],
    )
    assert ("`agent_reply` looks like" in workspace.cli("run", "--dry-run", code=code).stderr) == bool(code)


@pytest.mark.parametrize(
    ("column", "prompt", "code"),
    [
        ("target_language", "Say odd or even in the target language.", 2),
        ("target_language", "Say odd or even.", 0),
        ("language", "Say odd or even, whatever the language.", 0),
        ("parcel_type", "Give the parcel type: odd or even.", 0),
    ],
)
def test_a_setting_that_the_prompt_names_must_be_sent(workspace, model, column, prompt, code):
    use(
        workspace,
        "p.txt",
        prompt,
        [case | {column: ("French", "German")[n % 3 == 0]} for n, case in enumerate(parity.cases())],
    )
    said = workspace.cli("run", "--dry-run", code=code).stderr
    assert (f"`{column}` differs between cases" in said) == bool(code)


def chats(*turns):
    def chat(case):
        return [{"role": role, "content": text or case["input"]} for role, text in turns]

    return [case | {"input": chat(case)} for case in parity.cases()]


@pytest.mark.parametrize(
    "turns",
    [
        [("system", TASK), ("system", POLICY), ("user", None)],
        [("system", POLICY), ("developer", TASK), ("user", None)],
        [("system", TASK), ("user", None), ("system", POLICY)],
    ],
)
def test_a_further_logged_system_message_is_refused_until_the_prompt_has_it(workspace, model, turns):
    use(workspace, "p.txt", TASK, chats(*turns))
    assert "cases.jsonl:1: the chat has a further system message" in refusal(workspace, model)
    use(workspace, "p.txt", f"{TASK}\n{POLICY}", chats(*turns))
    assert POLICY in sent(workspace, model).text


def test_a_logged_date_is_no_further_instruction(workspace, model):
    use(
        workspace,
        "p.txt",
        TASK,
        chats(("system", "Old text"), ("system", "Today: 2026-03-06"), ("user", None)),
    )
    sent(workspace, model)


@pytest.mark.parametrize(
    ("prefill", "reply", "expected", "settings"),
    [
        ("{", '"is": "%s"}', '{"is": "%s"}', {"evals": [{"type": "json-match"}]}),
        ("{", '{"is": "%s"}', '{"is": "%s"}', {"evals": [{"type": "json-match"}]}),
        ('{"is": "', '%s"}', '{"is": "%s"}', {"evals": [{"type": "json-match"}]}),
        ("<is>", "%s</is>", "%s", {"evals": [{"type": "equals", "extract": {"tag": "is"}}]}),
        ("Is:", " %s", "%s", {"evals": [{"type": "equals", "extract": {"pattern": r"Is: (\w+)"}}]}),
        ("It is", " %s", "It is %s", {}),
        ("It is", " %s", "%s", {}),
    ],
)
def test_a_reply_is_graded_with_the_prefill_that_it_continues(
    workspace, model, prefill, reply, expected, settings
):
    model.answer = lambda call: (
        parity.answer(call) if call.model == "proposer" else reply % parity.answer(call)
    )
    messages = [{"role": "system", "content": TASK}, ASK, {"role": "assistant", "content": prefill}]
    cases = [case | {"expected": expected % case["expected"]} for case in parity.cases()]
    use(workspace, "p.json", json.dumps(messages), cases, **settings)
    workspace.cli("run")
    assert {entry["score"] for entry in workspace.ledger() if entry["kind"] == "score"} == {0.5, 1}


def use_code(workspace, name, use_of_it):
    keyword = "const " if name.endswith("ts") else ""
    use(
        workspace, f"{name}:PROMPT", f'{keyword}PROMPT = "{TASK}"\n{keyword}RULES = "{POLICY}"\n{use_of_it}\n'
    )


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("app.py", 'ask(PROMPT + "\\n" + RULES)'),
        ("app.py", 'ask(f"{PROMPT.strip()} {RULES} {ticket}")'),
        ("app.py", 'FULL = "\\n".join([PROMPT, RULES])'),
        ("app.py", f'ask(PROMPT + "{POLICY}")'),
        ("app.py", "system = PROMPT; system += RULES; ask(system)"),
        ("app.py", 'system = PROMPT.strip(); system += "\\n"; system = system + RULES; ask(system)'),
        ("app.py", "system = PROMPT; ask(system + RULES)"),
        ("app.py", "system = RULES; system += PROMPT; ask(system)"),
        ("app.py", 'parts = [PROMPT]; parts.append(RULES); ask(" ".join(parts))'),
        ("app.py", 'parts = [PROMPT, RULES]; ask(" ".join(parts))'),
        ("app.py", "def start(): global PROMPT; PROMPT += RULES\nask(PROMPT)"),
        ("app.ts", "let system = PROMPT; system += RULES; ask(system)"),
        ("app.ts", "const system = PROMPT; ask(system + RULES)"),
        ("app.ts", "ask(PROMPT.trim() + RULES)"),
        ("app.ts", "ask(`${PROMPT} ${RULES}`)"),
        ("app.ts", 'ask([PROMPT, RULES].join(" "))'),
    ],
)
def test_a_string_that_is_only_sent_with_more_text_is_refused(workspace, model, name, code):
    use_code(workspace, name, code)
    assert f"{name}:3: the code joins `PROMPT` to more text" in refusal(workspace, model)


@pytest.mark.parametrize("name", ["app.py", "app.ts"])
@pytest.mark.parametrize(
    "code",
    [
        'ask(PROMPT + "\\nHere is the next parcel:\\n" + ticket)',
        "ask(PROMPT); strict(PROMPT + RULES)",
        'ticket = "My parcel has not arrived"; ask(PROMPT + ticket)',
    ],
)
def test_a_string_may_be_joined_to_the_case_or_be_sent_alone_too(workspace, model, name, code):
    use_code(workspace, name, code)
    sent(workspace, model)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("app.py", "system = PROMPT; system += ticket; ask(system)"),
        ("app.py", "system = PROMPT; ask(system); system += RULES; ask(system)"),
        ("app.py", "tried = [PROMPT]; tried.append(RULES); ask(tried[0])"),
        ("app.py", "system = RULES; ask(system); system = PROMPT; ask(system)"),
        ("app.ts", "let system = PROMPT; system += ticket; ask(system)"),
    ],
)
def test_so_may_a_variable_that_it_goes_into(workspace, model, name, code):
    use_code(workspace, name, code)
    assert sent(workspace, model).messages[0]["content"] == TASK


SYSTEM = '{"role": "system", "content": PROMPT}'


def user(content):
    return f'{{"role": "user", "content": {content}}}'


@pytest.mark.parametrize(
    ("name", "code", "is_refused"),
    [
        *(
            (name, code, is_refused)
            for name in ("app.py", "app.ts")
            for code, is_refused in [
                (f'ask([{SYSTEM}, {{"role": "system", "content": RULES}}, {user("t")}])', True),
                (f"ask([{SYSTEM}, {user('RULES + t')}])", True),
                ("ask([SystemMessage(PROMPT), HumanMessage(RULES + t)])", True),
                ('ask({"system": PROMPT, "prompt": RULES + t})', True),
                (f"ask([{SYSTEM}, {user('t')}])", False),
                (f"ask([{SYSTEM}, {user(repr('My parcel has not arrived'))}])", False),
                (f"ask([{SYSTEM}, {user(repr('Please sort the following parcel. ') + ' + t')}])", False),
                (f"ask([{SYSTEM}, {user('RULES + t')}]); ask([{SYSTEM}, {user('t')}])", False),
                ("compare([PROMPT, RULES])", False),
            ]
        ),
        ("app.py", f"ask(system=PROMPT, messages=[{user('RULES + t')}]).text", True),
        ("app.py", 's = PROMPT.strip(); u = f"{RULES} {t}"; ask([("system", s), ("human", u)])', True),
        ("app.py", f'SHOTS = [("user", RULES), ("assistant", "odd")]; ask([{SYSTEM}, *SHOTS, t])', True),
        ("app.py", "Agent(instructions=PROMPT, description=RULES)", False),
    ],
)
def test_a_string_that_only_goes_with_another_fixed_message_is_refused(workspace, name, code, is_refused):
    keyword = "const " if name.endswith("ts") else ""
    workspace.write(name, f'{keyword}PROMPT = "{TASK}"\n{keyword}RULES = "{POLICY}"\n{code}\n')
    said = sibling_refusal(workspace, f"{name}:PROMPT")
    assert said.startswith(f"{name}:3: `PROMPT` goes with another") if is_refused else not said


def sibling_refusal(workspace, place):
    tree = Folder(workspace.root)
    try:
        check_whole(tree, locate(tree, place, "jinja"), TASK)
    except InputError as error:
        return str(error)
    return ""


SHOTS = [{"role": "system", "content": TASK}, {"role": "user", "content": POLICY}]


@pytest.mark.parametrize("name", ["p.yaml", "p.json", "p.py", "p.ts"])
@pytest.mark.parametrize(
    ("key", "data", "is_refused"),
    [
        ("system", {"system": TASK, "user": POLICY + " {input}"}, True),
        ("sortSystem", {"sortSystem": TASK, "sortUserPrompt": POLICY + " {input}"}, True),
        ("goal", {"role": "Sorter", "goal": TASK, "backstory": POLICY}, True),
        ("0.content", [*SHOTS, {"role": "assistant", "content": "Understood."}], True),
        ("0.content", SHOTS, False),
        ("system", {"system": TASK, "user": "Here is the next parcel: {input}", "note": POLICY}, False),
        ("user", {"system": "You are a helpful assistant.", "user": TASK}, False),
        ("system", {"system": TASK, "system_v2": POLICY, "judge_user": POLICY + " {input}"}, False),
        ("sort_prompt", {"sort_prompt": TASK, "reply_prompt": POLICY}, False),
        ("a.system", {"a": {"system": TASK}, "b": {"user": POLICY + " {input}"}}, False),
        ("0", [TASK, POLICY], False),
    ],
)
def test_so_is_one_that_stands_beside_it(workspace, name, key, data, is_refused):
    form = {"p.py": "T = %s", "p.ts": "const T = %s"}.get(name, '{"T": %s}')
    workspace.write(name, form % json.dumps(data))
    assert ("goes with another message" in sibling_refusal(workspace, f"{name}:T.{key}")) == is_refused


def test_a_tag_under_another_key_is_no_fault(workspace):
    workspace.write("p.yaml", f"system: {TASK}\nkey: !env KEY\n")
    assert not sibling_refusal(workspace, "p.yaml:system")


def test_another_message_may_stand_in_the_logged_inputs(workspace, model):
    text = f"triage:\n  system: {TASK}\n  user: {POLICY} {{parcel}}\n"
    use(workspace, "p.yaml:triage.system", text)
    assert "p.yaml:2: `triage.system` goes with another message" in refusal(workspace, model)
    logged = [case | {"input": f"{POLICY} {case['input']}"} for case in parity.cases()]
    use(workspace, "p.yaml:triage.system", text, logged)
    assert POLICY in sent(workspace, model).text


@pytest.mark.parametrize(
    ("line", "answer", "code"),
    [
        ("Customer: Dana Berg{n}, account 40{n}.", "{}", 0),
        ('{{"customer_id": "C-{n}", "order": {n}1}}', "{}", 0),
        ("Account: 40{n}.", "{} for 40{n}", 2),
        ("Account balance: 40{n}.", "{}", 2),
    ],
)
def test_a_logged_account_number_is_a_fact_only_if_the_answer_has_it(workspace, model, line, answer, code):
    cases = [
        {
            "messages": [
                {"role": "system", "content": f"{TASK} {line.format(n=n)}"},
                {"role": "user", "content": case["input"]},
                {"role": "assistant", "content": answer.format(case["expected"], n=n)},
            ],
            "split": case["split"],
        }
        for n, case in enumerate(parity.cases(), 500)
    ]
    use(workspace, "p.txt", TASK, cases)
    assert ("hold facts of each case" in workspace.cli("run", "--dry-run", code=code).stderr) == bool(code)


@pytest.mark.parametrize(("settings", "is_fresh"), [({}, True), ({"pipeline": ["agents.yaml"]}, False)])
def test_settings_beside_a_string_count_only_under_pipeline(workspace, model, settings, is_fresh):
    agents = f"triage:\n  temperature: 1\n  a: 1\n  b: 2\n  system: {TASK}\n"
    use(workspace, "agents.yaml:triage.system", agents, **settings)
    head = verify_a_candidate(workspace)
    assert {call.body["temperature"] for call in model.calls_to("task")} == {0}
    workspace.write("agents.yaml", agents.replace("temperature: 1", "temperature: 2"))
    workspace.commit()
    assert (workspace.cli("verify", "--base", "main", "--head", head, code=None).code == 0) == is_fresh


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("metadata", lambda is_set: {"must_not_regress": is_set}),
        ("metadata", lambda is_set: json.dumps({"mustNotRegress": is_set})),
        ("metadata.must_not_regress", str),
        ("tags", lambda is_set: ["parcels", "must-not-regress"][: 1 + is_set]),
        ("must_pass", lambda is_set: "yes" if is_set else "the login test"),
    ],
)
def test_a_mark_inside_another_column_is_refused_if_it_is_set(workspace, model, column, cell):
    use(workspace, "p.txt", TASK, with_cells(column, lambda n: cell(n == 4)))
    assert f"cases.jsonl:5: the mark in `{column}` would guard nothing" in refusal(workspace, model)
    use(workspace, "p.txt", TASK, with_cells(column, lambda n: cell(False)))
    sent(workspace, model)
