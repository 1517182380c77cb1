"""Holds the chosen prompt to the other targets that use the same text, since a merge changes theirs too."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from promptsearch import terminal
from promptsearch.constraints import Rejection, check_constraints
from promptsearch.errors import InputError, PromptsearchError
from promptsearch.places import locate_texts
from promptsearch.proof.recheck import regressions, validation_gain
from promptsearch.runtime import Runtime, scoring_models
from promptsearch.scoring.apart import kept_apart
from promptsearch.target import Target, load_target
from promptsearch.variant import Variant

MOST_CASES = 100
"""Enough to show a clear loss, and few enough for a budget that was set for a search."""


class OtherTargets(NamedTuple):
    """What the other targets say of a winner."""

    rejection: Rejection | None = None
    untried: tuple[str, ...] = ()
    """The names of those that could not be run."""


async def try_on_other_targets(winner: Variant, target: Target) -> OtherTargets:
    """Rejects a winner that breaks another target's constraints, or is clearly worse on its validation cases."""
    untried = []
    for name, settings in target.project.config.targets.items():
        try:
            texts = _shared_texts(winner, target, name) if settings.enabled and name != target.name else None
            fault = await _fault_on(load_target(target.project, name), texts, target) if texts else None
        except PromptsearchError as error:  # A target that is broken must not hold up the others.
            terminal.note(f"warning: the chosen prompt could not be tried on the target `{name}`. {error}")
            untried.append(name)
            continue
        if fault:
            detail = f"on `{name}`, which has the same prompt, {fault}"
            terminal.note(f"The chosen prompt is rejected: {detail}.")
            return OtherTargets(Rejection("other_target", detail))
    return OtherTargets(untried=tuple(untried))


async def _fault_on(other: Target, texts: Mapping[str, str], target: Target) -> str | None:
    """A clause that says why the texts do not suit the `other` target. Its own budget pays."""
    try:
        variant = other.live.with_texts(texts)
    except InputError:
        return "it is no valid template"
    if broken := check_constraints(variant, other.live, other.settings, cases=()):
        return broken.detail
    # The two may split one file in different ways, and no case of this run's holdout may be scored here.
    held_out = target.evalset.holdout.aliases
    cases = [case for case in other.evalset.validation if case.hash not in held_out][:MOST_CASES]
    guarded = [case for case in other.evalset.seen if case.must_not_regress and case.hash not in held_out]
    if not (cases or guarded):
        return None
    other = replace(_on_its_present_model(other), evalset=replace(other.evalset, validation=tuple(cases)))
    with kept_apart():
        async with Runtime(other, scoring_models(other)) as runtime:
            if worse := await regressions(variant, guarded, other, runtime.scorer):
                return f"it does worse on {worse} of the cases that must not regress"
            if not cases:
                return None
            gain, interval = await validation_gain(variant, other, runtime.scorer)
    terminal.note(
        f"The target `{other.name}` has this prompt too. On its validation cases the change is "
        f"{terminal.points(gain)} points ({runtime.meter.spent.calls:,.0f} calls)."
    )
    return f"it loses {-100 * gain:.1f} points" if interval.high < 0 else None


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
