"""What each HTTP failure means: a fault that may pass, or one with a cure."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from promptsearch.config.models import ModelConfig
from promptsearch.errors import InputError, ServiceError
from promptsearch.models.provider import Outage

_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low")
_BAD_KEY = re.compile(r"API key not valid|Incorrect API key", re.IGNORECASE)
_TOO_LONG = re.compile(r"context[ _](length|window|size)|prompt is too long", re.IGNORECASE)


def status_failure(
    role: str, config: ModelConfig, status: int, said: str, headers: Mapping[str, str]
) -> Exception:
    """`said` is the server's explanation, with the keys taken out."""
    failed, settings = f"The {role} model `{config.model}` answered HTTP {status}. ", f"models.{role}"
    if status == 402 or _NO_CREDIT.search(said):
        return ServiceError(f"{failed}Add credit to the account, then run the same command again.", said)
    if status in (408, 409, 429) or (status >= 500 and status != 501):
        reason = f"it answered HTTP {status}"
        return Outage("rate_limit" if status == 429 else "server", reason, _retry_after(headers), said)
    if status in (401, 403) or _BAD_KEY.search(said):
        if config.key_variable or config.token_credential:
            return ServiceError(f"{failed}Check {config.key_variable or 'the sign-in'} and its rights.", said)
        return ServiceError(f"{failed}Name the key's variable in {settings}.api_key_env.", said)
    if status in (404, 405, 501) or status < 400:
        hint = " (it often ends in /v1)" if config.provider == "openai" else ""
        return ServiceError(f"{failed}Check `model` and `base_url`{hint} under {settings}.", said)
    if status == 413 or _TOO_LONG.search(said):
        return InputError(
            f"{failed}The request does not fit the model. Shorten the longest cases, lower "
            f"{settings}.max_tokens, or cap candidates with constraints.max_tokens.",
            said,
        )
    return InputError(f"{failed}Change the setting that it names under {settings}.", said)


def connection_failure(error: BaseException) -> Outage:
    cause = type(error.__cause__ or error).__name__
    never_sent = cause.startswith(("Connect", "Proxy", "Unsupported"))
    return Outage("unreachable" if never_sent else "dropped", f"the connection failed ({cause})")


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) / per_second
    try:
        return (parsedate_to_datetime(headers.get("retry-after", "")) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return None
