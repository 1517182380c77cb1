"""What a model costs. An unknown price is None, never zero."""

from __future__ import annotations

from promptsearch.config.models import ModelConfig, Price


def price_of(config: ModelConfig) -> Price | None:
    if config.price:
        return config.price
    if config.provider == "local":
        return Price(input=0, output=0)

    from genai_prices import Usage, calc_price

    def per_million(usage: Usage) -> float:
        # Another server sets its own price for the same model name, so its address decides.
        if config.base_url and config.provider == "openai":
            found = calc_price(usage, config.model, provider_api_url=config.base_url)
        else:
            found = calc_price(usage, config.model, provider_id=config.provider)
        return float(found.total_price * 1000)

    try:
        price = Price(
            input=per_million(Usage(input_tokens=1000)), output=per_million(Usage(output_tokens=1000))
        )
    except LookupError:
        return None
    return price if price.input or price.output else None
