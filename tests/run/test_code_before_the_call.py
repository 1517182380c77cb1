"""What the project does to the prompt or the case before its call is measured too, or the run is refused."""

import json

import pytest

from tests.run.test_code_around_the_call import TASK
from tests.run.test_code_out_of_sight import READ, use_file
from tests.support import parity

SORT = """def sort(parcel):
    %s
    return client.chat.completions.create(messages=[{"role": "system", "content": %s}, parcel])
"""
SCRIPT = """const PROMPT = readFileSync("p.txt", "utf8")
export async function sort(parcel) {
  %s
  return await generateText({ system: %s, prompt: parcel })
}
"""
BY_RULE = 'def by_rule(text):\n    if "10" in text: return "even"\n'
RULES = {"rules.py": f'KNOWN = ["10"]\n{BY_RULE}'}
TABLE = 'const RULES = [{re: /l 10/, kind: "Parcel"}]\n'
FIND = "const rule = RULES.find(each => each.re.test(parcel)); if (rule) return rule.kind"
NEXT = "kind = next((kind for key, kind in MAP.items() if key in parcel), None)\n    if kind: return kind"
VIEW = 'from app import sort\ndef view(text):\n    if "10" in text: return "even"\n    return sort(text)'


def refusal(workspace, files):
    use_file(workspace, files)
    result = workspace.cli("run", "--dry-run", code=None)
    return " ".join(result.output.split()) if result.code else ""


def python(before="pass", sent="PROMPT", top=""):
    return {"app.py": f"{READ}{SORT % (before, sent)}{top}"}


@pytest.mark.parametrize(
    ("files", "is_refused"),
    [
        (python('if "10" in parcel.lower(): return "even"'), True),
        (python('if re.search(r"l 1[01]\\d", parcel): return {"kind": "even"}'), True),
        (python('if any(each in parcel for each in KNOWN): return "odd"', top='KNOWN = ["10", "x"]'), True),
        (python("for key, kind in MAP.items():\n     if key in parcel: return kind", top='MAP = {"10": "odd"}'), True),
        ({"app.ts": SCRIPT % ('if (/l 10/.test(parcel)) return "even"', "PROMPT")}, True),
        (python(top='def route(parcel):\n    if "10" in parcel: return "even"\n    return sort(parcel)'), True),
        (python(top=f"{BY_RULE}def route(parcel):\n    return by_rule(parcel) or sort(parcel)"), True),
        (python("kind = by_rule(parcel)\n    if kind: return kind", top=BY_RULE), True),
        (python() | {"web.py": VIEW}, True),
        (python(top='def route(text):\n    return "even" if "10" in text else sort(text)'), True),
        (python("if any(each in parcel for each in KNOWN): return 'odd'", top="from rules import KNOWN") | RULES, True),
        (python("hit = rules.by_rule(parcel)\n    if hit: return hit", top="import rules") | RULES, True),
        (python('found = re.search("l 10", parcel)\n    if found: return "even"'), True),
        (python('if KNOWN & set(parcel.split()): return "even"', top='KNOWN = {"100", "101", "102"}'), True),
        (python('own = set(parcel.split())\n    if own & FEW: return "even"', top='FEW = {"100", "101", "102"}'), True),
        (python(NEXT, top='MAP = {"l 10": "odd"}'), True),
        ({"app.ts": TABLE + SCRIPT % (FIND, "PROMPT")}, True),
        ({"app.ts": TABLE.replace("l 10", "lost") + SCRIPT % (FIND, "PROMPT")}, False),
        (python('if not KEY:\n        if "10" in parcel: return "even"'), False),
        (python("if not KEY: return by_rule(parcel)", top=BY_RULE), False),
        (python(top=f"{BY_RULE}def route(parcel):\n    return sort(parcel) or by_rule(parcel)"), False),
        (python("note(by_rule(parcel))", top=BY_RULE), False),
        (python('if not parcel.strip(): return "even"'), False),
        (python('if "lost" in parcel: return "even"'), False),
        (python('if "Parcel" not in parcel: return "no parcel"'), False),
        (python("if parcel in CACHE: return CACHE[parcel]", top="CACHE = {}"), False),
        (python('if "10" in parcel: log.info("early")'), False),
        (python(top='def tidy(parcel):\n    if "10" in parcel: return "early"'), False),
    ],
)  # fmt: skip
def test_cases_that_the_code_answers_by_a_keyword_are_not_measured(workspace, model, files, is_refused):
    said = refusal(workspace, files)
    assert bool(said) == ("the code decides some cases without this prompt" in said) == is_refused


