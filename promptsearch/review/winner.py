"""A run's result as `run` left it, and the files that make it a candidate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from promptsearch.config.migration import migrated_config
from promptsearch.config.project import Project
from promptsearch.errors import InputError
from promptsearch.files import Folder, decode, read_bytes, read_text
from promptsearch.records.manifest import Manifest
from promptsearch.review.annotation import skeleton
from promptsearch.target import Target
from promptsearch.variant import Variant, winner_file

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class RunResult:
    path: Path
    manifest: Manifest
    manifest_bytes: bytes

    @classmethod
    def read(cls, path: Path) -> RunResult:
        data = read_bytes(Folder(Path()), str(path))
        return cls(path, Manifest.parse(decode(data, str(path)), str(path)), data)

    def winner(self, target: Target) -> Variant:
        winner, run = target.live, self.manifest
        for name, live in target.live.texts:
            file = self.path.with_name(winner_file(name, live))
            if not file.is_file():
                raise InputError(f"{file}: no such file. Keep it beside the manifest, where `run` wrote it.")
            text = replace(live, text=read_text(Folder(Path()), str(file)), path=str(file))
            winner = winner.with_prompt(text, name)
        if winner.digest != run.prompt_digest:
            files = " or ".join(winner.text(name).path for name in edited_texts(winner, run))
            raise InputError(
                f"{files} is not the prompt that {run.run_id} measured. Undo the edit, or run again."
            )
        return winner

    def candidate(self, target: Target, number: int, annotations: Sequence[str] = ()) -> dict[str, bytes]:
        """The candidate's files. Reasons carry over from the earlier `annotations`."""
        winner = self.winner(target)
        annotation = skeleton(target.live, winner, annotations)
        return candidate_contents(target, number, winner, self.manifest_bytes, annotation)


def candidate_contents(
    target: Target, number: int, winner: Variant, manifest: bytes, annotation: str
) -> dict[str, bytes]:
    """The changed texts, manifest and annotation, and a migration's config, by their paths in the tree."""
    files, project = target.places.candidate_files(number), target.project
    contents = {}
    if Manifest.parse(decode(manifest, files.manifest), files.manifest).migration:
        contents[project.config_path] = migrated_config(project, target.name)
    return {
        **contents,
        **target.places.written(project.tree, target.live, winner, files),
        files.manifest: manifest,
        files.annotation: annotation.encode(),
    }


def edited_texts(variant: Variant, manifest: Manifest) -> list[str]:
    """Names the texts at fault in a variant that is not the manifest's: all, if the manifest does not tell."""
    measured = {name: each.proposed for name, each in manifest.texts.items()}
    return [name for name, text in variant.texts if text.digest != measured.get(name)] or variant.names


def find_manifests(project: Project, path: Path) -> list[Path]:
    """`path`, or else the manifests that a run of several targets left in folders beside it."""
    file = path / MANIFEST if path.is_dir() else path
    if file.is_file():
        return [file]
    by_target = (file.parent / name / file.name for name in project.target_names())
    if found := [each for each in by_target if each.is_file()]:
        return found
    raise InputError(f"{file}: no such file. Run `promptsearch run` first, or name it with --manifest.")
