"""In a migration the task model is the new one, and only the baseline runs on the model being left."""

from __future__ import annotations

from promptsearch.prompt.prompt import Prompt

OLD_TASK = "old task"
"""The role of the model being left."""


class OnOldModel(Prompt):
    """Never equal to the same text on the new model, so their results stay apart."""

    @classmethod
    def of(cls, prompt: Prompt) -> OnOldModel:
        return cls(prompt.text, prompt.suffix, prompt.syntax, prompt.path)


def task_role(prompt: Prompt) -> str:
    return OLD_TASK if isinstance(prompt, OnOldModel) else "task"
