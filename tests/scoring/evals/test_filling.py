import pytest

from tests.support.grading import grades, use_outputs

COLUMNS = {
    "user": {"name": "Ada"},
    "rivals": "Acme,Globex",
    "tags": ["x1", "x2"],
    "flag": True,
    "paid": "false",
    "code": "a.c",
}

# By the prompt's syntax: a check's type and value, an output that passes, and one that fails.
CHECKS = {
    "jinja": [
        ("not-icontains", "{{user.name}}", "Hello", "Hello ada"),
        ("contains", "Dear {{ user['name'] | upper }}", "Dear ADA", "Dear Ada"),
        ("contains", "{% if flag %}yes{% else %}no{% endif %}", "yes", "no"),
        ("equals", "{% for each in rivals %}<{{each}}>{% endfor %}", "<Acme><Globex>", "<A><c>"),
        ("contains", "{% if paid %}yes{% else %}no{% endif %}", "no", "yes"),
        ("not-icontains-any", "{{rivals}}", "Try us", "Try globex"),
        ("contains-all", '"2,500",ships today', "2,500, and ships today", "2 of 500, ships today"),
        ("contains-all", ["{{tags}}", "y"], "x2 x1 y", "x1 y"),
        ("equals", '{"ok": {{flag}}}', '{"ok":true}', '{"ok":false}'),
        ("not-contains", "{{", "Hi", "Hi {{name}}"),
        ("not-contains", "{% raw %}{{code}}{% endraw %}", "a.c", "{{code}}"),
    ],
    "dollar": [
        ("not-icontains", "Hi ${user.name}", "Hello", "hi ada"),
        ("regex", r"^\p{L}${code}$", "éa.c", "éabc"),
    ],
    "handlebars": [
        ("contains", "{{#if flag}}Dear {{user.name}}{{/if}}", "Dear Ada", "Dear"),
        ("not-contains", "{% raw %}{{code}}{% endraw %}", "a.c", "{{code}}"),
    ],
    "mustache": [("contains", "{{#tags}}<{{.}}>{{/tags}}", "<x1><x2>", "<x1>")],
    "format": [
        ("not-contains", "is {code}", "is b", "is a.c"),
        ("not-icontains", "{{user.name}}", "Hello", "Hello ada"),
        ("regex", r"^\p{L}\d{2}{code}$", "é12a.c", "é12abc"),
        ("equals", '{"a": {"b": 1}}', '{"a":{"b":1}}', "{}"),
    ],
}


@pytest.mark.parametrize("syntax", CHECKS)
def test_a_check_is_filled_in_from_its_case(workspace, model, syntax):
    rows = [
        {**COLUMNS, "checks": [{"type": kind, "value": value}], "says": output}
        for kind, value, *outputs in CHECKS[syntax]
        for output in outputs
    ]
    use_outputs(workspace, model, "equals", rows, {"targets.triage.template": syntax})
    assert [score for score, _ in grades(workspace, len(rows))] == [1, 0] * len(CHECKS[syntax])


@pytest.mark.parametrize("syntax", ["jinja", "mustache"])
@pytest.mark.parametrize(
    ("value", "problem"),
    [
        ("{{usr.name}}", "uses `usr`, and the case has no such column"),
        ("{{user.nmae}}", "cannot be filled in"),
        ("{{ user name }}", "cannot be filled in"),
        ("{code}", "would leave `{code}` unfilled"),
        ("{{tags}}", "use `not-icontains-any`"),
    ],
)
def test_a_placeholder_that_is_not_filled_is_refused_before_any_call(
    workspace, model, syntax, value, problem
):
    evals = [{"type": "not-icontains", "value": value}]
    use_outputs(workspace, model, evals, [COLUMNS], {"targets.triage.template": syntax})
    said = workspace.cli("eval", code=2).output
    assert "cases.jsonl:1: " in said and problem in said
    assert not model.calls
