"""Pull requests, comments and commit statuses, on GitHub or Gitea."""

from promptsearch.forge.forge import Forge, PullRequest, Review, StatusState

__all__ = ["Forge", "PullRequest", "Review", "StatusState"]
