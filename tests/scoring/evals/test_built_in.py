import json

import pytest

from promptsearch import limits
from tests.support.grading import evaluated, grades, use_outputs
from tests.support.servers import completion

SCHEMA = {
    "type": "object",
    "required": ["age"],
    "properties": {"age": {"$ref": "#/$defs/age"}},
    "$defs": {"age": {"type": "integer"}},
}
SLOTS = '{"city": "Oslo", "when": {"day": "Monday"}}'

# By eval: the expected answer, the output, the score, and words of the reason.
TABLE = [
    (
        {"type": "equals"},
        [
            ("4", " 4\n", 1, ""),
            ("4", "14", 0, 'wrong answer; expected "4"'),
            ("Paris", "paris", 0, "malformed: wrong letter case"),
            ("Rome", "It is Rome.", 0, "malformed: extra text"),
            ("Oslo", "", 0, "empty answer"),
            ("TRUE", "true", 1, ""),
            ("False", "true", 0, "wrong answer"),
            ("1200.0", "1200", 1, ""),
            ("1.10", "1.1", 0, "wrong answer"),
            ("caf\u00e9", "cafe\u0301", 1, ""),
            ('{"a": 1, "b": true}', '{"b":true,"a":1}', 1, ""),
            ('{"a": 1}', '{"a": true}', 0, "wrong answer"),
        ],
    ),
    (
        {"type": "contains"},
        [
            ("4", "It is 4.", 1, ""),
            *(("4", output, 0, 'lacks "4"') for output in ("14", "4.5", "0.4", "-4", "4,000")),
            ("北京", "答案是北京市", 1, ""),
            ("cat", "category", 0, "lacks"),
            ("Rome", "rome", 0, "lacks"),
            ("Oslo", "Not Bergen: Oslo", 1, ""),
            ("C++", "Use C++.", 1, ""),
            ("Bern", "Bern", 1, ""),
            ("서울", "서울입니다", 1, ""),
            ("caf\u00e9", "un cafe\u0301", 1, ""),
            ("Kyiv", "Maybe Kyiv? No.</think>I cannot tell", 0, "lacks"),
        ],
    ),
    ({"type": "contains", "value": "fund"}, [(None, "refunds", 1, ""), (None, "FUND", 0, 'lacks "fund"')]),
    ({"type": "icontains", "value": "Straße"}, [(None, "STRASSE 1", 1, ""), (None, "Weg", 0, "lacks")]),
    (
        {"type": "contains-any", "value": "a1, b2"},
        [(None, "xb2", 1, ""), (None, "c", 0, 'none of "a1", "b2"')],
    ),
    ({"type": "icontains-all", "value": ["A1", 22]}, [(None, "22 a1", 1, ""), (None, "a1", 0, 'lacks "22"')]),
    ({"type": "not-icontains", "value": "sorry"}, [(None, "Done", 1, ""), (None, "Sorry", 0, "not allowed")]),
    (
        {"type": "contains", "value": "{{expected}}"},
        [("4", "14", 0, "lacks"), ("fund", "refunds", 1, ""), ("{{input}}", "case 1", 0, "lacks")],
    ),
    ({"type": "starts-with"}, [("no", "no, never", 1, ""), ("no", "nothing, no", 0, "does not start")]),
    ({"type": "regex", "value": r"^\d{3}$"}, [(None, "123", 1, ""), (None, "1234", 0, "does not match")]),
    ({"type": "regex", "value": "^{{expected}}!"}, [("a.c", "a.c!", 1, ""), ("a.c", "abc!", 0, "does not")]),
    (
        {"type": "is-json", "value": SCHEMA},
        [
            (None, '{"age": 3}', 1, ""),
            (None, '{"age": "3"}', 0, "breaks the schema at $.age"),
            (None, '```json\n{"age": 3}\n```', 0, "malformed: a code fence"),
            (None, 'Sure: {"age": 3}', 0, "malformed: text around"),
            (None, '{"age": NaN}', 0, "malformed: not JSON"),
            (None, "[" * 5000, 0, "malformed"),
        ],
    ),
    (
        {"type": "contains-json"},
        [
            (None, 'See {this}: {"a": 1}', 1, ""),
            (None, "{no}", 0, "no JSON"),
            (None, "see [1]", 0, "no JSON"),
            (None, '[{"a": 1}]', 1, ""),
        ],
    ),
    (
        {"type": "contains-json", "value": {"type": "array"}},
        [(None, "So: [1]", 1, ""), (None, "{}", 0, "breaks")],
    ),
    (
        {
            "type": "is-json",
            "value": {
                "patternProperties": {"^x": {"pattern": "^a+$"}, "^y": {"format": "date-time"}},
                "additionalProperties": False,
            },
        },
        [
            (None, '{"x1": "aa", "y": "2026-01-01T10:00:00Z"}', 1, ""),
            (None, '{"x1": "ab"}', 0, "at $.x1: 'ab' does not match '^a+$'"),
            (None, '{"y": "noon"}', 0, "is not a 'date-time'"),
            (None, '{"z": "a"}', 0, "'z' does not match"),
        ],
    ),
    (
        {"type": "label-set"},
        [
            (["billing", "urgent"], '["urgent", "billing"]', 1, ""),
            (["billing", "urgent"], "billing", 0.5, 'missing "urgent"'),
            (["billing", "urgent"], "- **Urgent**\n- billing\n- spam", 2 / 3, 'extra "spam"'),
            (["arts, crafts", "toys"], "Toys, arts, crafts.", 1, ""),
            ("billing; urgent", "['urgent', 'billing']", 1, ""),
            ([], "None", 1, ""),
            ([], "spam", 0, 'extra "spam"'),
            (["spam"], '```json\n["spam"]\n```', 0, "malformed"),
        ],
    ),
    (
        {"type": "numeric", "extract": {"pattern": "#### (.+)"}},
        [
            ("48 + 24 = 72\n#### 72", "#### 3\nNo.\n#### 72\nThat took 2 steps.", 1, ""),
            ("1,072", "#### 1072", 1, ""),
            ("2 * 36\n#### 72", "It is 72", 0, "malformed: nothing matches /#### (.+)/"),
        ],
    ),
    (
        {"type": "numeric", "extract": {"pattern": "#### (.+)", "only": "expected"}},
        [("2 * 36\n#### 72", "It is 72", 1, "")],
    ),
    (
        {"type": "equals", "extract": {"path": "result.label"}},
        [
            ("spam", '{"why": "ham?", "result": {"label": "spam"}}', 1, ""),
            ('{"result": {"label": "ham"}}', '{"result": {"label": "ham"}, "n": 1}', 1, ""),
            ("spam", '{"result": {}}', 0, "nothing at result.label"),
            ("spam", "spam", 0, "malformed: not JSON"),
        ],
    ),
    (
        {"type": "not-contains", "value": "z", "extract": {"tag": "answer"}},
        [(None, "<answer>z</answer> z <answer>a</answer>", 1, ""), (None, "a", 0, "no <answer>")],
    ),
    (
        {"type": "json-match"},
        [
            (SLOTS, '{"when": {"day": "Monday"}, "city": "Oslo", "who": null}', 1, ""),
            (SLOTS, '{"city": "Oslo"}', 0.5, 'missing when.day (expected "Monday")'),
            (
                SLOTS,
                '{"city": "Rome", "when": {"day": "Monday"}, "n": 2}',
                1 / 3,
                'wrong city (expected "Oslo"), extra n',
            ),
            (SLOTS, "[]", 0, "malformed: not a JSON object"),
            ("{}", "{}", 1, ""),
            ("{}", '{"city": "Oslo"}', 0, "extra city"),
        ],
    ),
    (
        {"type": "numeric", "tolerance": 0.1},
        [
            ("1", "1.1", 1, ""),
            ("1", "1.11", 0, "wrong number 1.11"),
            ("1234.5", "2 times 617.25 is $1,234.50.", 1, ""),
            ("-3", "It is \u22123", 1, ""),
            ("3", "-$3", 0, "wrong number -$3"),
            ("2", "1/2", 0, "wrong number"),
            ("5", "3,5", 0, "wrong number 3,5"),
            ("-8", "答案是-8", 1, ""),
            ("4", r"\frac{3}{4}", 0, "wrong number 3/4"),
            ("12500", "12\u202f500", 1, ""),
            ("5", "1e99999999999", 0, "malformed"),
            ("5", "five", 0, "malformed"),
        ],
    ),
    ({"type": "numeric", "relative_tolerance": 0.01}, [("200", "202", 1, ""), ("20", "22", 0, "wrong")]),
    (
        {"type": "token-f1"},
        [
            ("red fox", "Fox, red!", 1, ""),
            ("a b c", "a d", 0.4, "1 of 3 words"),
            ("北京市", "北京", 0.8, ""),
            ("8", "-8", 0, "0 of 1"),
            ("4000", "4,000", 1, ""),
        ],
    ),
    ({"type": "token-f1", "threshold": 0.8}, [("a b c", "a b", 1, ""), ("a b c", "a", 0, "1 of 3")]),
    ({"type": "rouge-l"}, [("a b c d", "a c b d", 0.75, "3 of 4"), ("a b", "x", 0, "0 of 2")]),
    ({"type": "levenshtein"}, [("kitten", "sitting", 4 / 7, "edit distance 3")]),
    ({"type": "levenshtein", "threshold": 2}, [("abcd", "ab", 1, ""), ("abcd", "a", 0, "edit distance 3")]),
]


