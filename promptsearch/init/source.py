"""Where the workflows install promptsearch from. Never an index: the name there is someone else's."""

import ipaddress
import json
import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from promptsearch.errors import InputError
from promptsearch.git.command import Commands

_CURE = "Give --from-url https://HOST/OWNER/promptsearch.git@COMMIT."
_SSH = re.compile(r"(?:ssh://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/]*@)?([^/:]{2,}):(?!//))/?(.+)")


@dataclass(frozen=True)
class Source:
    place: str  # A URL as pip reads it, or a folder of the repository itself, such as `.`.
    doubt: str | None = None  # Why a GitHub runner may not be able to install it.

    def requirement(self, extras: Collection[str] = ()) -> str:
        wanted = f"[{','.join(sorted(extras))}]" if extras else ""
        return f"promptsearch{wanted} @ {self.place}" if "://" in self.place else self.place + wanted


def given_source(text: str) -> Source:
    """Reads the `URL@REF` of --from-url."""
    found = re.fullmatch(r"(.*/[^@]+)@([\w./-]+)", _without_credentials(text.removeprefix("git+")))
    if not found:
        raise InputError(f"--from-url needs a git URL and the commit or tag to pin. {_CURE}")
    return _pinned(found[1], found[2])


def installed_source(root: Path) -> Source:
    """Where the running promptsearch came from. `root` is the repository that gets the workflows."""
    record = json.loads(distribution("promptsearch").read_text("direct_url.json") or "{}")
    if "vcs_info" in record:
        return _pinned(record["url"], record["vcs_info"]["commit_id"], record.get("subdirectory", ""))
    if "dir_info" in record:
        return _of_folder(Path(url2pathname(urlsplit(record["url"]).path)).resolve(), root)
    if "url" in record:
        return _at(record["url"])
    raise InputError(f"This installation does not record where promptsearch came from. {_CURE}")


def is_public(url: str) -> bool:
    """Whether a machine elsewhere could reach `url`, as far as the address tells."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_global
    except ValueError:
        return "." in host and not host.endswith((".localhost", ".local", ".internal", ".lan", ".home.arpa"))


def _of_folder(folder: Path, root: Path) -> Source:
    """The source of an installation from a folder: its commit on origin, when it is a git checkout."""
    git = Commands(folder)
    if not (folder.is_dir() and git.attempt("cat-file", "-e", "HEAD:./pyproject.toml").ok):
        return _at(folder.as_uri())
    top = Path(git.run("rev-parse", "--show-toplevel").text).resolve()
    below = "/".join(folder.relative_to(top).parts)
    if top == root:
        return Source(posixpath.join(".", below).rstrip("/"))
    origin = git.attempt("remote", "get-url", "origin").text or str(top)
    if "://" not in origin and not _SSH.fullmatch(origin):
        origin = (top / origin).resolve().as_uri()
    source = _pinned(origin, git.run("rev-parse", "HEAD").text, below)
    if source.doubt or git.attempt("branch", "--remotes", "--contains", "HEAD").text:
        return source
    return Source(source.place, "that commit has not been pushed there")


def _pinned(url: str, ref: str, subdirectory: str = "") -> Source:
    # A runner has no SSH key.
    if ssh := _SSH.fullmatch(url):
        url = f"https://{ssh[1] or ssh[2]}/{ssh[3]}"
    return _at(f"git+{url}@{ref}" + (f"#subdirectory={subdirectory}" if subdirectory else ""))


def _at(url: str) -> Source:
    """The source at `url`, which must be plain enough for a shell command in a workflow."""
    url = _without_credentials(url)
    if not re.fullmatch(r"[a-z+]+://[\w.~%+:@/#=-]+", url, re.ASCII):
        raise InputError(f"The URL that promptsearch is to be installed from is not a plain one. {_CURE}")
    return Source(url, None if is_public(url) else "GitHub's runners cannot reach that address")


def _without_credentials(url: str) -> str:
    return re.sub(r"://[^/]*@", "://", url)
