"""What providers behind HTTP share: headers, refused parameters, and what each failure means."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any

import httpx2

from promptsearch import terminal
from promptsearch.config.models import ModelConfig
from promptsearch.errors import InputError, ServiceError
from promptsearch.models.access import Access
from promptsearch.models.provider import Outage, Reply, Request

Body = dict[str, Any]

_PROTOCOL_HEADERS = {
    *("host", "accept", "accept-encoding", "connection", "content-length", "content-type"),
    *("user-agent", "anthropic-version"),
}
_UNSUPPORTED = re.compile(
    r"unsupported|n[o']t support|not (allowed|permitted)|unknown|unrecogni[sz]ed|deprecated|extra_forbidden"
    r"|only the default|may only be",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content[_ ](filter|policy|management policy)|flagged as potentially violating")
_OUT_OF_TOKENS = "Could not finish the message because max_tokens"
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low")
_BAD_KEY = re.compile(r"API key not valid|Incorrect API key", re.IGNORECASE)
_TOO_LONG = re.compile(r"context[ _](length|window|size)|prompt is too long", re.IGNORECASE)


class HostedProvider(ABC):
    """A provider behind HTTP. A subclass speaks one API through its SDK."""

    replacements: dict[str, str | None] = {}
    """The parameters that a server may refuse, each with the one that then takes its place, if any."""

    def __init__(self, role: str, config: ModelConfig) -> None:
        self.role, self.config = role, config
        self._refused: set[str] = set()
        self._http: httpx2.AsyncClient | None = None

    @abstractmethod
    def body(self, request: Request) -> Body: ...

    @abstractmethod
    async def post(self, body: Body) -> httpx2.Response:
        """Sends the body and returns the response, whatever its status."""

    @abstractmethod
    def read(self, answer: Body) -> Reply: ...

    @abstractmethod
    async def credentials(self) -> dict[str, str]:
        """The header that carries the key, if there is one."""

    async def complete(self, request: Request) -> Reply:
        body, changes = self.as_sent(request)
        response = await self.post(body)
        if not response.is_success:
            return self._result_of_failure(response, body)
        try:
            reply = self.read(response.json())
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            said = self.access.quoted(response.text)
            raise Outage("garbled", "its answer held no reply", said=said) from None
        version = self.access.scrubbed(reply.model or self.config.model)
        return replace(
            reply,
            text=self.access.scrubbed(reply.text, "\n".join(each.content for each in request.messages)),
            model=f"{version} (sent {', '.join(changes)})" if changes else version,
        )

    def as_sent(self, request: Request) -> tuple[Body, list[str]]:
        """The body to send, and in words how it was changed to suit what the server has refused."""
        body = self.body(request)
        refused = sorted(self._refused & body.keys())
        for name in refused:
            value = body.pop(name)
            if replacement := self.replacements[name]:
                body[replacement] = value
        return body | self.config.options, [self._change(name) for name in refused]

    async def close(self) -> None:
        if self._http:
            await self._http.aclose()
            self._http = None

    @cached_property
    def access(self) -> Access:
        return Access(self.role, self.config)

    def client_settings(self) -> dict[str, Any]:
        """An SDK client's arguments. The gateway retries and times out; a redirect would leak keys."""
        self._http = httpx2.AsyncClient(
            follow_redirects=False,
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            event_hooks={"request": [self._set_headers]},
        )
        # With no key of its own an SDK looks for one in the environment. `_set_headers` has the last word.
        key = self.access.key or "none"
        return {"api_key": key, "http_client": self._http, "max_retries": 0, "timeout": None}

    @property
    def is_open(self) -> bool:
        return self._http is not None

    async def _set_headers(self, request: httpx2.Request) -> None:
        """Sets our headers. Those that an SDK took from the environment go to no `base_url`."""
        for name in set(request.headers) - _PROTOCOL_HEADERS:
            if self.config.base_url or name in ("authorization", "api-key", "x-api-key"):
                del request.headers[name]
        request.headers.update(await self.credentials())
        request.headers.update(self.access.headers)

    def _change(self, name: str) -> str:
        return self.replacements[name] or f"no {name}"

    def _result_of_failure(self, response: httpx2.Response, sent: Body) -> Reply:
        """The reply for a failure that is the prompt's result, such as a refusal. Raises any other."""
        complaint = response.text
        if response.status_code in (400, 422):
            if _FILTERED.search(complaint):
                return Reply("", "refusal")
            if _OUT_OF_TOKENS in complaint:
                return Reply("", "length")
            if _UNSUPPORTED.search(complaint):
                self._adapt(complaint, sent)
        said = self.access.quoted(complaint)
        raise _status_failure(self.role, self.config, response.status_code, said, response.headers)

    def _adapt(self, complaint: str, sent: Body) -> None:
        """Has the call retried without the refused parameter, unless that is one of the user's `options`."""
        named = [
            (found.start(), name)
            for name in {*self.replacements.keys() & sent.keys(), *self.config.options}
            if (found := re.search(rf"\b{re.escape(name)}\b", complaint))
        ]
        # A complaint may go on to list what is allowed, so its first name is the one refused.
        if named and (name := min(named)[1]) not in self.config.options:
            if name not in self._refused:
                self._refused.add(name)
                terminal.note(f"The {self.role} model refuses `{name}`, so it is sent {self._change(name)}.")
            raise Outage("adapted", f"it refused `{name}`")


def token_count(usage: object, name: str) -> int:
    """A token count from a reply's usage, or 0 when the server gave no usable number."""
    value = usage.get(name) if isinstance(usage, dict) else None
    return int(value) if isinstance(value, int | float) and 0 < value < 1e9 else 0


def tool_calls_as_json(calls: Sequence[tuple[str, object]]) -> str:
    """One call as an object and several as a list, the same for every provider."""
    listed = [{"name": name, "arguments": _sorted(arguments)} for name, arguments in calls]
    return json.dumps(listed[0] if len(listed) == 1 else listed, ensure_ascii=False)


def _sorted(arguments: object) -> object:
    return json.loads(json.dumps(arguments, sort_keys=True))


def _status_failure(
    role: str, config: ModelConfig, status: int, said: str, headers: Mapping[str, str]
) -> Exception:
    """An Outage if the status may pass, or else an error with its cure. `said` must hold no key."""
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
