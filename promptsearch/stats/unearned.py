"""The holdout cases on which a candidate may lose, but not gain."""

from collections import Counter
from collections.abc import Iterable, Sequence


def unearned_gains(
    candidate: Sequence[float],
    baseline: Sequence[float],
    *,
    quoted: Iterable[int] = (),
    blocked: Iterable[int] = (),
    cut_off: Iterable[int] = (),
) -> list[int]:
    """The positions where the candidate scores above the baseline, and may not. A run levels them before it logs.

    `quoted` are the cases that stand in the candidate, which was so given them. `blocked` are those on which the
    baseline's reply was refused, filtered or empty, or was an application's crash or fallback, which says nothing of
    how well it answers. `cut_off` are those on which a judge saw only the start of the candidate's reply.
    """
    # A pool's comparison may stop before it reaches a case that is quoted.
    scored = (at for at in {*quoted, *blocked, *cut_off} if at < len(candidate))
    return sorted(at for at in scored if candidate[at] > baseline[at])


def more_cut_off(candidate: Iterable[int], baseline: Iterable[int]) -> list[int]:
    """The positions where more of the candidate's replies were cut off. Each side gives a position for each."""
    return list(Counter(candidate) - Counter(baseline))
