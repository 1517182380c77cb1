"""Estimates the time that a run has left from its pace so far."""

from promptsearch.records.manifest import Spend
from promptsearch.records.run import Status


def paced(status: Status, start: Spend) -> Status:
    """Fills in the time left. `start` is what had been spent when the present step or batch began."""
    minutes = status.spend.minutes - start.minutes
    most = minutes_to_cap(status)

    def left(part: float) -> float | None:
        if part <= 0 or minutes <= 0:
            return None
        estimate = minutes * max(0.0, 1 - part) / part
        return round(estimate if most is None else min(estimate, most), 2)

    if batch := status.batch:
        sent = min(batch.calls, status.spend.calls - start.calls)
        batch = batch.model_copy(update={"sent": sent, "minutes_left": left(sent / batch.calls)})
    seeds = tuple(
        seed.model_copy(update={"minutes_left": 0.0 if seed.stopped else left(seed.used)})
        for seed in status.seeds
    )
    return status.model_copy(update={"batch": batch, "seeds": seeds})


def minutes_to_cap(status: Status) -> float | None:
    return None if status.max_minutes is None else max(0.0, status.max_minutes - status.spend.minutes)
