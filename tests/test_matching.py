import pytest

from promptsearch.matching import convergent_blocks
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
