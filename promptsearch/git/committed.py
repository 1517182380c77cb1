"""Refuses inputs that a commit does not hold as they are on disk."""

import sys
from collections.abc import Iterable, Sequence

from promptsearch.errors import InputError
from promptsearch.files import SUBMODULE, Folder, read_bytes
from promptsearch.git.repo import Repo


def require_committed(repo: Repo, paths: Sequence[str], read_by_verifier: Iterable[str]) -> None:
    """Checks that `paths` are committed, and that the verifier would read the same bytes as a run does."""
    disk, commit = Folder(repo.root), repo.tree(head) if (head := repo.resolve("HEAD")) else None
    submodules = [path for path, entry in disk.tracked().items() if entry.mode == SUBMODULE]
    for path in paths:
        real = disk.real_path(path)
        if real is None or (commit and commit.real_path(path) is None):
            raise InputError(
                f"{path} is outside the repository, or behind a link that a clone cannot follow. A holdout score "
                "must trace to a commit: copy it in, or link to it by a relative path inside the repository."
            )
        if holder := next((each for each in submodules if real.startswith(f"{each}/")), None):
            raise InputError(
                f"{path} is in the submodule {holder}, and `verify` reads only what this repository's commits "
                "hold. Copy it into this repository, or try things out with --search-only."
            )
    if changed := repo.uncommitted(paths):
        raise InputError(
            f"Not committed: {', '.join(changed)}. A holdout score must trace to a commit. "
            "Commit first, or try things out with --search-only."
        )
    # `git status` sees neither a filter, such as LFS or git-crypt, nor an edit to a skip-worktree file.
    for path in read_by_verifier:
        if commit and _unix(read_bytes(commit, path, limit=sys.maxsize)) != _unix(disk.read(path)):
            raise InputError(
                f"{path} is not as the commit holds it, though git shows no change. A holdout score must "
                "trace to a commit: take off its `filter` in .gitattributes, or its skip-worktree mark."
            )


def _unix(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n")
