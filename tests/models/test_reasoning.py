import pytest

from promptsearch.models.reasoning import without_reasoning


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Maybe billing? No.</think>I cannot tell", "I cannot tell"),
        ("<think>a</think>\n<think>b</think> c", "c"),
        ("[THINK]a[/THINK]b", "b"),
        ("<think>Okay, so", ""),
        ("Use <think> and </think> tags", "Use <think> and </think> tags"),
        (" <reasoning>a</reasoning>b", " <reasoning>a</reasoning>b"),
    ],
)
def test_only_the_answer_is_left(reply, answer):
    assert without_reasoning(reply) == answer
