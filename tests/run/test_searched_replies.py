"""A baseline whose failures the project's code may rescue, by a search or a lookup, is not improved on trust."""

import pytest

from tests.run.test_code_around_the_call import (
    PYTHON,
    SCRIPT,
    answer_with,
    prove_a_rule,
    stop,
    use,
    use_fenced_json,
)
from tests.support import parity

ALIASES = {"odd": "uneven", "even": "paired"}
SEARCH = 'return next(kind for kind in ("odd", "even") if kind in text.lower())'
SEARCHING = "the code searches the reply or looks it up"


def python(body):
    return PYTHON % ("", body)


def script(result):
    return SCRIPT % ("generateText", "", result)


@pytest.mark.parametrize(
    ("code", "form"),
    [
        (python(SEARCH), "Kind: {}".format),
        (python('return {"uneven": "odd", "paired": "even"}.get(text, text)'), ALIASES.get),
        (script("KINDS.find((kind) => text.includes(kind))"), "Kind: {}".format),
        (script("/odd|even/.exec(text)[0]"), "Kind: {}".format),
        (script('({ uneven: "odd", paired: "even" })[text] ?? text'), ALIASES.get),
    ],
    ids=["in", "get", "includes", "pattern", "index"],
)
def test_an_answer_that_the_code_may_find_stops_the_run(workspace, model, code, form):
    answer_with(model, form)
    use(workspace, code)
    assert SEARCHING in stop(workspace)
    assert not model.calls_to("proposer")


def test_json_that_a_pattern_may_rescue_stops_the_run_until_the_eval_extracts_it(workspace, model):
    use_fenced_json(workspace, model, python("return json.loads(OBJECT.search(text)[0])"))
    answer_with(model, 'Here it is: {{"kind":"{}"}}'.format)
    assert f"app.py:5: {SEARCHING}" in stop(workspace)
    extract = {"pattern": r"(\{.*\})", "only": "output"}
    workspace.configure({"targets.triage.evals": [{"type": "json-match", "extract": extract}]})
    workspace.commit()
    assert prove_a_rule(workspace)[0]["validation"]["baseline"] == 1


STRICT = """if "sorry" in text or text in KINDS or re.match("^(odd|even)$", text): index.search(text)
    if "odd" in json.loads(text): return {"odd": 1, "even": 2}[text]"""


@pytest.mark.parametrize(
    ("code", "form"),
    [(STRICT, "Kind: {}".format), (SEARCH, lambda _: "Kind: unknown")],
    ids=["strict code", "plain wrong"],
)
def test_a_failure_that_production_shares_is_a_gain(workspace, model, code, form):
    answer_with(model, form)
    use(workspace, python(code))
    assert prove_a_rule(workspace)[0]["verdict"] == "proposed"


def test_a_gain_on_the_few_failures_that_the_code_may_find_is_rejected(workspace, model):
    def answer(call):
        number = int(call.text.rpartition("Parcel ")[2].split()[0].strip(".,:"))
        label = ("even", "odd")[(number + (number % 5 < 3)) % 2]
        return "Kind: " * (number % 5 == 3 and parity.RULE not in call.text) + label

    model.answer = answer
    use(workspace, python(SEARCH))
    assert prove_a_rule(workspace)[0]["constraints"]["reject_reasons"] == {"tidied": 1}
