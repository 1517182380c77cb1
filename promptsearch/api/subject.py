"""What is being improved: a string, or an agent object that has `instructions`."""

import copy
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from promptsearch.api.roles import Chat
from promptsearch.errors import InputError
from promptsearch.user_code import describe


class Agent(Protocol):
    @property
    def instructions(self) -> Any: ...


Run = Callable[[Any, str], str | Awaitable[str]]
"""Gets a copy of the agent and a case's input, and returns the output."""


class Subject:
    """Every check is made here, before any call. Only `apply` ever changes the live agent."""

    def __init__(self, given: str | Agent, run: Run | None, *, will_apply: bool) -> None:
        self._agent: Any = None if isinstance(given, str) else given
        instructions = given if isinstance(given, str) else getattr(given, "instructions", None)
        if not isinstance(instructions, str) or not instructions.strip():
            raise InputError("Give the instructions as text, or an agent whose `instructions` are text.")
        self.instructions = instructions
        if self._agent is None and (will_apply or run):
            raise InputError(
                "`apply` and `run` need an agent object. For text, use `result.best_instructions`."
            )
        if will_apply:
            self._rehearse(copy.copy, "Leave out `apply`, and use `result.best_instructions`.")
        self.chat = self._chat_through(run) if run else None

    def apply(self, instructions: str) -> bool:
        """False when someone changed the agent's instructions meanwhile: theirs stay."""
        if self._agent.instructions != self.instructions:
            return False
        self._agent.instructions = instructions
        return True

    def _chat_through(self, run: Run) -> Chat:
        snapshot = self._rehearse(copy.deepcopy, "In place of `run`, pass a `model` that builds a new agent.")
        if snapshot is self._agent:
            raise InputError("A copy of the agent is the agent itself. Pass a `model` that builds a new one.")

        def agent(messages: list[dict[str, str]]) -> str | Awaitable[str]:
            # A copy for each call, so that no case is answered with the memory of another.
            twin = copy.deepcopy(snapshot)
            twin.instructions = messages[0]["content"]
            return run(twin, messages[1]["content"])

        return agent

    def _rehearse(self, copier: Callable[[Any], Any], cure: str) -> Any:
        try:
            twin = copier(self._agent)
            twin.instructions = self.instructions
        except Exception as error:
            raise InputError(
                f"The agent cannot be copied, or its `instructions` cannot be set. {cure}", describe(error)
            ) from error
        return twin
