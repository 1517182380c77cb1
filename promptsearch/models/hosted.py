"""What providers behind HTTP share: keys, and what each failure means."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from promptsearch.config.models import ModelConfig
from promptsearch.errors import InputError, ServiceError
from promptsearch.models.provider import Outage


class MissingKey(InputError):
    pass


def secret(variable: str, role: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not value:
        raise MissingKey(f"models.{role}: the environment variable {variable} is not set. Put the key in it.")
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"models.{role}: {variable} holds characters that no key has. Copy the key again.")
    return value


def api_key(role: str, config: ModelConfig, usual_variable: str) -> str | None:
    """The provider's usual key goes only to the provider. Another server gets the one that its config names."""
    variable = config.api_key_env or (None if config.base_url else usual_variable)
    return secret(variable, role) if variable else None


def redact(text: str, secrets: Iterable[str | None]) -> str:
    """Servers quote keys in their errors, whole or with the middle starred out."""
    for value in filter(None, secrets):
        text = text.replace(value, "[key]")
    return re.sub(r"\bsk-[\w*-]{4,}", "[key]", " ".join(text.split()))[:400]


def status_failure(
    role: str, config: ModelConfig, status: int, said: str, headers: Mapping[str, str]
) -> Exception:
    """`said` is the server's explanation, already redacted."""
    reason = f"it answered HTTP {status}"
    if status == 429 and not re.search(r"insufficient_quota|exceeded your current quota", said):
        return Outage("rate_limit", reason, _retry_after(headers))
    if status in (408, 409) or (status >= 500 and status != 501):
        return Outage("server", reason, _retry_after(headers))
    failed = f"The {role} model `{config.model}` answered HTTP {status}. "
    if status in (401, 403):
        keyless = config.base_url and not config.api_key_env
        cure = (
            f"Name the key's variable in models.{role}.api_key_env."
            if keyless
            else "Check the key and its rights."
        )
        return ServiceError(failed + cure, said)
    if status in (402, 429):
        return ServiceError(failed + "Add credit to the account, then run the same command again.", said)
    if status in (404, 405) or status < 400:
        return ServiceError(
            failed + f"Check `model` and `base_url` (it often ends in /v1) under models.{role}.", said
        )
    return InputError(failed + f"Change the setting that it names under models.{role}.", said)


def connection_failure(error: BaseException) -> Outage:
    cause = type(error.__cause__ or error).__name__
    return Outage(
        "unreachable" if cause.startswith("Connect") else "dropped", f"the connection failed ({cause})"
    )


def _retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        if milliseconds := headers.get("retry-after-ms"):
            return float(milliseconds) / 1000
        value = headers.get("retry-after", "")
        if re.fullmatch(r"[\d.]+", value):
            return float(value)
        return (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return None