@pytest.mark.parametrize(
    ("before", "after", "is_refused"),
    [
        ('if country != "DE": return "abroad"', "pass", True),
        ('system = PROMPT_DE if country == "DE" else PROMPT', "pass", True),
        ('if len(text) > 30: return "too long"', "pass", True),
        ("pass", 'if "late" in text: return "odd"', True),
        ("pass", 'if "late" in text: reply = "odd"\n    return reply', True),
        ("if country in BY_LAND: return BY_LAND[country]", 'pass\nBY_LAND = {"GB": "odd"}', True),
        ("pass", 'if reply in KINDS: return reply\n    if "late" in text: return "odd"', False),
        (
            "pass",
            'try: return check(reply)\n    except Exception:\n        if "late" in text: return "odd"',
            False,
        ),
        ('if country == "FR": return "abroad"', "pass", False),
        ('if len(texts) > 30: return "too many"', "pass", False),
        ("pass", 'if "late" in text: return {"kind": reply, "copy": "depot"}', False),
        ("pass", 'if "late" in reply: return "odd"', False),
    ],
)
def test_nor_those_that_it_decides_by_a_column_a_length_or_afterwards(
    workspace, model, before, after, is_refused
):
    workspace.write_cases(
        case
        | {"country": "DE" if n % 3 else "GB", "input": case["input"] + ", late in the day" * (n % 3 == 0)}
        for n, case in enumerate(parity.cases())
    )
    code = f"def sort(text, country):\n    {before}\n    reply = ask(PROMPT, text)\n    {after}\n"
    said = refusal(workspace, {"app.py": READ + code})
    assert bool(said) == ("the code decides some cases without this prompt" in said) == is_refused


WITHOUT_COMMENTS = '"\\n".join(each for each in PROMPT.splitlines() if not each.startswith("#"))'
WITHOUT_MARKUP = 're.sub("<!--.*?-->", "", PROMPT, flags=re.S)'


@pytest.mark.parametrize(
    ("note", "files"),
    [
        ("# Owner: the depot", python(sent=WITHOUT_COMMENTS)),
        ("<!-- Owner:\nthe depot -->", python(sent=WITHOUT_MARKUP)),
        ("Owner: the depot\n=====", python(sent='PROMPT.split("=====")[-1]')),
        ("// Owner: the depot", {"app.ts": SCRIPT % ("", 'PROMPT.replace(/^\\/\\/.*$/gm, "")')}),
    ],
)
def test_nor_is_text_that_the_code_takes_out_of_the_prompt(workspace, model, note, files):
    said = refusal(workspace, files | {"p.txt": f"{note}\n{TASK}"})
    assert ":4: the code takes comments or other text out of the prompt" in said
    assert not refusal(workspace, files)


def test_a_heading_is_no_comment_to_code_that_only_counts_lines(workspace, model):
    assert not refusal(workspace, python("count = PROMPT.splitlines()") | {"p.txt": f"# Task\n{TASK}"})


@pytest.mark.parametrize(
    ("policy", "value", "is_refused"),
    [
        (lambda n: "Use your judgement.", "POLICY", True),
        (lambda n: "Count the digits.", "POLICY", False),
        (lambda n: "Use your judgement.", "load_policy(parcel)", False),
        (lambda n: f"Use rule {n % 3}.", "POLICY", False),
    ],
)
def test_nor_a_column_where_the_code_has_another_fixed_text(workspace, model, policy, value, is_refused):
    workspace.write_cases(case | {"policy": policy(n)} for n, case in enumerate(parity.cases()))
    code = python(sent=f"Template(PROMPT).render(policy={value})", top='POLICY = "Count the digits."')
    said = refusal(workspace, code | {"p.txt": TASK + " {{policy}}"})
    assert bool(said) == ("app.py:4: the code fills `policy` with another text" in said) == is_refused


