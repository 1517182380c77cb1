"""A target that is measured through more than one call to a task model."""

from __future__ import annotations

import shlex
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from promptsearch.config.models import Price
from promptsearch.config.section import BadKey, Reference, Section


def _words(command: object) -> object:
    return shlex.split(command) if isinstance(command, str) else command


class ApplicationConfig(Section):
    function: Reference | None = None
    """`file.py:name`. It gets the prompt's text and the case, and returns the output."""
    command: Annotated[tuple[str, ...], BeforeValidator(_words)] = ()
    """A program and its arguments. It reads the prompt and the case as JSON, and prints the output."""
    timeout: PositiveFloat = 120
    """Seconds that one call may take."""
    retry_minutes: NonNegativeFloat = 5
    """How long an application that has stopped working is waited for before the run stops."""
    max_usd_per_call: NonNegativeFloat | None = None
    """The most that one call can cost. A dollar cap needs it."""
    price: Price | None = None
    """For an application that reports tokens and not dollars."""

    @model_validator(mode="after")
    def _one_way_to_run(self) -> Self:
        if self.function and self.command:
            raise BadKey("command", "give `function` or `command`, not both.")
        if not self.function and not self.command:
            raise ValueError("give `function: app.py:answer` or `command: [node, app.js]`.")
        return self

    @property
    def name(self) -> str:
        """What the ledger records as the task model."""
        return self.function or shlex.join(self.command)

    @property
    def files(self) -> tuple[str, ...]:
        """The user's files that it names, from the config's folder."""
        return (self.function.rpartition(":")[0],) if self.function else ()


class ConversationConfig(Section):
    turns: Annotated[int, Field(ge=1, le=50)] = 4
    """The most replies that the assistant gives in one conversation."""
    scenarios: PositiveInt = 10
    """The most tuning scenarios that a trial is scored on."""
