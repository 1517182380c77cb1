"""What the forge means by a reply that is not a success."""

from __future__ import annotations

import json
import time
from dataclasses import dataclass

SECONDARY_RATE_LIMIT_WAIT = 60

_CURES = {
    401: "GITHUB_TOKEN is wrong or has expired: set a valid one.",
    403: "Give GITHUB_TOKEN write access to contents, pull requests and commit statuses.",
    404: "Check the number, GITHUB_REPOSITORY and GITHUB_API_URL, and that GITHUB_TOKEN has access.",
}


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[str, str]
    """By their names in lower case."""
    text: str

    def message(self) -> str:
        try:
            data = json.loads(self.text)
            details = [
                each.get("message") if isinstance(each, dict) else each for each in data.get("errors") or ()
            ]
            return ": ".join(str(part) for part in (data["message"], *details) if part)
        except (ValueError, KeyError, AttributeError):
            return "no reason given"

    def cure(self) -> str:
        if self.status < 400:
            return "The repository has moved: correct origin's URL, GITHUB_REPOSITORY or GITHUB_API_URL."
        if "not permitted to create or approve pull requests" in self.message():
            return (
                'Turn on "Allow GitHub Actions to create and approve pull requests" under '
                "Settings > Actions > General, or use an App's token."
            )
        return _CURES.get(self.status, "")

    def will_pass(self, repeatable: bool) -> bool:
        """Whether to send the request again. GitHub needs a moment before it knows a new pull request."""
        return (self.status >= 500 and repeatable) or "Could not resolve to a node" in self.message()

    def rate_limit_wait(self) -> float | None:
        """The seconds that the forge asks for, or None when this is no rate limit."""
        if self.status not in (403, 429):
            return None
        if (after := self.headers.get("retry-after", "")).isdigit():
            return float(after)
        reset = self.headers.get("x-ratelimit-reset", "")
        if self.headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
            return max(0.0, float(reset) - time.time()) + 1
        return SECONDARY_RATE_LIMIT_WAIT if self.status == 429 or "rate limit" in self.message() else None
