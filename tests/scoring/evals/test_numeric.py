from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from promptsearch.config.evals import EvalConfig
from promptsearch.scoring.evals.labels import Labels
from promptsearch.scoring.evals.numeric import Numeric

AMOUNTS = st.decimals(-(10**9), 10**9, places=2)


def score(output, expected, **config):
    return Numeric(EvalConfig(type="numeric", **config), Labels([])).compare(output, str(expected)).score


@given(AMOUNTS, st.sampled_from(["{}", "{:,}", "{:e}", "${:,}", "2 and 3 make {:,}.", "({})"]))
def test_the_last_number_is_read_however_it_is_written(amount, form):
    assert score(form.format(amount), amount) == 1
    assert score(form.format(amount), amount + Decimal("0.01")) == 0


@given(AMOUNTS, st.integers(-12, 12))
def test_the_tolerance_holds_exactly_at_its_edge(amount, cents):
    assert score(str(amount + Decimal(cents) / 100), amount, tolerance=0.1) == (abs(cents) <= 10)


@given(st.text() | st.text("0123456789.,/-eE$ "))
def test_any_output_passes_or_fails(output):
    assert score(output, 7) in (0, 1)
