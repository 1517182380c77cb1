"""Sends PyGithub's requests, with bounded retries and errors that name a cure.

PyGithub's own retries are off. They post a comment twice after a server error, wait silently for any
`Retry-After` however long, and pass over GitHub's 422 for a pull request that it does not know yet.
"""

import json
import time
from typing import Any

import requests
from github import Auth, Github
from github.Requester import Requester

from promptsearch import terminal
from promptsearch.errors import InputError, PromptsearchError, ServiceError
from promptsearch.forge.address import Address

PAUSES = (0.5, 2.0, 5.0)  # Seconds before each retry: enough for a hiccup, while an outage is soon reported.
SECONDARY_RATE_LIMIT_WAIT = 60  # GitHub asks for a minute when it names no time.
LONGEST_RATE_LIMIT_WAIT = 120  # Covers secondary limits. The hourly limit is reported, not waited for.

_CURES = {
    401: "GITHUB_TOKEN is wrong or has expired: set a valid one.",
    403: "Give GITHUB_TOKEN write access to contents, pull requests and commit statuses.",
    404: "Check the number, GITHUB_REPOSITORY and GITHUB_API_URL, and that GITHUB_TOKEN has access.",
}


class Refused(InputError):
    """The forge understood the request and declined it."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Client(Requester):
    """The requester behind every PyGithub object that `Forge` uses."""

    def __init__(self, address: Address) -> None:
        settings = Github(
            base_url=address.api_url,
            auth=Auth.Token(address.token),
            timeout=30,
            per_page=100,  # The most that GitHub allows.
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
            # An object that was never fetched keeps the URL we gave it. Gitea's own is that of a web page.
            lazy=True,
        )
        super().__init__(**settings.requester.kwargs)
        self._token = address.token

    def requestJsonAndCheck(
        self, verb: str, url: str, *args: Any, **kwargs: Any
    ) -> tuple[dict[str, Any], Any]:
        """Sends a request until it succeeds or is not worth repeating. Returns the headers and the JSON."""
        # A comment may have been posted though its reply was lost. Any other request does no harm twice.
        repeatable = not (verb == "POST" and url.endswith("/comments"))
        pauses = iter(PAUSES)
        while True:
            try:
                status, headers, text = self.requestJson(verb, url, *args, **kwargs)
                if status < 300:
                    return headers, json.loads(text or "null")
            # A reply that is not JSON, such as a sign-in page, is a ValueError.
            except (requests.RequestException, ValueError, RuntimeError) as error:
                failure: PromptsearchError = ServiceError(
                    f"{self.base_url} does not answer as a forge ({type(error).__name__}). "
                    "Check GITHUB_API_URL and the network, then run again."
                )
                wait, again = None, repeatable
            else:
                reason = _reason(text).replace(self._token, "***")
                wait = _rate_limit_wait(status, headers, reason)
                failure = _failure(f"{verb} {url}", status, reason, wait)
                if wait is None:
                    # GitHub needs a moment before it can resolve a new pull request.
                    again = (status >= 500 and repeatable) or "Could not resolve to a node" in reason
                else:
                    again = wait <= LONGEST_RATE_LIMIT_WAIT
            if not again or (pause := next(pauses, None)) is None:
                raise failure
            if wait:
                terminal.note(f"The forge's rate limit is reached: waiting {wait:.0f} s.")
            time.sleep(max(pause, wait or 0))


def _reason(text: str) -> str:
    """The message and details of an error reply, on one line."""
    try:
        data = json.loads(text)
        details = [
            each.get("message") if isinstance(each, dict) else each for each in data.get("errors") or ()
        ]
        return ": ".join(str(part) for part in (data["message"], *details) if part)
    except (ValueError, KeyError, AttributeError):
        return "no reason given"


def _rate_limit_wait(status: int, headers: dict[str, str], reason: str) -> float | None:
    """The seconds that the forge asks us to wait, or None when the reply is no rate limit."""
    if status not in (403, 429):
        return None
    if (after := headers.get("retry-after", "")).isdigit():
        return float(after)
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
        return max(0.0, float(reset) - time.time()) + 1
    return SECONDARY_RATE_LIMIT_WAIT if status == 429 or "rate limit" in reason else None


def _failure(request: str, status: int, reason: str, wait: float | None) -> PromptsearchError:
    """The error to show for a reply, with its cure."""
    what = f"The forge answered {status} to {request}: {reason[:300].rstrip('.')}."
    if wait is not None:
        return ServiceError(f"{what} Its rate limit is reached: run again in {wait // 60 + 1:.0f} min.")
    if status >= 500:
        return ServiceError(f"{what} Run again when it has recovered.")
    cure = _CURES.get(status, "")
    if status < 400:
        cure = "The repository has moved: correct origin's URL, GITHUB_REPOSITORY or GITHUB_API_URL."
    elif "not permitted to create or approve pull requests" in reason:
        cure = (
            'Turn on "Allow GitHub Actions to create and approve pull requests" under '
            "Settings > Actions > General, or use an App's token."
        )
    return Refused(f"{what} {cure}".strip(), status)
