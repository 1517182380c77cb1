import random

import pytest

from promptsearch.report.page.charts import Axis
from promptsearch.report.page.word_diff import side_by_side


@pytest.mark.parametrize("seed", range(30))
def test_each_side_keeps_its_words_and_the_unmarked_ones_agree(seed):
    rng = random.Random(seed)
    before = rng.choices(["a", "bb", "é", "字", " ", " ", "\n", "\n\n"], k=rng.randrange(60))
    after = [rng.choice([piece] * 6 + ["", "new", "\n"]) for piece in before]
    rows = side_by_side("".join(before), "".join(after))

    def words(side, changed=(True, False)):
        return "\n".join("".join(p.text for p in row[side] if p.changed in changed) for row in rows).split()

    assert (words(0), words(1)) == ("".join(before).split(), "".join(after).split())
    assert words(0, [False]) == words(1, [False])


@pytest.mark.parametrize("values", [[0], [1, 1], [0.333, 0.999], [-0.3, 0.02], [0, 1e-5], [28, 41_000]])
def test_an_axis_holds_its_values_with_a_few_distinct_ticks(values):
    axis = Axis.around(values, "{:.2f}".format, 0.01)
    assert all(-1e-6 <= axis.at(value) <= 100 + 1e-6 for value in values)
    assert 2 <= len({label for _, label in axis.ticks}) == len(axis.ticks) <= 7
