"""A candidate as its pull request holds it, beside its target as the base branch has it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename

from promptsearch import limits
from promptsearch.config.project import Project, read_project
from promptsearch.config.root import Config
from promptsearch.errors import CheckFailed, InputError
from promptsearch.files import read_text
from promptsearch.git import CommitTree, Repo
from promptsearch.ledger.citations import locations
from promptsearch.places import VariantFiles
from promptsearch.records.manifest import Manifest
from promptsearch.target import Target, load_target
from promptsearch.variant import Variant

_MANIFEST_KEYS = (b'"run_id"', b'"holdout_cases"')
"""Together these tell our manifests from other tools' files of that name."""


class Unreadable(CheckFailed):
    """The pull request's own files make no candidate."""


@dataclass(frozen=True)
class PullChange:
    """What a pull request changes."""

    repo: Repo
    config_path: str
    base: CommitTree
    """The base branch's tip. Config and inputs come from here alone."""
    head: CommitTree
    fork: CommitTree
    """The last commit that both have."""
    paths: list[str]

    @classmethod
    def between(cls, repo: Repo, config_path: str, base: str, head: str) -> PullChange:
        base_tree, head_tree = repo.tree(base), repo.tree(head)
        fork = repo.merge_base(base_tree.commit, head_tree.commit)
        paths = repo.changed_paths(fork, head_tree.commit)
        return cls(repo, config_path, base_tree, head_tree, repo.tree(fork), paths)

    @cached_property
    def project(self) -> Project:
        return read_project(self.base, self.config_path)

    def manifests(self) -> list[str]:
        """Lists the manifests that are added or edited. One that only moves claims nothing new."""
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


@dataclass(frozen=True)
class Candidate:
    change: PullChange
    target: Target
    files: VariantFiles
    manifest: Manifest
    variant: Variant
    moved: list[str]
    """The inputs that have changed on the base branch since the run."""

    def configs(self) -> Iterator[Config]:
        """The base's config, then the one that the run had, if that was ever on the base branch."""
        change, measured = self.change, self.manifest.pipeline_sha
        yield change.project.config
        change.repo.deepen()
        if measured and change.repo.is_ancestor(measured, change.base.commit):
            with suppress(InputError):
                yield read_project(change.repo.tree(measured), change.config_path).config


def read_candidate(change: PullChange, manifests: Sequence[str]) -> Candidate:
    """Reads the candidate. A fault in the head's files raises Unreadable; one in the base's, InputError."""
    path, *others = manifests
    if others:
        raise Unreadable(f"A pull request holds one candidate, but this changes {', '.join(manifests)}.")
    try:
        manifest = Manifest.parse(read_text(change.head, path), path)
    except InputError as error:
        raise Unreadable(str(error)) from None
    target = load_target(change.project, _target_name(change, manifest, path))
    if (files := target.places.files_of(path)) is None:
        raise Unreadable(f"{path} is not where `open-pr` puts a manifest of `{target.name}`.")
    try:
        variant = target.places.read_candidate(change.head, target.live, files)
    except InputError as error:
        raise Unreadable(str(error)) from None
    return Candidate(
        change, target, files, manifest, variant, target.moved_since(manifest.inputs, manifest.inputs_version)
    )


def _target_name(change: PullChange, manifest: Manifest, path: str) -> str:
    """Finds the target's name today. One that was renamed since the run is known by its prompt."""
    if manifest.target in change.project.config.targets:
        return manifest.target
    for name, location in locations(change.project).items():
        if location.files_of(path):
            return name
    raise Unreadable(f"{path}: the base branch's {change.config_path} has no target `{manifest.target}`.")
