"""What a model's tokens cost: the price that the config states, or else the one that genai-prices lists."""

import json
import re
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from promptsearch.config.models import ModelConfig, Price

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice

LONG_CACHE_WRITE = 2
"""The multiple of the input price for a write that `options` ask the cache to keep for hours."""
PROBE_TOKENS = 1000
"""A request of ordinary length, from whose listed cost the price of a token is worked out."""


def prices_of(config: ModelConfig) -> dict[int, Price]:
    """The prices, by the input tokens above which each applies. Empty when unknown, which is never zero."""
    if config.price:
        prices = {0: config.price}
    elif config.provider == "local":
        prices = {0: Price(input=0, output=0)}
    else:
        prices = _listed(config)
    if re.search(r'"ttl": "\d+h"', json.dumps(config.options)):
        return {start: _with_long_writes(price) for start, price in prices.items()}
    return prices


def _with_long_writes(price: Price) -> Price:
    dearest = max(price.cache_write or 0, LONG_CACHE_WRITE * price.input)
    return price.model_copy(update={"cache_write": dearest})


def _listed(config: ModelConfig) -> dict[int, Price]:
    from genai_prices import Usage, calc_price
    from genai_prices.types import TieredPrices

    probe = Usage(input_tokens=PROBE_TOKENS)
    try:
        # Another server sets its own price for the same model name, so its address decides.
        if config.base_url and config.provider == "openai":
            # Vertex wants the publisher before a name, and the list has Google's own models without it.
            is_vertex = "aiplatform.googleapis.com" in config.base_url
            name = config.model.removeprefix("google/") if is_vertex else config.model
            model = calc_price(probe, name, provider_api_url=config.base_url).model
        else:
            model = calc_price(probe, config.model, provider_id=config.provider).model
    except LookupError:
        return {}
    context = {"service_tier": str(config.options.get("service_tier", "default"))}
    # Some providers charge by the time of day, and a run may last into the dear hours.
    hours = (model.get_prices(datetime.now(UTC) + timedelta(hours=hour), context) for hour in range(24))
    distinct = {repr(each): each for each in hours}.values()
    listed = max(distinct, key=lambda each: each.calc_price(probe)["total_price"])
    tiered = [each for each in vars(listed).values() if isinstance(each, TieredPrices)]
    starts = {0, *(tier.start for each in tiered for tier in each.tiers)}
    prices = {start: _price_at(listed, start + PROBE_TOKENS) for start in sorted(starts)}
    return prices if prices[0].input or prices[0].output else {}


def _price_at(listed: "ModelPrice", tokens: int) -> Price:
    """Works out the prices per million tokens from what a request of this many input tokens costs."""
    from genai_prices import Usage

    def per_million(**parts: int) -> float:
        return float(listed.calc_price(Usage(input_tokens=tokens, **parts))["total_price"] * 10**6 / tokens)

    return Price(
        input=per_million(),
        output=round(per_million(output_tokens=tokens) - per_million(), 9),
        cache_read=per_million(cache_read_tokens=tokens),
        cache_write=per_million(cache_write_tokens=tokens),
    )
