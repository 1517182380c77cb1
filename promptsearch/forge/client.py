"""Requests to one repository's REST API, with paging, bounded retries and errors that name a cure.

PyGithub carries the requests. Its object layer is not used: it follows URLs that differ on Gitea, repeats a
POST after a server error, and stops listing there after one page.
"""

from __future__ import annotations

import itertools
import json
import time
from collections.abc import Iterator
from typing import Any

import requests
from github import Auth, Github

from promptsearch import terminal
from promptsearch.errors import InputError, PromptsearchError, ServiceError
from promptsearch.forge.address import Address
from promptsearch.forge.reply import Reply

PAUSES = (0.5, 2.0, 5.0)
"""Seconds before each further attempt."""
LONGEST_RATE_LIMIT_WAIT = 120


class Refused(InputError):
    """The forge understood the request and declined it."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Client:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._requester = Github(
            base_url=address.api_url,
            auth=Auth.Token(address.token),
            timeout=30,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester

    def get(self, path: str) -> Any:
        return self._request("GET", path)

    def send(self, method: str, path: str, data: dict[str, Any], *, repeatable: bool = True) -> Any:
        """A request that is not `repeatable` is sent again only when it surely had no effect."""
        return self._request(method, path, data=data, repeatable=repeatable)

    def pages(self, path: str, **filters: str) -> Iterator[dict[str, Any]]:
        previous = None
        for page in itertools.count(1):
            # GitHub reads `per_page` and Gitea `limit`; either may give fewer, so only an empty page ends it.
            items = self._request("GET", path, {**filters, "page": page, "per_page": 100, "limit": 100})
            # Some of Gitea's lists ignore the page number.
            if not items or items == previous:
                return
            yield from items
            previous = items

    def _request(
        self,
        method: str,
        path: str,
        query: dict[str, Any] | None = None,
        data: dict[str, Any] | None = None,
        repeatable: bool = True,
    ) -> Any:
        url, pauses = f"/repos/{self._address.repository}/{path}", iter(PAUSES)
        while True:
            wait = None
            try:
                reply = Reply(*self._requester.requestJson(method, url, query, input=data))
                if reply.status < 300:
                    return json.loads(reply.text or "null")
            # A reply that is not JSON, such as a sign-in page, is a ValueError.
            except (requests.RequestException, ValueError, RuntimeError) as error:
                failure, again = self._unreachable(type(error).__name__), repeatable
            else:
                failure, wait = self._failure(f"{method} {url}", reply), reply.rate_limit_wait()
                again = reply.will_pass(repeatable) if wait is None else wait <= LONGEST_RATE_LIMIT_WAIT
            if not again or (pause := next(pauses, None)) is None:
                raise failure
            if wait:
                terminal.note(f"The forge's rate limit is reached: waiting {wait:.0f} s.")
            time.sleep(max(pause, wait or 0))

    def _unreachable(self, cause: str) -> PromptsearchError:
        return ServiceError(
            f"{self._address.api_url} does not answer as a forge ({cause}). "
            "Check GITHUB_API_URL and the network, then run again."
        )

    def _failure(self, request: str, reply: Reply) -> PromptsearchError:
        said = reply.message().replace(self._address.token, "***")
        what = f"The forge answered {reply.status} to {request}: {said[:300].rstrip('.')}."
        if (wait := reply.rate_limit_wait()) is not None:
            return ServiceError(f"{what} Its rate limit is reached: run again in {wait // 60 + 1:.0f} min.")
        if reply.status >= 500:
            return ServiceError(f"{what} Run again when it has recovered.")
        return Refused(f"{what} {reply.cure()}".strip(), reply.status)
