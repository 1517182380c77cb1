"""The assertions and outputs on which promptfoo and promptsearch are compared."""

from typing import NamedTuple

COLUMNS = {
    "name": "Ada",
    "user": {"name": "Grace", "plan": "pro"},
    "rivals": "Acme,Globex",
    "price": "2.50",
    "count": 3,
    "paid": True,
    "shape": r"^\d+$",
}
FUNCTIONS = """\
def is_short(output, context):
    return len(output) < 12

def denies(output, context):
    return {"pass": False, "score": 1, "reason": "no"}

def has_name(output, context):
    found = "Ada" in output
    return {"pass": found, "score": float(found), "reason": "looked"}

def half(output, context):
    return 0.5
"""
PERSON = {"type": "object", "required": ["age"], "properties": {"age": {"type": "integer", "minimum": 0}}}
STRICT = {
    "type": "object",
    "properties": {
        "when": {"type": "string", "format": "date-time"},
        "code": {"type": "string", "pattern": "^[A-Z]{2}$"},
    },
    "patternProperties": {"^ag": {"type": "number"}},
    "additionalProperties": False,
}
PROSE = [
    "Hello Ada",
    "hello ada, try GLOBEX",
    "Dear GRACE: your pro plan costs 2.50",
    "2,500 units, ships today",
    "2 of 500; Acme ships today",
    "314",
    "paid: true\ncount: 3",
    "서울입니다 **Refunds** 👍",
]
DATA = [
    '{"age": 3}',
    '{"age": "3"}',
    '{"age": -1, "code": "no"}',
    '{"when": "2026-01-01T10:00:00Z", "code": "NO"}',
    '{"when": "noon"}',
    '```json\n{"age": 3}\n```',
    'First {"a": 1}, then {"age": 3}.',
    '[{"age": 3}]',
    "see [1]",
    "[1, 2]",
    "3",
    "NaN",
]


class Check(NamedTuple):
    assertion: dict
    output: str
    difference: str | None = None
    """The row of the table in docs/evals.md by which the verdicts differ."""


def _each(types, values, outputs, **options):
    """Every type with every value on every output, plain and negated."""
    return [
        _differs(_inside_a_number(kind, value, output), prefix + kind, value, output, **options)
        for kind in types.split()
        for prefix in ("", "not-")
        for value in values
        for output in outputs
    ]


def _inside_a_number(kind, value, output):
    """The table's row, where only promptfoo passes because it finds 3 in 314."""
    is_found = output == "314" and value in (3, [3, "paid"], "{{count}}") and not kind.endswith("-all")
    return "Numbers and labels" if is_found else None


def _differs(row, kind, value, output, **options):
    return Check({"type": kind, **({} if value is None else {"value": value}), **options}, output, row)


_SEVERAL = ["{{rivals}}", '"2,500",ships today', ["Hello", "{{name}}"], [3, "paid"]]
CHECKS = [
    *_each("equals", ["Hello {{name}}", 314], PROSE),
    *_each("equals", [{"age": 3}, [1, 2]], DATA),
    *_each("contains icontains", ["Ada", "fund", "{{user.name}}", "paid: {{paid}}", 3, "서울"], PROSE),
    *_each(
        "contains", ["{{ user.name | upper }}", "{% if count > 2 %}Hello{% else %}Dear{% endif %}"], PROSE
    ),
    *_each("contains-any icontains-any contains-all icontains-all", _SEVERAL, PROSE),
    *_each("starts-with", ["Hello", "2 ", "{{count}}"], PROSE),
    *_each("regex", [r"^\d{3}$", "[Hh]ello (Ada|ada)", "^count", "{{shape}}", "true.count"], PROSE),
    *_each("levenshtein", ["Hello Bob", "315"], PROSE, threshold=3),
    *_each("is-json contains-json", [None, PERSON, STRICT], DATA),
    *_each("python", [f"file://checks.py:{name}" for name in ("is_short", "has_name", "denies")], PROSE[:3]),
    _differs("No answer", "not-contains", "sorry", ""),
    _differs("Reasoning", "contains", "billing", "<think>billing?</think>Unsure"),
    _differs("White space", "equals", "yes", "yes\n"),
    _differs("White space", "starts-with", "yes", " yes"),
    _differs("White space", "regex", "^yes$", "yes\n"),
    _differs("White space", "levenshtein", "yes", "yes   ", threshold=1),
    _differs("Unicode", "contains", "caf\u00e9", "cafe\u0301"),
    _differs("Unicode", "icontains", "Straße", "STRASSE"),
    _differs("Unicode", "regex", r"^\w+$", "café"),
    _differs("JSON as text", "equals", '{"age": 3}', '{"age":3}'),
    _differs("Broken JSON", "contains-json", None, "{age: three}"),
    _differs("Broken JSON", "contains-json", None, '{"age": 3'),
    _differs("JSON lists", "contains-json", {"type": "array"}, "So: [1, 2]"),
    _differs("Columns in patterns", "regex", "costs {{price}}", "costs 2x50"),
    _differs("Columns in objects", "equals", {"name": "{{name}}"}, '{"name": "Ada"}'),
    _differs("Partial scores", "levenshtein", "Hello Bob", "Hello Ada"),
    _differs("Partial scores", "python", "file://checks.py:half", "Hello"),
]
REFUSED = _differs("Missing columns", "not-contains", "Dear {{nmae}}", "Hello")
"""It is graded apart, since it stops our whole command."""
