"""Requests to one repository's REST API, with paging, bounded retries and errors that name a cure.

PyGithub carries the requests. Its object layer is not used: it follows URLs that differ on Gitea, repeats a
POST after a server error, and stops listing there after one page.
"""

from __future__ import annotations

import itertools
import time
from collections.abc import Iterator
from typing import Any

import requests
from github import Auth, Github, GithubException

from promptsearch import terminal
from promptsearch.errors import InputError, PromptsearchError, ServiceError
from promptsearch.forge.address import Address

PAUSES = (0.5, 2.0, 5.0)
"""Seconds before each further attempt."""
LONGEST_RATE_LIMIT_WAIT = 120
SECONDARY_RATE_LIMIT_WAIT = 60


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
            try:
                _, reply = self._requester.requestJsonAndCheck(method, url, query, input=data)
            except GithubException as error:
                failure, wait = self._failure(f"{method} {url}", error), _rate_limit_wait(error)
                # GitHub needs a moment before a new pull request can be referred to.
                passing = (error.status >= 500 and repeatable) or "Could not resolve to a node" in str(
                    failure
                )
                if (wait is not None and wait > LONGEST_RATE_LIMIT_WAIT) or (wait is None and not passing):
                    raise failure from None
            except (requests.RequestException, ValueError, RuntimeError) as error:
                failure, wait = self._unreachable(type(error).__name__), None
                if not repeatable:
                    raise failure from None
            else:
                # PyGithub wraps a reply that is not JSON, such as a sign-in page.
                if isinstance(reply, dict) and list(reply) == ["data"]:
                    raise self._unreachable("its reply is not JSON")
                return reply
            if (pause := next(pauses, None)) is None:
                raise failure
            if wait:
                terminal.note(f"The forge's rate limit is reached: waiting {wait:.0f} s.")
            time.sleep(max(pause, wait or 0))

    def _unreachable(self, cause: str) -> ServiceError:
        return ServiceError(
            f"{self._address.api_url} does not answer as a forge ({cause}). "
            "Check GITHUB_API_URL and the network, then run again."
        )

    def _failure(self, request: str, error: GithubException) -> PromptsearchError:
        said = _message(error).replace(self._address.token, "***")
        what = f"The forge answered {error.status} to {request}: {said[:300].rstrip('.')}."
        if (wait := _rate_limit_wait(error)) is not None:
            return ServiceError(f"{what} Its rate limit is reached: run again in {wait // 60 + 1:.0f} min.")
        if error.status >= 500:
            return ServiceError(f"{what} Run again when it has recovered.")
        return Refused(f"{what} {_cure(error.status, said)}".strip(), error.status)


def _cure(status: int, message: str) -> str:
    if "not permitted to create or approve pull requests" in message:
        return (
            'Turn on "Allow GitHub Actions to create and approve pull requests" under '
            "Settings > Actions > General, or use an App's token."
        )
    return {
        401: "GITHUB_TOKEN is wrong or has expired: set a valid one.",
        403: "Give GITHUB_TOKEN write access to contents, pull requests and commit statuses.",
        404: "Check the number, GITHUB_REPOSITORY and GITHUB_API_URL, and that GITHUB_TOKEN has access.",
    }.get(status, "")


def _message(error: GithubException) -> str:
    data = error.data if isinstance(error.data, dict) else {}
    details = (each.get("message") if isinstance(each, dict) else each for each in data.get("errors") or ())
    return ": ".join(str(part) for part in (data.get("message"), *details) if part) or "no reason given"


def _rate_limit_wait(error: GithubException) -> float | None:
    """The seconds that the forge asks for, or None when this is no rate limit."""
    headers = {name.lower(): value for name, value in (error.headers or {}).items()}
    if error.status not in (403, 429):
        return None
    if headers.get("retry-after", "").isdigit():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdigit():
        return max(0.0, float(headers["x-ratelimit-reset"]) - time.time()) + 1
    return SECONDARY_RATE_LIMIT_WAIT if error.status == 429 or "rate limit" in _message(error) else None
