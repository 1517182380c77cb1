"""Whether a judged gain is one that the judge can tell from noise."""

from collections.abc import Mapping, Sequence

from promptsearch.records.record import rounded
from promptsearch.records.terms import ResolutionCheck

Resolutions = Mapping[str, float | None]
"""By judged eval. One that was never calibrated is absent; one that ranked no gap reliably has None."""
Judged = Mapping[str, Sequence[Sequence[float]]]
"""By judged eval, each case's score on each repeat."""


def check_resolution(
    baseline: Judged, candidate: Judged, resolutions: Resolutions
) -> dict[str, ResolutionCheck]:
    """One result per judged eval."""
    checks = {}
    for label in sorted({*baseline, *candidate}):
        if label not in resolutions:
            checks[label] = ResolutionCheck(result="skipped")
            continue
        resolution = resolutions[label]
        cases = zip(baseline.get(label, ()), candidate.get(label, ()), strict=False)
        improved = 0 if resolution is None else sum(_improved(old, new, resolution) for old, new in cases)
        checks[label] = ResolutionCheck(
            result="passed" if improved else "failed", resolution=resolution, improved=improved
        )
    return checks


def is_below_resolution(checks: Mapping[str, ResolutionCheck]) -> bool:
    """A calibrated judge saw no gain that it can resolve, and no other judge did."""
    results = {check.result for check in checks.values()}
    return "failed" in results and "passed" not in results


def resolution_notes(judges: Sequence[str], resolutions: Resolutions, margin: float) -> list[str]:
    """What a run says of each judge before it starts."""
    notes = []
    for label in judges:
        if label not in resolutions:
            notes.append(
                f"Judge `{label}` is not calibrated in its present form, so its resolution check is skipped. "
                "See `promptsearch calibrate`."
            )
        elif (resolution := resolutions[label]) is None:
            notes.append(f"warning: judge `{label}` ranked no gap reliably. Its scores are not evidence.")
        else:
            notes.append(f"Judge `{label}` has a resolution of {resolution * 100:g} points.")
            if resolution > margin:
                notes.append(
                    f"warning: that is above the margin of {margin * 100:g}, so a gain may pass the margin "
                    "and still be too small for this judge to see."
                )
    return notes


def _improved(old: Sequence[float], new: Sequence[float], resolution: float) -> bool:
    if not old or len(old) != len(new):
        return False
    return all(rounded(after - before) >= resolution for before, after in zip(old, new, strict=True))
