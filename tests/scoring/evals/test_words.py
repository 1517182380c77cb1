import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptsearch.scoring.evals.words import has_words, tokens

# The words, the texts in which they stand whole, and those in which they do not.
WHOLE = [
    (
        "billing",
        ["**Billing**", "_billing_", "__billing__", "billing입니다"],
        ["billing_issue", r"billing\_x", "rebilling"],
    ),
    ("정상", ["정상입니다", "결과: 정상"], ["비정상"]),
    ("cafe", ["cafe."], ["cafe\u0301"]),
    ("कम", ["कम है"], ["कमी"]),
    ("ລາວ", ["ພາສາລາວ"], []),
    ("8", ["是8。", "8입니다", "\uff18", "5-8"], ["答案是-8", "\u22128", "A8", r"\frac{1}{8}", "008"]),
    ("4000", ["4,000", "4\u202f000"], ["4.000", "14,000"]),
    ("3.1", ["Python 3.1."], ["3.10", "3.1.2"]),
    ("8 kg", ["is 8 kg"], ["是-8 kg", "1.8 kg"]),
    (
        "A",
        ["(a)", "A.", "A is right", "I pick A as best", "**A** whale"],
        ["a cat", "A cat", "No. A cat", "9 a.m."],
    ),
    ("D", ["d) fish", "Option d seems right"], ["I'd guess", "D-day"]),
]


@pytest.mark.parametrize(("words", "whole", "not_whole"), WHOLE)
def test_whole_words(words, whole, not_whole):
    assert [text for text in (*whole, *not_whole) if has_words(text, words, any_case=True)] == whole


def test_tokens_keep_numbers_and_drop_emphasis():
    assert tokens("_Pay_ **$4,000.00** for MP3s") == tokens("pay 4000 for mp3s")
    assert len({*tokens("8 -8 8th 0.8 9th")}) == 5


@given(st.text(min_size=1).map(str.strip).filter(lambda text: len(text) > 1))
def test_any_text_stands_whole_in_itself(text):
    assert has_words(text, text)
    assert tokens(text) == tokens(f" {text} ")
