"""The `models` section."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    JsonValue,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from promptsearch.config.section import BadKey, Section

USUAL_KEYS = {"openai": "OPENAI_API_KEY", "azure": "AZURE_OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}", re.ASCII)
USUAL_CACHE_WRITE = 1.25
"""The multiple of the input price that OpenAI and Anthropic both bill for a write to the prompt cache."""

_HOSTED_KEYS = ("base_url", "api_key_env", "headers", "options")
_AZURE_KEYS = ("api_version", "token_credential")
# Request fields that `options` refuses, with the cure. Each would change a result or its cost unrecorded.
_RESERVED_OPTIONS = {
    **dict.fromkeys(("model", "temperature"), "Set it beside `provider`."),
    **dict.fromkeys(("max_tokens", "max_completion_tokens"), "Set `max_tokens` beside `provider`."),
    **dict.fromkeys(("messages", "system"), "Put the text in the prompt."),
    **dict.fromkeys(("n", "best_of"), "For several samples, set `search.repeats`."),
    "stream": "Replies are read whole, so remove it.",
}


def _address(url: str) -> str:
    if not re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/[^\s?#]*)?", url):
        raise ValueError(
            "write it like https://HOST/v1, with no password or query. Keys go in `api_key_env` or `headers`."
        )
    return url


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise ValueError("give the name of an environment variable, such as MY_KEY, and not the key itself.")
    return name


class Price(Section):
    """US dollars per million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    """Reasoning is billed as output."""
    cache_read: NonNegativeFloat | None = None
    """Input that is read from the prompt cache. Left out, it counts at the price of `input`."""
    cache_write: NonNegativeFloat | None = None
    """Input that is written to the prompt cache. Left out, it counts at 1.25 times `input`."""

    def of(self, input_tokens: float, output_tokens: float, read: float = 0, written: float = 0) -> float:
        """The dollars that these tokens cost. `read` and `written` are the input's parts that used the cache."""
        per_read = self.input if self.cache_read is None else self.cache_read
        per_write = self.input * USUAL_CACHE_WRITE if self.cache_write is None else self.cache_write
        fresh = max(0, input_tokens - read - written)
        return (
            fresh * self.input + read * per_read + written * per_write + output_tokens * self.output
        ) / 1e6


class ModelConfig(Section):
    """A model, how to reach it, and how it is asked."""

    provider: Literal["openai", "azure", "anthropic", "local"]
    model: str
    """For `azure`, the deployment's name."""
    base_url: Annotated[str, AfterValidator(_address)] | None = None
    """Any server that speaks the provider's API."""
    api_key_env: Annotated[str, AfterValidator(_variable)] | None = None
    """The name of the environment variable that holds the key."""
    api_version: Annotated[str, BeforeValidator(str)] | None = None
    """For `azure`, such as 2024-10-21."""
    token_credential: bool = False
    """For `azure`: sign in with Microsoft Entra ID in place of a key."""
    headers: dict[str, str] = {}
    """Sent with each request. `${NAME}` in a value is that environment variable."""
    temperature: NonNegativeFloat | None = None
    """Left out, the provider's own default applies."""
    max_tokens: PositiveInt | None = None
    options: dict[str, JsonValue] = {}
    """Further fields of the request, such as `response_format` or `tools`."""
    price: Price | None = None
    timeout: PositiveFloat = 120
    """Seconds to wait for one reply."""
    retry_minutes: NonNegativeFloat = 5
    """How long a call is retried through an outage before the run stops."""
    requests_per_minute: PositiveFloat | None = None
    family: str | None = None
    """Such as `gpt` or `claude`, when the model's name does not tell."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        unused_keys = {"azure": (), "local": _HOSTED_KEYS + _AZURE_KEYS}.get(self.provider, _AZURE_KEYS)
        for key in unused_keys:
            if getattr(self, key):
                raise BadKey(key, f"the `{self.provider}` provider has no use for `{key}`. Remove it.")
        if self.provider == "azure" and not self.api_version:
            raise BadKey("provider", "`azure` needs `api_version`, such as 2024-10-21. Add it.")
        if self.token_credential and self.api_key_env:
            raise BadKey("token_credential", "it takes the place of `api_key_env`. Keep one of them.")
        for name, cure in _RESERVED_OPTIONS.items():
            if name in self.options:
                raise BadKey("options", f"`{name}` cannot be an option. {cure}")
        for name, value in self.headers.items():
            if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and re.fullmatch(r"[ -~]+", value)):
                raise BadKey("headers", "write each as `X-Name: value`, in ASCII and on one line.")
            if "${" in VARIABLE.sub("", value):
                raise BadKey("headers", "write an environment variable as ${NAME}.")
        return self

    @property
    def key_variable(self) -> str | None:
        """The variable that holds the key. A provider's usual key is never sent to another server."""
        is_usual = not (self.base_url or self.token_credential)
        return self.api_key_env or (USUAL_KEYS.get(self.provider) if is_usual else None)

    @property
    def header_variables(self) -> list[str]:
        return [name for value in self.headers.values() for name in VARIABLE.findall(value)]

    @property
    def samples(self) -> bool:
        """Whether the same request may get another reply. Hosted models sample unless told not to."""
        return self.provider != "local" if self.temperature is None else self.temperature > 0

    def behaviour(self) -> dict[str, Any]:
        """The settings that can change a reply."""
        access = {"api_key_env", "token_credential", "headers"}
        return self.stated(
            without={*access, "price", "timeout", "retry_minutes", "requests_per_minute", "family"}
        )

    def public(self) -> dict[str, Any]:
        """What is recorded in the ledger and manifest. An address may hold a secret, so it is left out."""
        return {key: value for key, value in self.behaviour().items() if key != "base_url"}


class Models(Section):
    """The model for each role."""

    task: ModelConfig | None = None
    """The model that the prompt is for."""
    proposer: ModelConfig | None = None
    """The model that writes candidates."""
    judge: ModelConfig | None = None
    """The model that grades outputs, when an eval needs one."""
    user: ModelConfig | None = None
    """The model that plays the user in a conversation."""
