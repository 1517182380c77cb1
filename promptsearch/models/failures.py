"""What a server's error means: one case's result, a fault that may pass, or one that the user must cure."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from promptsearch.config.models import ModelConfig
from promptsearch.errors import Defunct, InputError, ServiceError
from promptsearch.models.provider import Outage, Reply
from promptsearch.models.symptoms import FILTERED, TOO_LONG


def _any_of(*wordings: str) -> re.Pattern[str]:
    return re.compile("|".join(wordings), re.IGNORECASE)


_FILTERED = _any_of(
    r"content[_ ](filter|policy|management policy)",
    "flagged as potentially violating",
    "misalignment_policy_violation",
    "PROHIBITED_CONTENT",
)
_MODERATED = _any_of("flagged_input", "requires moderation", "content_policy_violation")
_TOO_LONG = _any_of(
    r"context[ _](length|window|size|limit)",
    "(prompt|input) is too long",
    "input token count.* exceeds",
    "maximum model length",
    r"must have less than \d+ tokens",
    "string_above_max_length",
)
_EMPTY = _any_of("must (have|be) non-empty", "must contain non-whitespace")
_OUT_OF_TOKENS = "Could not finish the message because max_tokens"
_SPEND_LIMIT = _any_of(
    r"(spend|usage)_limit_(reached|exceeded)", r"reached your specified (\w+ )?API usage limits"
)
_NO_CREDIT = _any_of(
    "insufficient_quota", "credit balance is too low", "credit_balance_exhausted", "billing_not_active"
)
_ON_HOLD = _any_of(
    "organization_on_hold", "account_deactivated", "organization has been disabled", "access_terminated"
)
_BAD_KEY = _any_of("API key not valid", "Incorrect API key")


def result_of_case(config: ModelConfig, status: int, complaint: str) -> Reply | None:
    """The reply that stands for an error that only this request meets. None for any other error."""
    is_bad_request = status in (400, 422)
    if (is_bad_request and _FILTERED.search(complaint)) or (status == 403 and _MODERATED.search(complaint)):
        # Only Azure bills a request that its filter stops.
        return Reply("", "refusal", note=FILTERED, usd=None if config.provider == "azure" else 0.0)
    # A request that is over a whole minute's allowance of tokens would be refused for ever.
    is_over_the_rate = status == 429 and "Request too large" in complaint
    if status == 413 or is_over_the_rate or (is_bad_request and _TOO_LONG.search(complaint)):
        return Reply("", "refusal", note=TOO_LONG, usd=0.0)
    if is_bad_request and _EMPTY.search(complaint):
        return Reply("", "refusal", note="the server takes no empty message", usd=0.0)
    if is_bad_request and _OUT_OF_TOKENS in complaint:
        return Reply("", "length")
    return None


def status_failure(
    role: str, config: ModelConfig, status: int, complaint: str, said: str, headers: Mapping[str, str]
) -> Exception:
    """An Outage if the status may pass, or else an error with its cure. `said` is the complaint, fit to show."""
    failed, settings = f"The {role} model `{config.model}` answered HTTP {status}. ", f"models.{role}"
    if _SPEND_LIMIT.search(complaint):
        cure = "Raise it with the provider, or wait until it resets, then run the same command again."
        return ServiceError(f"{failed}The account has reached its spend limit. {cure}", said)
    if status == 402 or _NO_CREDIT.search(complaint):
        return ServiceError(f"{failed}Add credit to the account, then run the same command again.", said)
    if _ON_HOLD.search(complaint):
        return ServiceError(f"{failed}The account is suspended. Ask the provider to restore it.", said)
    if status in (408, 409, 429) or (status >= 500 and status != 501):
        reason = f"it answered HTTP {status}"
        return Outage("rate_limit" if status == 429 else "server", reason, _retry_after(headers), said)
    if status in (401, 403) or _BAD_KEY.search(complaint):
        if config.key_variable or config.token_credential:
            return ServiceError(f"{failed}Check {config.key_variable or 'the sign-in'} and its rights.", said)
        return ServiceError(f"{failed}Name the key's variable in {settings}.api_key_env.", said)
    if status in (404, 405, 501) or status < 400:
        hint = " (it often ends in /v1)" if config.provider == "openai" else ""
        return Defunct(f"{failed}Check `model` and `base_url`{hint} under {settings}.", said)
    return InputError(f"{failed}Change the setting under {settings}, or the case, that it objects to.", said)


def connection_failure(error: BaseException) -> Outage:
    """The outage for a failed connection: `dropped` if the request may have been sent."""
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
