"""Opens models, keys, gateway, scorer and meter, for every command that calls a model."""

from collections.abc import Mapping
from functools import cached_property
from typing import Self

from promptsearch.budget.meter import Meter
from promptsearch.budget.plan import meter_of
from promptsearch.errors import InputError
from promptsearch.models.gateway import Gateway
from promptsearch.models.model import Model, connect
from promptsearch.scoring.application.provider import application_model
from promptsearch.scoring.application.task import ApplicationTask
from promptsearch.scoring.conversation import ConversationTask
from promptsearch.scoring.evals import eval_process
from promptsearch.scoring.grader import Grader
from promptsearch.scoring.naming import RowNamingTask
from promptsearch.scoring.reads import ReadGuard
from promptsearch.scoring.scorer import Scorer
from promptsearch.scoring.task import ModelTask, Task, roomier
from promptsearch.target import Target
from promptsearch.variant import OLD_TASK


class Runtime:
    """One command's way to a target's models. Use it with `async with`, which closes them."""

    def __init__(
        self,
        target: Target,
        models: Mapping[str, Model],
        meter: Meter | None = None,
        grader: Grader | None = None,
        *,
        proves: bool = False,
    ) -> None:
        """Raises MissingKey now, before any role has spent anything. The default meter has the whole budget.

        If it `proves`, the user's code may read only those files of the repository that the result is pinned to.
        """
        for model in models.values():
            model.check_key()
        self.target, self._grader = target, grader
        self._guard = ReadGuard(target, proves=proves) if proves or target.settings.application else None
        self.meter = meter or meter_of(target, models)
        self.gateway = Gateway(models, self.meter, target.project.config.search.concurrency)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await self.gateway.__aexit__()
        finally:
            eval_process.close_all()

    @cached_property
    def scorer(self) -> Scorer:
        """Made on first use, since `calibrate` and `doctor` may have no task model."""
        target, gateway = self.target, self.gateway
        application, conversation = target.settings.application, target.settings.conversation
        assistant = (
            ApplicationTask(target, application, gateway) if application else ModelTask(target.settings.evals)
        )
        task: Task = assistant
        longer_task: Task = assistant
        if conversation:
            task, longer_task = (ConversationTask(assistant, times * conversation.turns) for times in (1, 2))
        elif not application and (model := gateway.models.get("task")):
            longer_task = ModelTask(target.settings.evals, roomier(model.max_tokens))
        return Scorer(gateway, RowNamingTask(task), self._grader or Grader(target), self._guard, longer_task)


def scoring_models(target: Target) -> dict[str, Model]:
    """Returns the models that scoring a case needs, by role. It makes no call and reads no key."""
    application = target.settings.application
    models = {"task": application_model(target, application) if application else _model(target, "task")}
    if target.judged:
        models["judge"] = _model(target, "judge")
    if target.settings.conversation:
        models["user"] = _model(target, "user")
    return models


def proving_models(target: Target) -> dict[str, Model]:
    """As `scoring_models`, but in a migration the task is the new model, and the old one has a role of its own."""
    models = scoring_models(target)
    if target.migrate_to:
        models |= {"task": connect("migrate_to", target.migrate_to), OLD_TASK: models["task"]}
    return models


def _model(target: Target, role: str) -> Model:
    if (config := getattr(target.models, role)) is None:
        raise InputError(
            f"{target.project.config_path}: target `{target.name}` needs a {role} model. "
            f"Add `models.{role}`, such as {{provider: openai, model: gpt-6-luna}}."
        )
    return connect(role, config)
