from promptsearch.records.manifest import Spend
from promptsearch.records.record import now
from promptsearch.records.run import Batch, SeedStatus, Status
from promptsearch.runs.pace import paced


def test_time_left_follows_the_pace_and_never_passes_the_cap():
    status = Status(
        run_id="a",
        target="triage",
        setup="",
        started=now(),
        updated=now(),
        spend=Spend(calls=150, minutes=12),
        max_minutes=60,
        seeds=[SeedStatus(seed=n, used=used) for n, used in enumerate((0, 0.1, 0.25))],
        batch=Batch(name="holdout", calls=100),
    )
    estimated = paced(status, Spend(calls=100, minutes=2))
    assert [seed.minutes_left for seed in estimated.seeds] == [None, 48, 30]
    assert (estimated.batch.sent, estimated.batch.minutes_left) == (50, 10)
