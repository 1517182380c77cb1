"""Builds what scores a target."""

from __future__ import annotations

from promptsearch.errors import InputError
from promptsearch.models.gateway import Gateway
from promptsearch.models.model import Model, connect
from promptsearch.scoring.grader import Grader
from promptsearch.scoring.scorer import Scorer
from promptsearch.scoring.task import ModelTask
from promptsearch.target import Target


def scoring_models(target: Target) -> dict[str, Model]:
    """The models that a score needs, by role."""
    models = {}
    for role in ("task", "judge") if target.judged else ("task",):
        if (config := getattr(target.models, role)) is None:
            raise InputError(
                f"{target.project.config_path}: target `{target.name}` needs a {role} model. "
                f"Add `models.{role}`, such as {{provider: openai, model: gpt-4.1-mini}}."
            )
        models[role] = connect(role, config)
    return models


def make_scorer(target: Target, gateway: Gateway) -> Scorer:
    return Scorer(gateway, ModelTask(), Grader(target))
