"""A target that is measured through more than one call to a task model."""

from __future__ import annotations

from pydantic import PositiveInt

from promptsearch.config.section import Reference, Section


class ApplicationConfig(Section):
    function: Reference | None = None

    @property
    def name(self) -> str:
        """What the ledger records as the task model."""
        return self.function or "application"

    @property
    def files(self) -> tuple[str, ...]:
        """The user's files that it names, from the config's folder."""
        return (self.function.rpartition(":")[0],) if self.function else ()


class ConversationConfig(Section):
    scenarios: PositiveInt = 10
    """The most tuning scenarios that a trial is scored on."""
