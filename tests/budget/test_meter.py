import asyncio
import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptsearch.budget.cost import Cost
from promptsearch.budget.meter import Meter, OutOfBudget
from promptsearch.budget.share import Share

dollars = st.integers(0, 64).map(lambda n: n / 64)
costs = st.builds(Cost, st.integers(0, 12), dollars)
calls = st.lists(st.lists(dollars, min_size=3, max_size=3), max_size=30)


def spend(meter, prices):
    """Makes all the calls at once. Each has three prices, of which the highest is its worst case."""

    async def call(likely, real, worst):
        with contextlib.suppress(OutOfBudget):
            await meter.book(likely, worst)
            await asyncio.sleep(0)
            meter.settle(likely, worst, real, answered=True, failed=False)

    async def everything():
        await asyncio.gather(*(call(*each[:2], max(each)) for each in prices))

    asyncio.run(everything())


@given(costs, costs, calls)
def test_calls_never_pass_a_cap_or_eat_into_a_reserve(spare, kept, prices):
    meter = Meter(spare + kept)
    with meter.reserve(kept):
        spend(meter, prices)
    assert meter.spent.within(spare)
    assert meter.can_pay_for(kept)


@given(st.integers(0, 10), st.integers(0, 10), st.integers(0, 10))
def test_a_reserve_is_released_only_by_who_made_it(spare, ours, theirs):
    meter, free = Meter(Cost(spare + ours + theirs, 1)), [[0, 0, 0]] * 40
    with meter.reserve(Cost(theirs)):
        with meter.reserve(Cost(ours)):
            spend(meter, free)
            assert meter.spent.calls == spare
        spend(meter, free)
        assert meter.spent.calls == spare + ours
    spend(meter, free)
    assert meter.spent.calls == spare + ours + theirs


@given(costs, costs, st.lists(costs))
def test_a_share_pays_for_exactly_what_leaves_its_kept_part_whole(spare, kept, wishes):
    meter = Meter()
    with meter.reserve(Cost()) as reserve:
        share = Share(spare + kept, meter, reserve)
        share.keep(kept)
        for cost in wishes:
            if (share.spent + cost).within(spare):
                share.require(cost)
                share.charge(cost)
            else:
                with pytest.raises(OutOfBudget):
                    share.require(cost)
        assert 0 <= share.used <= 1
