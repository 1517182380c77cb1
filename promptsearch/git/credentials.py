"""Lends GITHUB_TOKEN to git, so that a workflow need not leave a credential in its checkout."""

from __future__ import annotations

import base64
import os
from urllib.parse import urlsplit

from promptsearch.git.command import Commands


def token_environment(git: Commands) -> dict[str, str]:
    """Variables for a command that talks to origin. Empty unless origin is the forge and needs the token."""
    token = os.environ.get("GITHUB_TOKEN", "").strip()
    origin, forge = git.attempt("remote", "get-url", "origin").text, _forge_address()
    # An address with a user or password in it does not start like the forge's, so it is left alone too.
    if not token or not origin.casefold().startswith(forge) or _has_credential(git, origin):
        return {}
    secret = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    index = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    return {
        "GIT_CONFIG_COUNT": str(index + 1),
        f"GIT_CONFIG_KEY_{index}": f"http.{forge}.extraheader",
        f"GIT_CONFIG_VALUE_{index}": f"Authorization: Basic {secret}",
    }


def _forge_address() -> str:
    named = os.environ.get("GITHUB_SERVER_URL") or os.environ.get("GITHUB_API_URL") or "https://github.com"
    address = urlsplit(named.casefold())
    host = address.netloc if address.path.strip("/") else address.netloc.removeprefix("api.")
    return f"{address.scheme}://{host}/"


def _has_credential(git: Commands, origin: str) -> bool:
    if "authorization:" in git.attempt("config", "--get-urlmatch", "http.extraheader", origin).text.lower():
        return True
    return git.attempt("credential", "fill", stdin=f"url={origin}\n".encode(), env={"GIT_ASKPASS": ""}).ok
