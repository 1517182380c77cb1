"""The prompt from before a series of savings. Each loses little; held against this, they cannot add up."""

from __future__ import annotations

from dataclasses import replace
from pathlib import PurePosixPath

from promptsearch.evidence.manifest import Manifest
from promptsearch.files import Tree, read_text
from promptsearch.prompt.location import Location, revision_number
from promptsearch.prompt.prompt import Prompt


def anchor_of(tree: Tree, location: Location, live: Prompt) -> Prompt:
    """The live prompt itself, unless the last candidate that it descends from was a saving."""
    newest = revision_number(location.path) or location.last_number(tree)
    files = (
        location.candidate_files(number) for number in reversed(location.numbers(tree)) if number <= newest
    )
    last = next((each for each in files if tree.size(each.manifest) is not None), None)
    if last is None or PurePosixPath(last.prompt).suffix != PurePosixPath(location.path).suffix:
        return live
    text = Manifest.parse(read_text(tree, last.manifest), last.manifest).anchor_prompt
    anchor = replace(live, text=text) if text else live
    # With other variables it is another prompt altogether, and cannot be run on today's cases.
    return anchor if anchor.variables == live.variables else live
