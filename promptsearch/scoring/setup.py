"""Builds what scores a target."""

from __future__ import annotations

from promptsearch.errors import InputError
from promptsearch.models.gateway import Gateway
from promptsearch.models.model import Model, connect
from promptsearch.scoring.application.provider import application_model
from promptsearch.scoring.application.task import ApplicationTask
from promptsearch.scoring.conversation import ConversationTask
from promptsearch.scoring.grader import Grader
from promptsearch.scoring.scorer import Scorer
from promptsearch.scoring.task import ModelTask
from promptsearch.target import Target


def scoring_models(target: Target) -> dict[str, Model]:
    """The models that a score needs, by role."""
    application = target.settings.application
    models = {"task": application_model(target, application) if application else _model(target, "task")}
    if target.judged:
        models["judge"] = _model(target, "judge")
    if target.settings.conversation:
        models["user"] = _model(target, "user")
    return models


def make_scorer(target: Target, gateway: Gateway) -> Scorer:
    application, conversation = target.settings.application, target.settings.conversation
    task = ApplicationTask(target, application, gateway) if application else ModelTask()
    return Scorer(
        gateway, ConversationTask(task, conversation.turns) if conversation else task, Grader(target)
    )


def _model(target: Target, role: str) -> Model:
    if (config := getattr(target.models, role)) is None:
        raise InputError(
            f"{target.project.config_path}: target `{target.name}` needs a {role} model. "
            f"Add `models.{role}`, such as {{provider: openai, model: gpt-4.1-mini}}."
        )
    return connect(role, config)
