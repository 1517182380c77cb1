"""Finds the annotations that people wrote for a target's earlier candidates, so that no reason is written twice."""

from contextlib import suppress

from promptsearch.errors import InputError
from promptsearch.files import read_text
from promptsearch.git import Repo
from promptsearch.review import branches
from promptsearch.target import Target


def earlier_annotations(repo: Repo, base: str, target: Target) -> list[str]:
    """Reads those on origin's candidate branches, oldest first. A branch with a person's commit is never deleted."""
    found = []
    listed = repo.remote_branches(branches.PREFIX) if repo.has_origin else {}
    for branch, sha in sorted(listed.items()):
        with suppress(InputError):
            head = repo.resolve(sha) or repo.fetch(branch)
            held = branches.manifest_on(repo, branch, head, base) if head else None
            if head and held and (files := target.places.files_of(held[0])):
                found.append(read_text(repo.tree(head), files.annotation))
    return found
