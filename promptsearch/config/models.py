"""The `models` section."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from promptsearch.config.section import Section


class Price(Section):
    """US dollars per million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


class ModelConfig(Section):
    provider: Literal["openai", "local"]
    model: str
    base_url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    """Any server that speaks the provider's API."""
    api_key_env: Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")] | None = None
    """The name of the environment variable that holds the key."""
    temperature: NonNegativeFloat | None = None
    """Left out, the provider's own default applies."""
    max_tokens: PositiveInt | None = None
    price: Price | None = None
    timeout: PositiveFloat = 120
    """Seconds to wait for one reply."""
    retry_minutes: NonNegativeFloat = 5
    """How long a call is retried through an outage before the run stops."""
    requests_per_minute: PositiveFloat | None = None
    family: str | None = None
    """Such as `gpt` or `claude`, when the model's name does not tell."""

    @property
    def samples(self) -> bool:
        """Whether the same request may get another reply. Hosted models sample unless told not to."""
        return self.provider != "local" if self.temperature is None else self.temperature > 0

    def behaviour(self) -> dict[str, Any]:
        """The settings that can change a reply."""
        return self.stated(
            without={"api_key_env", "price", "timeout", "retry_minutes", "requests_per_minute", "family"}
        )

    def public(self) -> dict[str, Any]:
        """What is recorded in the ledger and manifest. An address may hold a secret, so it is left out."""
        return {key: value for key, value in self.behaviour().items() if key != "base_url"}


class Models(Section):
    task: ModelConfig | None = None
    """The model that the prompt is for."""
    proposer: ModelConfig | None = None
    """The model that writes candidates."""
    judge: ModelConfig | None = None
    """The model that grades outputs, when an eval needs one."""
    user: ModelConfig | None = None
    """The model that plays the user in a conversation."""

    def overridden_by(self, other: Models) -> Models:
        return self.model_copy(update={role: model for role, model in other if model is not None})
