"""A candidate as its pull request holds it, beside its target as the base branch has it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from promptsearch.config.project import read_project
from promptsearch.config.root import Config
from promptsearch.errors import CheckFailed, InputError
from promptsearch.files import read_text
from promptsearch.ledger.citations import locations
from promptsearch.prompt.location import CandidateFiles
from promptsearch.prompt.prompt import Prompt
from promptsearch.records.manifest import Manifest
from promptsearch.review.change import Change
from promptsearch.target import Target, load_target


class Unreadable(CheckFailed):
    """The pull request's own files make no candidate."""


@dataclass(frozen=True)
class Candidate:
    change: Change
    target: Target
    files: CandidateFiles
    manifest: Manifest
    prompt: Prompt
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


def read_candidate(change: Change, manifests: Sequence[str]) -> Candidate:
    """A fault in the head's files raises Unreadable. One in the base's is an InputError: we cannot check."""
    path, *others = manifests
    if others:
        raise Unreadable(f"A pull request holds one candidate, but this changes {', '.join(manifests)}.")
    try:
        manifest = Manifest.parse(read_text(change.head, path), path)
    except InputError as error:
        raise Unreadable(str(error)) from None
    target = load_target(change.project, _target_name(change, manifest, path))
    if (files := target.location.files_of(path)) is None:
        raise Unreadable(f"{path} is not where `open-pr` puts a manifest of `{target.name}`.")
    try:
        prompt = target.location.read(change.head, files.prompt)
    except InputError as error:
        raise Unreadable(str(error)) from None
    return Candidate(change, target, files, manifest, prompt, manifest.inputs.moved(target.fingerprint()))


def _target_name(change: Change, manifest: Manifest, path: str) -> str:
    """A target that was renamed since the run is known by its prompt."""
    if manifest.target in change.project.config.targets:
        return manifest.target
    for name, location in locations(change.project).items():
        if location.files_of(path):
            return name
    raise Unreadable(f"{path}: the base branch's {change.config_path} has no target `{manifest.target}`.")
