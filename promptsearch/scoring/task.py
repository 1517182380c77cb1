"""What produces an output from a prompt and a case."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from promptsearch.evalset.case import Case
from promptsearch.models.tab import Tab
from promptsearch.prompt.prompt import Prompt

_NOTES = {"length": "the answer was cut off at max_tokens", "refusal": "the model refused"}


class Output(NamedTuple):
    text: str
    note: str = ""
    """How it ended, when that was unusual."""
    trace: str = ""
    """The steps that led to it, for the proposer."""
    crashed: bool = False
    """There is no answer to grade; `note` says why."""


class Task(Protocol):
    async def perform(self, prompt: Prompt, case: Case, tab: Tab) -> Output: ...


class ModelTask:
    """One call to the task model. A refusal or a cut-off answer is that prompt's result."""

    async def perform(self, prompt: Prompt, case: Case, tab: Tab) -> Output:
        reply = await tab.ask("task", prompt.render(case.variables))
        return Output(reply.text, _NOTES.get(reply.finish, ""))