@pytest.mark.parametrize(("config", "rows"), TABLE, ids=[config["type"] for config, _ in TABLE])
def test_scores_and_reasons(workspace, model, config, rows):
    use_outputs(workspace, model, [config], [{"expected": row[0], "says": row[1]} for row in rows])
    for row, (score, reason) in zip(rows, grades(workspace, len(rows)), strict=True):
        assert score == pytest.approx(row[2], abs=1e-6), row
        assert row[3] in reason, row


def labelled_rows(outputs):
    rows = [{"expected": "billing", "says": output} for output in outputs]
    others = [{"expected": label, "says": label} for label in ("shipping", "not billing") * 2]
    return [*rows, *others, {"expected": "secret", "split": "holdout"}]


def test_equals_tells_a_wrong_label_from_an_invented_one_and_from_a_malformed_one(workspace, model):
    reasons = {
        "shipping": "wrong label",
        "not billing": "wrong label",
        "payments": "no such label",
        "secret": "no such label",
        "Billing": "malformed: wrong letter case",
        "Label: billing.": "malformed: extra text",
        "billing, shipping": "malformed: several labels",
    }
    use_outputs(workspace, model, "equals", labelled_rows(reasons))
    assert grades(workspace, 11)[:7] == [(0, f'{each}; expected "billing"') for each in reasons.values()]


