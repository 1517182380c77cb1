"""Holds the chosen prompt to the other targets that use the same text, since a merge changes theirs too."""

from collections.abc import Mapping
from dataclasses import replace

from promptsearch import terminal
from promptsearch.constraints import Rejection
from promptsearch.errors import PromptsearchError
from promptsearch.places import locate_texts
from promptsearch.proof.recheck import validation_gain
from promptsearch.runtime import Runtime, scoring_models
from promptsearch.scoring.apart import kept_apart
from promptsearch.target import Target, load_target
from promptsearch.variant import Variant


async def objection_of_other_targets(winner: Variant, target: Target) -> Rejection | None:
    """Rejects a winner that is clearly worse on another target's validation cases. That target's budget pays."""
    for name, settings in target.project.config.targets.items():
        try:
            texts = _shared_texts(winner, target, name) if settings.enabled and name != target.name else None
            rejection = await _objection_of(load_target(target.project, name), texts) if texts else None
        except PromptsearchError as error:  # A target that is broken must not hold up the others.
            terminal.note(f"warning: the chosen prompt could not be tried on the target `{name}`. {error}")
            continue
        if rejection:
            terminal.note(f"The chosen prompt is rejected: {rejection.detail}.")
            return rejection
    return None


async def _objection_of(other: Target, texts: Mapping[str, str]) -> Rejection | None:
    other = _on_its_present_model(other)
    if not other.evalset.validation:
        return None
    with kept_apart():
        async with Runtime(other, scoring_models(other)) as runtime:
            gain, interval = await validation_gain(other.live.with_texts(texts), other, runtime.scorer)
    terminal.note(
        f"The target `{other.name}` has this prompt too. On its validation cases the change is "
        f"{terminal.points(gain)} points ({runtime.meter.spent.calls:,.0f} calls)."
    )
    detail = f"it loses {-100 * gain:.1f} points on `{other.name}`, which has the same prompt"
    return Rejection("other_target", detail) if interval.high < 0 else None


def _shared_texts(winner: Variant, target: Target, other: str) -> dict[str, str]:
    """The texts that the winner changes, by their names in the other target."""
    changed = {
        target.places.by_name[name]: winner.text(name).text for name in winner.changed_from(target.live)
    }
    by_place = {(each.path, each.key): text for each, text in changed.items()}
    places = locate_texts(target.project, target.project.config.targets[other]).by_name
    return {
        name: by_place[each.path, each.key]
        for name, each in places.items()
        if (each.path, each.key) in by_place
    }


def _on_its_present_model(target: Target) -> Target:
    """The target without any migration that it has planned."""
    settings = target.settings.model_copy(
        update={"models": target.settings.models.model_copy(update={"migrate_to": None})}
    )
    config = target.project.config.model_copy(update={"targets": {target.name: settings}})
    return replace(target, project=replace(target.project, config=config))
