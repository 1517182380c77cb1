"""A model in one role: its provider, price and limits."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from promptsearch.config.models import ModelConfig, Price
from promptsearch.models.access import Access
from promptsearch.models.prices import prices_of
from promptsearch.models.provider import Provider
from promptsearch.models.retirement import retirement_notice
from promptsearch.prompt.message import AnyMessage
from promptsearch.prompt.tokens import (
    TOOL_PREAMBLE_TOKENS,
    count_image_tokens,
    count_message_tokens,
    count_tokens,
    count_tool_tokens,
)
from promptsearch.prompt.tools import Tool

DEFAULT_MAX_TOKENS = 4096
"""Room for a long answer or some reasoning, yet within what most hosted models allow."""
LOCAL_MAX_TOKENS = 256
"""A small model that rambles would hold up a CPU for minutes."""
LOCAL_PROPOSER_TEMPERATURE = 0.8
"""At 0 every seed would propose the same text."""
IMAGE_WEIGHTS = {"gpt-4o-mini": 33}
"""Such a model counts so many times the usual tokens for an image, which then costs as much as on its sibling."""


@dataclass(frozen=True)
class Model:
    """A provider, with what the gateway needs to price, pace and retry its calls."""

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
    check_key: Callable[[], object] = lambda: None
    """Raises MissingKey if its key is not set. It makes no call."""
    long_prices: Mapping[int, Price] = field(default_factory=dict)
    """The prices that take the place of `price` above so many input tokens."""
    caches: bool = False
    """Whether the start that requests share is cheaper to send again."""
    retirement: str = ""
    """A notice that the model is being shut down."""
    config_key: str = ""
    """Its key under `models`. In a migration that is not the role that it plays."""

    @property
    def max_tokens(self) -> int:
        """The limit on a reply. It is always sent, so that each call has a worst-case cost."""
        return self.stated_max_tokens or DEFAULT_MAX_TOKENS

    @property
    def image_weight(self) -> int:
        return next((weight for name, weight in IMAGE_WEIGHTS.items() if name in self.name), 1)

    def input_tokens(self, messages: Sequence[AnyMessage], tools: Sequence[Tool]) -> int:
        """Estimates what a request is billed as."""
        for_images = (self.image_weight - 1) * count_image_tokens(messages)
        return count_message_tokens(messages) + for_images + count_tool_tokens(tools) + self.option_tokens

    def usd(self, input_tokens: float, output_tokens: float, read: float = 0, written: float = 0) -> float:
        """What the tokens cost. An unknown price counts as 0, since a dollar cap is then refused.

        `read` and `written` are the parts of the input that came from the prompt cache and went into it.
        """
        passed = [start for start in self.long_prices if input_tokens > start]
        price = self.long_prices[max(passed)] if passed else self.price
        return price.of(input_tokens, output_tokens, read, written) if price else 0.0

    def worst_usd(self, input_tokens: float, output_tokens: float) -> float:
        """The most that the tokens can cost, whatever the cache does with them."""
        written = self.usd(input_tokens, output_tokens, written=input_tokens)
        return max(written, self.usd(input_tokens, output_tokens))


def connect(role: str, config: ModelConfig) -> Model:
    """Builds the model that a config describes. It makes no call and reads no key yet."""
    prices = prices_of(config)
    price = prices.pop(0, None)
    provider = _provider(role, config, price)
    is_discounted = price is not None and price.of(1, 0, read=1) < price.of(1, 0)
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
        check_key=lambda: Access(role, config),
        long_prices=prices,
        caches=is_discounted or config.provider == "anthropic",
        retirement=retirement_notice(role, config.model),
        config_key=role,
    )


def _option_tokens(config: ModelConfig) -> int:
    preamble = TOOL_PREAMBLE_TOKENS if "tools" in config.options else 0
    return count_tokens(json.dumps(config.options)) + preamble if config.options else 0


def _provider(role: str, config: ModelConfig, price: Price | None) -> Provider:
    """Imports only the provider that is used: each library is slow to load."""
    if config.provider == "local":
        from promptsearch.models.local import LocalProvider

        default = LOCAL_PROPOSER_TEMPERATURE if role == "proposer" else 0.0
        return LocalProvider(config.model, default if config.temperature is None else config.temperature)

    if config.provider == "anthropic":
        from promptsearch.models.anthropic import AnthropicProvider

        return AnthropicProvider(role, config, price)

    if config.provider == "azure":
        from promptsearch.models.azure import AzureProvider

        return AzureProvider(role, config, price)

    from promptsearch.models.openai import OpenAIProvider

    return OpenAIProvider(role, config, price)