@pytest.mark.parametrize("evals", [None, "contains", "icontains-any"])
def test_listing_every_label_does_not_pass(workspace, model, evals):
    use_outputs(workspace, model, evals, labelled_rows(["billing, shipping, not billing", "billing"]))
    assert [score for score, _ in grades(workspace, 6)] == [0, 1, 1, 1, 1, 1]


def test_evals_of_one_type_keep_their_own_weights_and_floors(workspace, model):
    evals = [
        {"type": "contains", "value": "a", "weight": 3},
        {"type": "contains", "value": "b", "floor": 0.5},
    ]
    use_outputs(workspace, model, evals, [{"says": "a"}], {"targets.triage.threshold": 0.7})
    (result,) = evaluated(workspace, code=1)
    assert (result["score"], result["evals"]) == (0.75, {"contains": 1, "contains-2": 0})
    assert result["reason"] == "`contains-2` is below its floor of 50.0%"


def test_a_case_with_its_own_checks_skips_the_evals_that_need_an_expected_answer(workspace, model):
    checks = [{"type": "contains", "value": "a"}, {"type": "contains", "value": "b", "weight": 2}]
    rows = [{"checks": checks, "says": "a"}, {"checks": checks, "expected": "a", "says": "a"}]
    use_outputs(workspace, model, ["equals", {"type": "not-contains", "value": "z"}], rows)
    assert grades(workspace, 2) == [(0.5, 'case-checks: lacks "b"'), (0.6, 'case-checks: lacks "b"')]


@pytest.mark.parametrize("split", ["validation", "holdout"])
@pytest.mark.parametrize(
    ("config", "expected", "problem"),
    [
        ("equals", None, "needs an expected answer"),
        ("numeric", "private", "needs one number"),
        ("json-match", "private", "needs a JSON object"),
        ("regex", "private(", "no valid regular expression"),
        ({"type": "contains", "value": "{{expected}}"}, None, "no such column"),
    ],
)
def test_a_case_that_cannot_be_graded_is_refused_before_any_call(
    workspace, model, split, config, expected, problem
):
    rows = [{"expected": '{"a": 1}'}, {"input": "private", "expected": expected, "split": split}]
    use_outputs(workspace, model, [config], rows)
    said = workspace.cli("eval", code=2).output
    assert "cases.jsonl:2: " in said and problem in said and "private" not in said
    assert not model.calls


