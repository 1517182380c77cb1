"""Which forge to talk to, and with what token."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from promptsearch.errors import InputError

GITHUB_API = "https://api.github.com"

_REMOTE = re.compile(
    r"(?:\w+://)?(?:[^/]*@)?(?P<host>[^/:]+)(?::\d+(?=/.+/))?[:/](?:.*/)?(?P<repository>[^/]+/[^/]+?)(?:\.git)?/?"
)
# `github.com-work` and `github-work` are how people name a second account in their SSH config.
_GITHUB_HOST = re.compile(r"(?:ssh\.|www\.)?github\.com|github(?:\.com)?[-_][\w-]+", re.IGNORECASE)


@dataclass(frozen=True)
class Address:
    api_url: str
    repository: str
    token: str = field(repr=False)


def find_address(origin_url: str | None) -> Address:
    """Reads GITHUB_API_URL, GITHUB_REPOSITORY and GITHUB_TOKEN. The first two default to origin's."""
    remote = _REMOTE.fullmatch(origin_url or "")
    api_url = _api_url(on_github=bool(remote and _GITHUB_HOST.fullmatch(remote["host"])))
    repository = _variable("GITHUB_REPOSITORY") or (remote["repository"] if remote else "")
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repository, re.ASCII):
        raise InputError("The repository's name is not known. Set GITHUB_REPOSITORY to `owner/name`.")
    token = _variable("GITHUB_TOKEN")
    if not re.fullmatch(r"[!-~]+", token):
        raise InputError(
            f"GITHUB_TOKEN is {'not a token' if token else 'not set'}. "
            f"Set it to a token for the pull requests of {repository}, such as `gh auth token` prints."
        )
    return Address(api_url, repository, token)


def _api_url(*, on_github: bool) -> str:
    url = _variable("GITHUB_API_URL").rstrip("/") or GITHUB_API
    if not re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/\S*)?", url):
        raise InputError("GITHUB_API_URL is not a plain URL. Write it like https://HOST/api/v3.")
    if urlsplit(url).hostname == urlsplit(GITHUB_API).hostname and not on_github:
        raise InputError(
            "`origin` is not on github.com, so the token is not sent there. Set GITHUB_API_URL to your "
            "forge's API: https://HOST/api/v3 for GitHub Enterprise Server, https://HOST/api/v1 for Gitea."
        )
    return url


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
