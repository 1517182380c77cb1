"""Small phrases that every rendering of a run shares."""

from collections.abc import Callable

from promptsearch.records.entries import ModelSettings
from promptsearch.records.manifest import Claims, Scores, Spend
from promptsearch.records.run import TrialRecord
from promptsearch.terminal import dollars, percent, points

RECALL_HEADER = ("Label", "Cases", "Baseline", "Chosen", "Change")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(minutes: float) -> str:
    if minutes < 1.5:
        return f"{minutes * 60:.0f} s"
    if minutes < 90:
        return f"{minutes:.0f} min"
    if minutes < 48 * 60:
        return f"{minutes / 60:.1f} h"
    return f"{minutes / 60 / 24:.1f} days"


def cost(usd: float | None) -> str:
    return "cost unknown" if usd is None else dollars(usd)


def spent(spend: Spend) -> str:
    return f"{count(spend.calls, 'call')}, {cost(spend.usd)}, {duration(spend.minutes)}"


def trial_name(trial: TrialRecord) -> str:
    return trial.origin if trial.seed is None else f"seed {trial.seed}, trial {trial.trial}"


def model_name(settings: ModelSettings) -> str:
    return str(settings.get("model", "unknown"))


def recall_rows(scores: Scores, quote: Callable[[str], str] = str) -> list[tuple[str, ...]]:
    """A row for each label, the largest fall first. `quote` escapes the label."""
    changes = {label: each.proposed - each.baseline for label, each in scores.labels.items()}
    return [
        (
            quote(label),
            f"{each.cases:,}",
            percent(each.baseline),
            percent(each.proposed),
            f"{points(changes[label])} pts",
        )
        for label, each in sorted(scores.labels.items(), key=lambda item: changes[item[0]])
    ]


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:].removesuffix('.')}."


def blocked_as(claims: Claims) -> str:
    """What the replies that count as blocked were."""
    is_application = claims.task.get("provider") == "application"
    return "empty or lost to a crash" if is_application else "refused, filtered or empty"
