import pytest

from promptsearch.evalset.case import Case
from promptsearch.matching import convergent_blocks, copied_short_cases
from promptsearch.prompt.prompt import Prompt

BASELINE = "Route the message to billing, shipping or returns."
RULE = "Questions about a refund that has not arrived go to billing."


@pytest.mark.parametrize(
    ("other", "converges"),
    [
        (RULE, True),
        ("If a refund has not arrived, choose billing.", True),
        ("Use billing when the customer has questions on refunds that have not arrived.", True),
        ("Questions about a refund that has not arrived go to returns.", False),
        ("Questions about a parcel that has not arrived go to billing.", False),
        ("Questions about a refund that has arrived go to billing.", False),
        ("Answer in lower case.", False),
    ],
)
def test_an_instruction_converges_in_other_words_but_not_with_another_meaning(other, converges):
    ours, theirs = (Prompt(f"{BASELINE}\n\n{rule}") for rule in (RULE, other))
    found = convergent_blocks(ours, Prompt(BASELINE), {7: ours, 13: theirs, 29: Prompt(BASELINE)})
    assert [(each.text, each.seeds) for each in found] == ([(RULE, (7, 13))] if converges else [])


SHORT = {
    "billing": [
        "card declined",
        "charged twice",
        "Refund!",
        "refund my order",
        "wrong invoice",
        "vat number",
    ],
    "booking": ["for two people", "table tonight", "window seat", "move my booking", "Maria Lopez cancels"],
    "other": ["7", "ok"],
}


def short_cases(by_label):
    return [
        Case(text, text, text, {}, (label,), {}, "cases.csv")
        for label in by_label
        for text in by_label[label]
    ]


@pytest.mark.parametrize(
    ("instructions", "is_copied"),
    [
        ("billing: money, as in card declined or a refund. booking: tables, such as for two people.", False),
        ("Card declined, charged twice, wrong invoice, VAT number, window seat, refund, 7, ok.", False),
        ("Card declined, charged twice, wrong invoice, VAT number, window seat, table tonight.", True),
        ("\n".join(f'"{text}" -> {label}' for label in SHORT for text in SHORT[label][:4]), True),
        ("Maria Lopez cancels: booking.", True),
    ],
)
def test_short_cases_may_word_a_definition_but_not_make_a_table_or_name_a_person(instructions, is_copied):
    assert bool(copied_short_cases(instructions, "Route it.", short_cases(SHORT))) == is_copied
    assert not copied_short_cases(instructions, instructions, short_cases(SHORT))


def test_many_labels_may_each_have_a_phrase():
    cases = short_cases({f"label{n}": [f"first of {n}", f"second of {n}"] for n in range(20)})
    one_each = ", ".join(case.input for case in cases[::2])
    assert not copied_short_cases(one_each, "Route it.", cases)
    assert copied_short_cases(f"{one_each}, second of 3", "Route it.", cases)