@pytest.mark.parametrize(
    ("config", "problem"),
    [
        ({"type": "equal"}, "unknown eval type `equal`. Did you mean `equals`?"),
        ({"type": "javascript", "value": "true"}, "`javascript` is not supported. The nearest is `python`"),
        ({"type": "not-similar"}, "`similar` is not supported. The nearest is `llm-rubric`"),
        ({"type": "latency"}, "constraints.max_added_p95_ms"),
        ({"type": "python", "value": "len(output) > 3"}, "inline code is not run"),
        ({"type": "llm-rubric"}, "needs its criteria"),
        ({"type": "regex", "value": "("}, "not a valid regular expression"),
        ({"type": "contains", "value": ""}, "checks nothing"),
        ({"type": "equals", "extract": {"tag": "a", "path": "b"}}, "exactly one of"),
        ({"type": "equals", "extract": {"path": "$["}}, "not a valid JSON path"),
        ({"type": "contains-any", "value": ["a", "file://b.txt"]}, "only as the whole value"),
        ({"type": "is-json", "value": {"const": "{{input}}"}}, "placeholder in its schema"),
        ({"type": "equals", "threshold": 0.5}, "takes no threshold"),
        ({"type": "is-json", "value": {"type": "thing"}}, "invalid JSON Schema at $.type"),
    ],
)
def test_a_bad_eval_is_refused_by_name(workspace, model, config, problem):
    workspace.configure({"targets.triage.evals": [config]})
    said = workspace.cli("eval", code=2).stderr
    assert "search.yaml:" in said and problem in said
    assert not model.calls


def test_a_schema_is_read_from_a_file_and_no_reference_is_fetched(workspace, model):
    workspace.write("schema.json", json.dumps(SCHEMA))
    use_outputs(workspace, model, [{"type": "is-json", "value": "file://schema.json"}], [{"says": "{}"}])
    assert "'age' is a required property" in grades(workspace, 1)[0][1]
    workspace.write("schema.json", json.dumps({"items": {"$ref": f"{model.url}/schema.json"}}))
    assert "never fetched" in workspace.cli("eval", code=2).stderr


def test_a_letter_is_a_label_only_where_it_is_no_word(workspace, model):
    said = [
        ("B", "B. It is a mammal."),
        ("A", "I do not have a clue"),
        ("C", "A whale, so c"),
        ("D", "A or D"),
    ]
    rows = [
        {"expected": label, "says": output} for label, output in (*said, *zip("ABCD", "abcd", strict=True))
    ]
    use_outputs(workspace, model, "icontains", rows)
    assert [score for score, _ in grades(workspace, 8)] == [1, 0, 1, 0, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("text", "finish"), [("", "content_filter"), ("No.", "content_filter"), (" ", "stop")]
)
def test_no_answer_passes_no_eval_and_keeps_no_floor(workspace, model, text, finish):
    use_outputs(workspace, model, [{"type": "not-icontains", "value": "sorry", "floor": 0.5}], [{}])
    model.answer = lambda call: completion(call, text, finish)
    (result,) = evaluated(workspace, code=1)
    assert (result["score"], result["evals"]) == (0, {"not-icontains": 0})


@pytest.mark.parametrize("keyword", ["pattern", "patternProperties"])
def test_a_pattern_in_a_schema_cannot_hang(workspace, model, monkeypatch, keyword):
    monkeypatch.setattr(limits, "REGEX_SECONDS", 0.05)
    pattern, text = r"^(\w+\s?)+$", "a" * 5000 + "!"
    rule = {"pattern": pattern} if keyword == "pattern" else {keyword: {pattern: {}}}
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "items": {"$ref": "#"}, **rule}
    output = json.dumps([text, {text: 1}])
    use_outputs(workspace, model, [{"type": "is-json", "value": schema}], [{"says": output}])
    assert (
        "cases.jsonl:1: a pattern in the schema of `is-json` ran too long"
        in workspace.cli("eval", code=2).output
    )


@pytest.mark.parametrize("evals", ["equals", "contains-all"])
def test_a_list_that_is_a_set_is_right_only_whole_and_in_any_order(workspace, model, evals):
    rows = [
        {"expected": ["billing", "urgent"], "says": each} for each in ('["urgent", "billing"]', "billing")
    ]
    as_sets = {"targets.triage.evalset": {"file": "cases.jsonl", "lists": "set"}}
    use_outputs(workspace, model, evals, rows, as_sets)
    assert [score for score, _ in grades(workspace, 2)] == [1, 0]


def test_of_several_accepted_answers_the_best_match_counts(workspace, model):
    as_choices = {"targets.triage.evalset": {"file": "cases.jsonl", "lists": "alternatives"}}
    use_outputs(
        workspace, model, "equals", [{"expected": ["NYC", "New York"], "says": "New York"}], as_choices
    )
    assert grades(workspace, 1) == [(1, "")]


def test_contains_finds_no_answer_in_a_copy_of_the_input(workspace, model):
    text = "Invoice {} is from Acme, and is due on Friday."
    says = ["It says: " + text.format(0), text.format(1) + " So: Acme"]
    rows = [{"input": text.format(n), "expected": "Acme", "says": each} for n, each in enumerate(says)]
    use_outputs(workspace, model, [{"type": "icontains"}], rows)
    (result,) = evaluated(workspace)
    assert [each["input"] for each in result["failures"]] == [text.format(0)]
