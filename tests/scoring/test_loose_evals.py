"""No prompt wins by what an eval overlooks: missing or extra items, a reply that fits any case, or a thought."""

import json

import pytest

from tests.scoring.test_empty_gains import set_up
from tests.support import parity

THINGS = ("lamp", "sofa", "kettle", "helmet", "torch", "puzzle", "guitar", "wallet")
POLICY = ("refunds take 5 days", "lost parcels are resent", "reinstall the app")
PRECISION = "all(each.rstrip('s') in row['expected'] for each in json.loads(output))"
RECALL = "set(row['expected']) <= set(json.loads(output))"
SKIPPING = "not output.startswith('{') or json.loads(output) == row['expected']"


def prove(workspace, model, before, after, expected=None, evals=None, prompt="Reply.", cells=None, code=0):
    """Runs a draft. `evals` may be a Python expression, and `cells` gives further columns for a parcel's number."""
    if isinstance(evals, str):
        workspace.write("checks.py", f"import json\ndef check(output, row):\n    return {evals}\n")
        evals = [{"type": "python", "value": "checks.py:check"}]
    set_up(workspace, model, prompt, before, after, expected, evals)
    if cells:
        workspace.write_cases(
            case | {"expected": None} | cells(int(case["id"][1:])) for case in parity.cases()
        )
        workspace.commit()
    return workspace.cli("run", "--candidate", "draft.txt", code=code).output


def things(n, count=3):
    return [THINGS[(n + each) % len(THINGS)] for each in range(count)]


def listing(even, odd=None):
    """Replies that list so many things for an even parcel, and for an odd one. The first three are right."""
    return lambda n: json.dumps(things(n, odd if odd and n % 2 else even))


@pytest.mark.parametrize(
    ("evals", "before", "after", "said"),
    [
        (PRECISION, listing(3, 4), listing(1), "missing or extra items"),
        (RECALL, listing(3, 2), listing(6), "missing or extra items"),
        (
            PRECISION,
            listing(3, 4),
            lambda n: json.dumps([f"{each}s" for each in things(n)]),
            "triage: proposed",
        ),
    ],
)
def test_a_list_must_not_move_away_from_the_expected_one(workspace, model, evals, before, after, said):
    assert said in prove(workspace, model, before, after, things, evals)


def test_nor_from_the_items_that_a_check_looks_for(workspace, model):
    def codes(n, count):
        return [f"{each}{n}" for each in things(n, count)]

    def cells(n):
        return {"checks": [{"type": "contains-all", "value": codes(n, 3)}]}

    replies = (lambda n: ", ".join(codes(n, 3 - n % 2)), lambda n: ", ".join(codes(n, 6)))
    assert "missing or extra items" in prove(workspace, model, *replies, cells=cells)


def test_a_list_may_move_away_from_forbidden_items(workspace, model):
    evals = "not set(row['banned']) & set(json.loads(output))"
    replies = (lambda n: json.dumps(things(n + 3 * (n % 2))), lambda n: json.dumps(things(n + 3)))
    assert "triage: proposed" in prove(
        workspace, model, *replies, evals=evals, cells=lambda n: {"banned": things(n)}
    )


def order(n):
    return {"item": things(n)[0], "gift": things(n)[1], "queue": ("cards", "loans", "app")[n % 3]}


def half_right(n):
    return json.dumps(order(n) | ({"queue": "other"} if n % 2 else {}))


@pytest.mark.parametrize(
    ("evals", "after", "said"),
    [
        (
            "json.loads(output).items() <= row['expected'].items()",
            lambda n: json.dumps({"item": things(n)[0]}),
            "missing or extra items",
        ),
        (SKIPPING, lambda n: f"I see. {half_right(n)}", "expect something else"),
        (SKIPPING, lambda n: json.dumps(order(n)), "triage: proposed"),
    ],
)
def test_json_wins_only_by_being_right(workspace, model, evals, after, said):
    assert said in prove(workspace, model, half_right, after, order, evals)


def test_part_marks_for_form_are_a_real_gain(workspace, model):
    evals = "output.startswith('{') and 0.8 + 0.2 * (json.loads(output) == row['expected'])"
    replies = (lambda n: "Sure! " * (n % 2) + half_right(n), half_right)
    assert "triage: proposed" in prove(workspace, model, *replies, order, evals)


def test_so_is_keeping_to_each_cases_own_limit(workspace, model):
    def cells(n):
        return {"limit": (40, 400)[n % 2]}

    replies = (
        lambda n: f"Parcel {n} holds a {things(n)[0]}. " * 3,
        lambda n: f"Parcel {n} holds a {things(n)[0]}.",
    )
    assert "triage: proposed" in prove(
        workspace, model, *replies, evals="len(output) <= row['limit']", cells=cells
    )


@pytest.mark.parametrize(("points", "said"), [(3, "expect something else"), (1, "triage: proposed")])
def test_the_whole_policy_does_not_win_by_holding_each_answer(workspace, model, points, said):
    def reply(n, points):
        return f"About parcel {n}: " + ". ".join(POLICY[(n + each) % 3] for each in range(points))

    def cells(n):
        return {"checks": [f"icontains: {POLICY[n % 3]}"]}

    replies = (lambda n: reply(n, n % 2), lambda n: reply(n, points))
    assert said in prove(workspace, model, *replies, cells=cells)


@pytest.mark.parametrize(
    ("thought", "said"), [("", "would reach your code"), ("<think>Hm.</think>", "triage: proposed")]
)
def test_only_a_model_that_thinks_aloud_already_may_win_so(workspace, model, thought, said):
    replies = (lambda n: f"{thought}p{n + n % 2}", "<think>Let me see.</think>p{}".format)
    assert said in prove(workspace, model, *replies, "p{}".format)


@pytest.mark.parametrize(
    ("prompt", "reply", "code"),
    [
        ("Say what they get back.", "You get $@.50 back for your 3 items.", 2),
        ("Say what they get back.", "For order A7 you get $@.50 within 3 days.", 2),
        ("Say what they get back. Number only.", "You get $@.50 back for your 3 items.", 0),
        ("Say what they get back.", "@.50 + 2 = 3", 0),
    ],
)
def test_dropping_a_later_number_wins_only_if_it_was_a_fault(workspace, model, prompt, reply, code):
    replies = (lambda n: reply.replace("@", str(n)), "{}.50".format, "{}.5".format)
    said = prove(workspace, model, *replies, [{"type": "numeric"}], prompt, code=code)
    assert ("nor the number last" if code else "triage: proposed") in said


def test_answers_in_pythons_quotes_are_named_as_the_cause(workspace, model):
    replies = (lambda n: json.dumps(order(n)), lambda n: str(order(n)), lambda n: str(order(n)))
    said = prove(workspace, model, *replies, prompt='Give JSON with the key "queue".', code=2)
    assert "the same data as Python or a database prints it" in said
