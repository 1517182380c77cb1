"""A model in one role: its provider, price and limits."""

from __future__ import annotations

import json
from dataclasses import dataclass

from promptsearch.config.models import ModelConfig, Price
from promptsearch.models.access import Access
from promptsearch.models.prices import price_of
from promptsearch.models.provider import Provider
from promptsearch.prompt.tokens import count_tokens

DEFAULT_MAX_TOKENS = 4096
LOCAL_MAX_TOKENS = 256
LOCAL_PROPOSER_TEMPERATURE = 0.8
TOOL_PREAMBLE_TOKENS = 300
"""About what a provider adds to explain tools to its model."""


@dataclass(frozen=True)
class Model:
    name: str
    provider: Provider
    price: Price | None = None
    stated_max_tokens: int | None = None
    timeout: float | None = None
    retry_minutes: float = 0.0
    requests_per_minute: float | None = None
    is_timed: bool = True
    """False when calls wait for each other, so that their latency says nothing about a prompt."""
    server: str = ""
    """Equal for roles that share a server."""
    option_tokens: int = 0
    """What `options`, such as tools and schemas, add to each request."""

    @property
    def max_tokens(self) -> int:
        """Always sent: without it a call has no worst case, and a dollar cap could not be hard."""
        return self.stated_max_tokens or DEFAULT_MAX_TOKENS

    def usd(self, input_tokens: float, output_tokens: float) -> float:
        """What counts against the budget. A dollar cap is refused when a price is unknown."""
        return self.price.of(input_tokens, output_tokens) if self.price else 0.0


def connect(role: str, config: ModelConfig) -> Model:
    """Makes no call and reads no key yet."""
    provider, price = _provider(role, config), price_of(config)
    if config.provider == "local":
        # No timeout: the first call includes the download.
        return Model(config.model, provider, price, config.max_tokens or LOCAL_MAX_TOKENS, is_timed=False)
    return Model(
        config.model,
        provider,
        price,
        config.max_tokens,
        config.timeout,
        config.retry_minutes,
        config.requests_per_minute,
        server=config.base_url or config.provider,
        option_tokens=_option_tokens(config),
    )


def check_key(role: str, config: ModelConfig) -> None:
    """Raises MissingKey now, before other roles have spent anything. It makes no call."""
    Access(role, config)


def _option_tokens(config: ModelConfig) -> int:
    preamble = TOOL_PREAMBLE_TOKENS if "tools" in config.options else 0
    return count_tokens(json.dumps(config.options)) + preamble if config.options else 0


def _provider(role: str, config: ModelConfig) -> Provider:
    if config.provider == "local":
        from promptsearch.models.local import LocalProvider

        default = LOCAL_PROPOSER_TEMPERATURE if role == "proposer" else 0.0
        return LocalProvider(config.model, default if config.temperature is None else config.temperature)

    if config.provider == "anthropic":
        from promptsearch.models.anthropic import AnthropicProvider

        return AnthropicProvider(role, config)

    if config.provider == "azure":
        from promptsearch.models.azure import AzureProvider

        return AzureProvider(role, config)

    from promptsearch.models.openai import OpenAIProvider

    return OpenAIProvider(role, config)
