"""What providers behind HTTP share: headers, refused parameters, and the way from response to reply."""

import json
import os
import re
import ssl
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import httpx2

from promptsearch import terminal
from promptsearch.config.models import ModelConfig, Price
from promptsearch.errors import InputError
from promptsearch.models.access import Access
from promptsearch.models.failures import result_of_case, status_failure
from promptsearch.models.provider import Blocked, Outage, Reply, Request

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
_CACHE_FIELDS = re.compile(r"cache_control|prompt_cache_(breakpoint|options)")


class HostedProvider(ABC):
    """A provider behind HTTP. A subclass speaks one API through its SDK."""

    replacements: dict[str, str | None] = {}
    """The parameters that a server may refuse, each with the one that then takes its place, if any."""

    def __init__(self, role: str, config: ModelConfig, price: Price | None) -> None:
        self.role, self.config, self.price = role, config, price
        self._refuses_marks = False
        self._refused: set[str] = set()
        self._http: httpx2.AsyncClient | None = None

    @abstractmethod
    def body(self, request: Request) -> Body: ...

    @abstractmethod
    def mark_for_cache(self, body: Body, shared: int) -> None:
        """Tells the server, in the body, to cache the first `shared` messages and no more."""

    @abstractmethod
    async def post(self, body: Body) -> httpx2.Response:
        """Sends the body and returns the response, whatever its status."""

    @abstractmethod
    def read(self, answer: Body) -> Reply: ...

    @abstractmethod
    async def credentials(self) -> dict[str, str]:
        """The header that carries the key, if there is one."""

    async def complete(self, request: Request) -> Reply:
        if request.tools and "tools" in self.config.options:
            raise InputError(
                f"The target or its cases have tools, and so has models.{self.role}.options or the prompt's "
                "file. Remove them there."
            )
        body, changes = self.as_sent(request)
        response = await self.post(body)
        if not response.is_success:
            return self._result_of_failure(response.status_code, response, body)
        try:
            if status := _status_inside(response.json()):
                return self._result_of_failure(status, response, body)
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
        if self._may_mark and not self._refuses_marks:
            self.mark_for_cache(body, request.shared)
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
            verify=_tls_context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")),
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

    def _result_of_failure(self, status: int, response: httpx2.Response, sent: Body) -> Reply:
        """The reply for a failure that is the prompt's result, such as a refusal. Raises any other."""
        complaint, said = response.text, self.access.quoted(response.text)
        if '"cyber_policy"' in complaint:
            raise Blocked(said)
        if result := result_of_case(self.config, status, complaint):
            return result
        if status in (400, 422):
            if _CACHE_FIELDS.search(complaint) and self._may_mark and self._is_marked(sent):
                self._refuses_marks = True
                raise Outage("adapted", "it refused the marks for its cache")
            if _UNSUPPORTED.search(complaint):
                self._adapt(complaint, sent)
        raise status_failure(self.role, self.config, status, complaint, said, response.headers)

    @property
    def _may_mark(self) -> bool:
        """False when the user's `options` take charge of the cache."""
        return not {"cache_control", "prompt_cache_options"} & self.config.options.keys()

    @staticmethod
    def _is_marked(body: Body) -> bool:
        return bool(re.search(rf'"({_CACHE_FIELDS.pattern})": ', json.dumps(body)))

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


@cache
def _tls_context(*_trusted_paths: str | None) -> ssl.SSLContext:
    """Loading the trusted certificates is slow, so clients share them until the environment names others."""
    return httpx2.create_ssl_context()


def _status_inside(answer: Body) -> int | None:
    """The status of an error that came as a success, as OpenRouter's do once a model has begun."""
    error = answer.get("error")
    code = error.get("code") if isinstance(error, dict) else None
    return code if code in (400, 402, 403) else None


def token_count(usage: object, name: str) -> int:
    """A token count from a reply's usage, or 0 when the server gave no usable number."""
    value = usage.get(name) if isinstance(usage, dict) else None
    return int(value) if isinstance(value, int | float) and 0 < value < 1e9 else 0
