"""Where a target's texts live, and which files a candidate writes to change them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import PurePosixPath

from promptsearch.config.project import Project
from promptsearch.config.target import TargetConfig
from promptsearch.errors import InputError
from promptsearch.evalset.prompt_column import locate_prompt
from promptsearch.files import Overlay, Tree
from promptsearch.prompt.location import Location, locate, revision_number
from promptsearch.prompt.tools_file import ToolsLocation
from promptsearch.variant import MAIN_TEXT, TOOLS, Variant


@dataclass(frozen=True)
class VariantFiles:
    """The paths that a candidate's pull request may write."""

    texts: Mapping[str, str]
    """By the text's name. Strings of one source file share a path."""
    manifest: str
    annotation: str


@dataclass(frozen=True)
class Places:
    """The location of each text of a target. Folders of revisions share one series of numbers."""

    by_name: Mapping[str, Location]

    @property
    def home(self) -> Location:
        """The place beside which manifests and annotations go. In a folder, their names hold the number."""
        return next(iter((self.in_folders or self.by_name).values()))

    @property
    def in_folders(self) -> dict[str, Location]:
        """The texts that are kept in folders of revisions."""
        return {name: location for name, location in self.by_name.items() if location.folder}

    @property
    def waits_for_promote(self) -> bool:
        """Whether a merged candidate is not live yet. A merge deploys a text that is edited in place."""
        return len(self.in_folders) == len(self.by_name)

    @property
    def paths(self) -> list[str]:
        """The files that hold the live texts, and the pointers to them."""
        found = (path for each in self.by_name.values() for path in (each.path, each.pointer))
        return list(dict.fromkeys(filter(None, found)))

    @property
    def revision(self) -> str:
        return " + ".join(location.revision for location in self.by_name.values())

    def read(self, tree: Tree) -> Variant:
        return Variant(tuple((name, location.read(tree)) for name, location in self.by_name.items()))

    def at(self, revisions: Mapping[str, str]) -> Places:
        """The places as they would be if the files in `revisions`, by the text's name, were live."""
        moved = {name: replace(self.by_name[name], path=path) for name, path in revisions.items()}
        return Places({**self.by_name, **moved})

    def last_number(self, tree: Tree) -> int:
        return max(location.last_number(tree) for location in self.by_name.values())

    def candidate_files(self, number: int) -> VariantFiles:
        records = self.home.candidate_files(number)
        texts = {name: location.candidate_files(number).prompt for name, location in self.by_name.items()}
        return VariantFiles(texts, records.manifest, records.annotation)

    def files_of(self, manifest: str) -> VariantFiles | None:
        """The candidate that a manifest at this path describes, if it can be one of this target's."""
        return self.candidate_files(revision_number(manifest) or 0) if self.home.files_of(manifest) else None

    def written(self, tree: Tree, live: Variant, candidate: Variant, files: VariantFiles) -> dict[str, bytes]:
        """The content, by path, of the files that put `candidate` in the place of `live`."""
        contents: dict[str, bytes] = {}
        # A migration's only prompt is written even when it is unchanged: its revision marks the move.
        for name in candidate.changed_from(live) if len(self.by_name) > 1 else candidate.names:
            location, path = self.by_name[name], files.texts[name]
            contents[path] = location.with_prompt(Overlay(tree, contents), candidate.text(name))
            # Texts that were measured together must go live together.
            if location.pointer and not self.waits_for_promote:
                contents[location.pointer] = f"{PurePosixPath(path).name}\n".encode()
        return contents

    def read_candidate(self, tree: Tree, live: Variant, files: VariantFiles) -> Variant:
        """Reads a candidate's texts. Of several, one in a folder that has no new revision is the live one."""
        variant = live
        for name, location in self.by_name.items():
            is_edited_in_place = files.texts[name] == location.path
            if len(self.by_name) == 1 or is_edited_in_place or tree.size(files.texts[name]) is not None:
                variant = variant.with_prompt(location.read(tree, files.texts[name]), name)
        return variant


def locate_texts(project: Project, settings: TargetConfig) -> Places:
    """Finds every text of a target."""
    found = {
        name: locate(project.tree, project.path(place), settings.template)
        for name, place in settings.prompts.items()
    }
    if settings.prompt:
        found[MAIN_TEXT] = locate_prompt(project, settings)
    if settings.tools:
        found = {name: replace(location, calls_tools=True) for name, location in found.items()}
        file = locate(project.tree, project.path(settings.tools), settings.template)
        if file.key:
            raise InputError(f"{file.path}: `tools` names a whole JSON file. Move the tools to one.")
        found[TOOLS] = ToolsLocation(file.path, file.syntax, file.folder)
    for (name, one), (other_name, other) in combinations(found.items(), 2):
        are_two_strings = one.key and other.key and one.key != other.key
        if one.path == other.path and not are_two_strings:
            raise InputError(
                f"{project.config_path}: `{name}` and `{other_name}` are both in {one.path}, so an edit to one "
                "would change the other. Give each its own file or string."
            )
    return Places(found)