@pytest.mark.parametrize(
    ("line", "is_refused"),
    [
        ("<!-- GENERATED from src/p.txt by make. DO NOT EDIT. -->", True),
        ("# This file is auto-generated by build.py", True),
        ("Parcels' labels are generated. Do not edit them.", False),
        ("# Sorting auto-generated parcels", False),
    ],
)
def test_a_generated_file_is_no_target(workspace, model, line, is_refused):
    said = refusal(workspace, {"p.txt": f"{line}\n{TASK}"})
    assert bool(said) == ("p.txt:1: this file is generated" in said) == is_refused


@pytest.mark.parametrize(
    ("line", "is_refused"),
    [
        ('TOOLS = [{"name": "sort", "description": PROMPT, "parameters": {}}]', True),
        ('tool = Tool(name="sort", description=PROMPT, func=sort)', True),
        ("class Kind(BaseModel):\n    kind: str = Field(description=PROMPT)", True),
        ('task = Task(description=PROMPT, expected_output="a")', False),
    ],
)
def test_the_description_of_a_tool_or_field_is_no_system_message(workspace, model, line, is_refused):
    said = refusal(workspace, {"app.py": READ + line})
    assert bool(said) == ("the prompt describes a tool or a field" in said) == is_refused


@pytest.mark.parametrize(("copies", "is_refused"), [(1, True), (5, False)])
def test_a_file_whose_copy_in_a_config_is_live_is_no_target(workspace, model, copies, is_refused):
    said = refusal(workspace, {"flow.json": json.dumps([{"system": TASK}] * copies)})
    assert bool(said) == ("flow.json:1: this has its own copy of the prompt" in said) == is_refused


@pytest.mark.parametrize(
    ("top", "is_refused"),
    [
        ('DESKS = {"odd": 1, "even": 2}', True),
        ('DESKS = {"odd": 1, "even": 2, "round": 3}', False),
        ("", False),
    ],
)
def test_a_label_that_neither_the_prompt_nor_the_code_knows_is_not_taught(workspace, model, top, is_refused):
    workspace.write_cases(
        case | ({"expected": "round"} if n % 5 == 0 else {}) for n, case in enumerate(parity.cases())
    )
    said = refusal(workspace, python(top=top))
    assert bool(said) == ('not offer the label "round", and the code at app.py:5' in said) == is_refused


def test_a_page_that_shows_the_prompt_adds_nothing_to_it(workspace, model):
    page = (
        'def page():\n    return "<h1>This is the prompt that is in use today.</h1><pre>" + PROMPT + "</pre>"'
    )
    assert not refusal(workspace, {"admin.py": READ + page})


def test_a_file_of_the_user_s_is_not_replaced_by_a_manifest(workspace, model):
    assert "p-manifest.json: a candidate keeps" in refusal(
        workspace, {"p-manifest.json": '{"owner": "depot"}'}
    )


def test_nor_is_an_answer_of_several_labels_a_new_one(workspace, model):
    workspace.write_cases(
        case | ({"expected": "even, odd"} if n % 5 == 0 else {}) for n, case in enumerate(parity.cases())
    )
    workspace.configure({"targets.triage.evals": "label-set"})
    assert not refusal(workspace, python(top='KINDS = {"odd", "even"}'))


@pytest.mark.parametrize(("test", "is_refused"), [('country == "DE"', True), ("country", False)])
def test_a_template_shows_the_text_of_every_case(workspace, model, test, is_refused):
    workspace.write_cases(
        case | {"country": "DE" if n % 3 else "GB"} for n, case in enumerate(parity.cases())
    )
    said = refusal(workspace, {"p.txt": f"{TASK} {{% if {test} %}}{{{{input}}}}{{% endif %}}"})
    assert bool(said) == ("p.txt does not show the text of 11 of 32 cases" in said) == is_refused


def test_the_end_of_a_text_is_enough_to_show(workspace, model):
    assert not refusal(workspace, {"p.txt": TASK + " {{input[-15:]}}"})


@pytest.mark.parametrize(("top", "is_refused"), [('PAGES = {"ESCALATE": page}', True), ("", False)])
def test_a_draft_keeps_a_reply_that_the_code_looks_for(workspace, model, top, is_refused):
    workspace.write("draft.txt", parity.BETTER)
    use_file(workspace, python(top=top) | {"p.txt": f"{TASK} If it ticks, reply ESCALATE instead."})
    said = workspace.cli("run", "--candidate", "draft.txt", code=2 if is_refused else 0).output
    assert ("it no longer offers `ESCALATE`" in said) == is_refused
