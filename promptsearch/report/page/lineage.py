"""A seed's trials as a graph: in order from left to right, with those that led on the top lane."""

from collections import Counter
from dataclasses import dataclass

from promptsearch.records.run import Fate, TrialRecord
from promptsearch.runs.stored import Seed

LANES: dict[Fate, int] = {"baseline": 0, "winner": 0, "accepted": 0, "open": 1, "dropped": 1, "rejected": 1}
MARGIN, LANE_HEIGHT, WIDTH, LEAST_STEP, MOST_STEP = 14, 36, 900, 26, 56
"""In pixels. A node is 20 wide, so the least step keeps two apart; a longer graph scrolls."""


@dataclass(frozen=True)
class Lineage:
    seed: Seed
    width: int
    height: int
    root: tuple[int, int]
    nodes: list[tuple[TrialRecord, int, int]]
    edges: list[tuple[str, bool]]
    """An SVG path, and whether it leads to the winner."""
    ancestry: set[int]
    """The winner and all that it descends from."""
    origins: Counter[str]
    """How those were made."""


def lineage(seed: Seed) -> Lineage:
    step = max(LEAST_STEP, min(MOST_STEP, WIDTH // len(seed.trials)))
    places = {0: (MARGIN, MARGIN)} | {
        trial.trial: (MARGIN + column * step, MARGIN + LANES[trial.fate] * LANE_HEIGHT)
        for column, trial in enumerate(seed.trials, 1)
    }
    line = {trial.trial for trial in seed.trials if trial.fate == "winner"}
    for trial in reversed(seed.trials):
        if trial.trial in line:
            line.update(trial.parents)
    edges = [
        (_path(places[parent], places[trial.trial], step), trial.trial in line)
        for trial in seed.trials
        for parent in trial.parents
        if parent in places
    ]
    return Lineage(
        seed=seed,
        width=max(x for x, _ in places.values()) + MARGIN,
        height=max(y for _, y in places.values()) + MARGIN + 6,
        root=places[0],
        nodes=[(trial, *places[trial.trial]) for trial in seed.trials],
        edges=sorted(edges, key=lambda edge: edge[1]),
        ancestry=line,
        origins=Counter(trial.origin for trial in seed.trials if trial.trial in line),
    )


def _path(start: tuple[int, int], end: tuple[int, int], step: int) -> str:
    """Edges that change lane or skip a node on it run between the lanes, clear of the nodes."""
    (x1, y1), (x2, y2) = start, end
    if y1 == y2 and (y1 == MARGIN or x2 - x1 <= step):
        return f"M{x1} {y1}H{x2}"
    between, turn = MARGIN + LANE_HEIGHT // 2, 8
    return f"M{x1} {y1}Q{x1} {between} {x1 + turn} {between}H{x2 - turn}Q{x2} {between} {x2} {y2}"
