"""What a pull request changes, and whether that makes it a candidate."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename

from promptsearch import limits
from promptsearch.config.project import Project, read_project
from promptsearch.errors import InputError
from promptsearch.git import CommitTree, Repo
from promptsearch.ledger.citations import locations

_MANIFEST_KEYS = (b'"run_id"', b'"holdout_cases"')


@dataclass(frozen=True)
class Change:
    repo: Repo
    config_path: str
    base: CommitTree
    """The base branch's tip. Config and inputs come from here alone."""
    head: CommitTree
    fork: CommitTree
    """The last commit that both have."""
    paths: list[str]

    @classmethod
    def between(cls, repo: Repo, config_path: str, base: str, head: str) -> Change:
        base_tree, head_tree = repo.tree(base), repo.tree(head)
        fork = repo.merge_base(base_tree.commit, head_tree.commit)
        paths = repo.changed_paths(fork, head_tree.commit)
        return cls(repo, config_path, base_tree, head_tree, repo.tree(fork), paths)

    @cached_property
    def project(self) -> Project:
        return read_project(self.base, self.config_path)

    def manifests(self) -> list[str]:
        """Those that the change adds or edits. One that only moves, with its folder, claims nothing new."""
        named = [path for path in self.paths if path.casefold().endswith("manifest.json")]
        gone = {(basename(path), self.fork.blob(path)) for path in named if not self.head.blob(path)}
        kept = filter(self.head.blob, named)
        written = (path for path in kept if (basename(path), self.head.blob(path)) not in gone)
        return [path for path in written if self._reads_as_manifest(path) or self._stands_as_manifest(path)]

    def _reads_as_manifest(self, path: str) -> bool:
        small = 0 < (self.head.size(path) or 0) <= limits.FILE_BYTES
        return small and all(key in self.head.read(path) for key in _MANIFEST_KEYS)

    def _stands_as_manifest(self, path: str) -> bool:
        # The pull request that adds or mends the config must be able to pass.
        with suppress(InputError):
            return any(location.files_of(path) for location in locations(self.project).values())
        return False
