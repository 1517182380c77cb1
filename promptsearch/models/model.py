"""A model in one role: its config, provider and price."""

from __future__ import annotations

from dataclasses import dataclass

from promptsearch.config.models import ModelConfig, Price
from promptsearch.models.prices import price_of
from promptsearch.models.provider import Provider

DEFAULT_MAX_TOKENS = 4096
LOCAL_MAX_TOKENS = 256
LOCAL_PROPOSER_TEMPERATURE = 0.8


@dataclass(frozen=True)
class Model:
    config: ModelConfig
    provider: Provider
    price: Price | None

    @property
    def max_tokens(self) -> int:
        """Always sent: without it a call has no worst case, and a dollar cap could not be hard."""
        return self.config.max_tokens or (
            LOCAL_MAX_TOKENS if self.config.provider == "local" else DEFAULT_MAX_TOKENS
        )

    def usd(self, input_tokens: float, output_tokens: float) -> float:
        """What counts against the budget. A dollar cap is refused when a price is unknown."""
        return self.price.of(input_tokens, output_tokens) if self.price else 0.0


def connect(role: str, config: ModelConfig) -> Model:
    """Makes no call and reads no key yet."""
    return Model(config, _provider(role, config), price_of(config))


def _provider(role: str, config: ModelConfig) -> Provider:
    if config.provider == "local":
        from promptsearch.models.local import LocalProvider

        default = LOCAL_PROPOSER_TEMPERATURE if role == "proposer" else 0.0
        return LocalProvider(config.model, default if config.temperature is None else config.temperature)

    from promptsearch.models.openai import OpenAIProvider

    return OpenAIProvider(role, config)
