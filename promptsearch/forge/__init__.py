"""Pull requests, comments and commit statuses, on GitHub or Gitea."""

from promptsearch.forge.forge import Forge, StatusState
from promptsearch.forge.records import PullRequest, Review

__all__ = ["Forge", "PullRequest", "Review", "StatusState"]
