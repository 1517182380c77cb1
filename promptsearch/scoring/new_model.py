"""Stops a migration whose calls the old model answers."""

from collections.abc import Collection

from promptsearch.errors import InputError
from promptsearch.stats.served import served_by_old_model
from promptsearch.target import Target
from promptsearch.variant import OLD_TASK, TASK


def check_new_model_answers(answered_by: Collection[str], target: Target) -> None:
    """Raises InputError when the versions that have answered, each with its role, show one model on both sides."""
    if not (new := target.migrate_to):
        return
    before, after = (
        [each.removeprefix(f"{role}: ") for each in answered_by if each.startswith(f"{role}: ")]
        for role in (OLD_TASK, TASK)
    )
    if version := served_by_old_model(target.task_settings, new.public(), before, after):
        raise InputError(
            f"{target.project.config_path}: targets.{target.name}.models.migrate_to: the server answered the "
            f"calls to `{new.model}` with `{version}`, as it did the old model's, so the new model was not "
            "measured. Check the name, and the server's routing and fallbacks. If both names do mean one "
            "model, change `task` without a migration."
        )
