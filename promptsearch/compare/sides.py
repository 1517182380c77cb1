"""The sides of a comparison. Each is a whole target, since a side may have a model or an application of its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from promptsearch.config.models import ModelConfig, Price
from promptsearch.drafts import Draft
from promptsearch.errors import InputError
from promptsearch.models.prices import prices_of
from promptsearch.prompt.prompt import Prompt
from promptsearch.target import Target
from promptsearch.variant import Variant


@dataclass(frozen=True)
class Side:
    name: str
    target: Target
    """Its live variant, on its task model or application, is what is scored."""
    file: str | None = None
    """Where the text that sets it apart was read from."""

    @property
    def variant(self) -> Variant:
        return self.target.live

    @property
    def path(self) -> str:
        return self.file or self.target.prompt.path


def with_settings(target: Target, **settings: object) -> Target:
    """The target as it would be with these keys in its entry of the config."""
    config = target.project.config
    targets = config.targets | {target.name: target.settings.model_copy(update=settings)}
    return replace(
        target, project=replace(target.project, config=config.model_copy(update={"targets": targets}))
    )


def with_text(target: Target, name: str, text: Prompt) -> Side:
    return Side(text.path, replace(target, live=target.live.with_prompt(text, name)), text.path)


def with_draft(target: Target, draft: Draft) -> Side:
    return with_text(target, draft.name, draft.text)


def with_model(target: Target, name: str, price: Price | None) -> Side:
    """The side that `--model NAME` names: a model of the config, or the task's settings with that model."""
    task = target.project.config.models_of(target.settings).task
    if target.settings.application or task is None:
        raise InputError(
            f"--model: `{target.name}` has no task model to replace. If its application calls the model, "
            "change it there and compare with --base HEAD."
        )
    model = _defined(target).get(name) or _renamed(task, name)
    if price:
        model = model.model_copy(update={"price": price})
    if target.project.config.search.budget.usd and not prices_of(model):
        raise InputError(
            f"--model {name}: its price is unknown, so search.budget.usd cannot be kept. Add --price {name}=2,8 "
            "with its dollars per million input and output tokens, or cap `calls` instead."
        )
    models = target.settings.models.model_copy(update={"task": model, "migrate_to": None})
    return Side(name, with_settings(target, models=models))


def stated_prices(given: Sequence[str], models: Sequence[str]) -> dict[str, Price]:
    """Reads each `--price NAME=INPUT,OUTPUT`."""
    prices = {}
    for each in given:
        found = re.fullmatch(r"(.+)=(\d*\.?\d+), *(\d*\.?\d+)", each)
        if not found or found[1] not in models:
            raise InputError(
                f"--price {each}: give the name of a --model, then its dollars per million input and output "
                f"tokens, as in {models[0] if models else 'NAME'}=0.5,2."
            )
        prices[found[1]] = Price(input=float(found[2]), output=float(found[3]))
    return prices


def _defined(target: Target) -> dict[str, ModelConfig]:
    """The config's models by role and by name. The target's own win, and among them a task model."""
    config = target.project.config
    others = (model for each in config.targets.values() for _, model in each.models if model)
    own = {
        role: model for models in (config.models, target.settings.models) for role, model in models if model
    }
    answering = (own[role] for role in ("migrate_to", "task") if role in own)
    shared = (model for _, model in config.models if model)
    return {model.model: model for model in (*others, *shared, *own.values(), *answering)} | own


def _renamed(task: ModelConfig, name: str) -> ModelConfig:
    """The task's settings for another model. Without a `base_url`, a model of the other vendor goes to that one."""
    vendor = "anthropic" if name.startswith("claude") else "openai"
    if task.provider in ("openai", "anthropic") and not task.base_url and vendor != task.provider:
        kept = task.model_dump(include={"temperature", "max_tokens"})
        return ModelConfig(provider=vendor, model=name, **kept)
    return task.model_copy(update={"model": name, "price": None, "family": None})
