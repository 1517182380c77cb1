"""Git, by plumbing alone: the user's index, work tree and HEAD are never changed."""

from promptsearch.git.repo import Commit, Repo
from promptsearch.git.tree import CommitTree

__all__ = ["Commit", "CommitTree", "Repo"]
