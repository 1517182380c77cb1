from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptsearch.config.evals import EvalConfig
from promptsearch.prompt.template import ENGINES
from promptsearch.scoring.evals.labels import Labels
from promptsearch.scoring.evals.numbers import numbers_in
from promptsearch.scoring.evals.numeric import Numeric

AMOUNTS = st.decimals(-(10**9), 10**9, places=2)


def score(output, expected, **config):
    numeric = Numeric(EvalConfig(type="numeric", **config), Labels([]), ENGINES["jinja"])
    return numeric.compare(output, str(expected)).score


@given(AMOUNTS, st.sampled_from(["{}", "{:,}", "{:e}", "${:,}", "2 and 3 make {:,}.", "({})"]))
def test_the_last_number_is_read_however_it_is_written(amount, form):
    assert score(form.format(amount), amount) == 1
    assert score(form.format(amount), amount + Decimal("0.01")) == 0


@given(AMOUNTS, st.integers(-12, 12))
def test_the_tolerance_holds_exactly_at_its_edge(amount, cents):
    assert score(str(amount + Decimal(cents) / 100), amount, tolerance=0.1) == (abs(cents) <= 10)


@given(st.text() | st.text("0123456789.,/-eE$ ^*{}½²"))
def test_any_output_passes_or_fails(output):
    assert score(output, 7) in (0, 1)


WRITTEN = {
    "-8": [
        "答案是-8",
        "답은-8입니다",
        "答案是负8",
        "\uff0d\uff18",
        "$-8$",
        "_-8_",
        "x = \u20138",
        r"-\$8",
        "-٨",
    ],
    "8": ["5-8", "5\u20138", "- 8", "(3)-8", "8 m²", r"8\,\text{cm}^{2}", "8 g of CO₂", "2^3", "८", "So...8"],
    "3/4": [r"\frac{3}{4}", r"\boxed{\dfrac34}", "¾", "3 / 4", "0,75", ".75", "٠\u066b٧\u0665"],
    "-3/4": [r"-\frac{3}{4}", r"\frac{-3}{4}", r"\frac{3}{-4}"],
    "5/2": ["2½", "2 1/2", r"2\frac{1}{2}"],
    "12500": [
        "12\u202f500",
        "12\xa0500",
        "12 500",
        "12'500",
        r"12{,}500",
        r"12\,500",
        r"12,\!500",
        "12.500,00",
    ],
    "1250000": ["12,50,000", "1.250.000", r"1.25 \times 10^{6}", "1.25\u00d710⁶", "1.25e6"],
    "1/1000": ["10⁻³"],
    "20": ["10\uff0c20", "in 2019 20", "1, 20"],
    None: [
        "1.2.3",
        "1/2/2020",
        "1/0",
        r"\sqrt{2}",
        r"\frac{\pi}{4}",
        r"\frac{\sqrt{3}}{2}",
        "2π",
        "π/4",
        "9^9999",
    ],
}


@pytest.mark.parametrize(("value", "texts"), WRITTEN.items())
def test_a_number_keeps_its_sign_separators_and_fraction(value, texts):
    found = {text: list(numbers_in(text))[-1].value for text in texts}
    assert found == dict.fromkeys(texts, value and Fraction(value))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (r"\boxed{- 8}", "-8"),
        ("$x = - 9$", "-9"),
        (r"$-\,6$", "-6"),
        (r"\boxed{- \frac{3}{4}}", "-3/4"),
        (r"$-\left(\frac{1}{4}\right)$", "-1/4"),
        ("The answer is - 8", "-8"),
        (r"$1.5\times10^{-3}$", "0.0015"),
        ("Left over:\n- 8", "8"),
        ("12 - 8", "8"),
    ],
)
def test_a_spaced_minus_is_a_sign_only_where_a_value_starts(text, value):
    assert list(numbers_in(text))[-1].value == Fraction(value)
