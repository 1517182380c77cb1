"""Works out which files a revision's name stands for. A target's texts move together, as they were measured."""

import re
from contextlib import suppress
from pathlib import PurePosixPath

from promptsearch.errors import InputError, suggest
from promptsearch.files import Tree, read_text
from promptsearch.places import Places
from promptsearch.prompt.location import (
    ANNOTATION_ENDING,
    MANIFEST_ENDING,
    POINTER,
    Location,
    revision_number,
)
from promptsearch.records.manifest import Manifest


def revisions_named(tree: Tree, places: Places, asked: str) -> dict[str, str]:
    """By text, the file that `v14-optimised.txt`, its path, `v14-optimised`, `v14` or `14` stands for."""
    found = {name: _revision(tree, location, asked) for name, location in places.in_folders.items()}
    if not any(found.values()):
        folders = " or ".join(str(location.folder) for location in places.in_folders.values())
        names = [name for location in places.in_folders.values() for name in _file_names(tree, location)]
        raise InputError(
            f"{folders} has no revision `{asked}`; was it merged and pulled? "
            f"{suggest(PurePosixPath(asked).name, names)}"
        )
    return {name: path for name, path in found.items() if path}


def number_of_candidate(tree: Tree, places: Places, revisions: dict[str, str]) -> int | None:
    """The number of the latest candidate that wrote one of these files, if a search made any of them."""
    numbers = []
    for name, path in revisions.items():
        files = places.candidate_files(number := revision_number(path) or 0)
        is_written = PurePosixPath(files.texts[name]).stem == PurePosixPath(path).stem
        if is_written and tree.size(files.manifest) is not None:
            numbers.append(number)
    return max(numbers, default=None)


def manifest_numbered(tree: Tree, places: Places, number: int | None) -> Manifest | None:
    path = places.candidate_files(number or 0).manifest
    if number is None or tree.size(path) is None:
        return None
    return Manifest.parse(read_text(tree, path), path)


def measured_with(tree: Tree, places: Places, revisions: dict[str, str]) -> Places:
    """The places of the variant that `revisions` were measured in. If there is none, the other texts stay."""
    if len(places.by_name) == 1:
        return places.at(revisions)
    if manifest := manifest_numbered(tree, places, number_of_candidate(tree, places, revisions)):
        # A file that the candidate wrote is taken as it is, so that an edit to it is reported as one.
        kept = {
            name: each.proposed
            for name, each in manifest.texts.items()
            if each.proposed == each.baseline or name not in revisions
        }
        return _holding(tree, places.at(revisions), kept)
    asked = places.at(revisions)
    newest = max(revision_number(path) or 0 for path in revisions.values())
    digests = {name: asked.by_name[name].read(tree).digest for name in revisions}
    for number in places.home.numbers(tree):
        if number > newest and (manifest := manifest_numbered(tree, places, number)):
            baseline = {name: each.baseline for name, each in manifest.texts.items()}
            if baseline.items() & digests.items():
                return _holding(tree, asked, baseline)
    return asked


def _holding(tree: Tree, places: Places, digests: dict[str, str]) -> Places:
    """Moves each text to the revision that has its digest."""
    found = {}
    for name, location in places.by_name.items():
        if name not in digests:
            continue
        paths = [location.path, *(f"{location.folder}/{each}" for each in _file_names(tree, location))]
        if path := next((each for each in paths if _digest(tree, location, each) == digests[name]), None):
            found[name] = path
        else:
            cure = "Restore that revision" if location.folder else "Use `git revert`, which moves both"
            raise InputError(
                f"That revision was measured with a text of `{name}` that is no longer in "
                f"{location.folder or location.path}. {cure}, or write the pointers yourself."
            )
    return places.at(found)


def _digest(tree: Tree, location: Location, path: str) -> str | None:
    with suppress(InputError):  # a folder may hold other files than prompts
        return location.read(tree, path).digest
    return None


def _file_names(tree: Tree, location: Location) -> list[str]:
    paths = tree.files(location.folder) if location.folder else []
    names = [path.removeprefix(f"{location.folder}/") for path in paths]
    return [
        name for name in names if name != POINTER and not name.endswith((MANIFEST_ENDING, ANNOTATION_ENDING))
    ]


def _revision(tree: Tree, location: Location, asked: str) -> str | None:
    names = _file_names(tree, location)
    wanted = asked if asked in names else PurePosixPath(asked.replace("\\", "/")).name
    short = re.compile(rf"v?{re.escape(wanted)}([-_][^/]*|\.[a-z]\w*)?", re.IGNORECASE)
    found = [wanted] if wanted in names else list(filter(short.fullmatch, names))
    if len(found) > 1:
        raise InputError(f"`{asked}` could be {' or '.join(found)}. Give the file's whole name.")
    return f"{location.folder}/{found[0]}" if found else None
