"""The entries that merged manifests cite. They anchor the ledger against a forced push or a deletion."""

from contextlib import suppress

from pydantic import BaseModel, ValidationError

from promptsearch.config.project import Project
from promptsearch.errors import InputError
from promptsearch.files import read_text
from promptsearch.places import locate_texts
from promptsearch.prompt.location import Location
from promptsearch.records.manifest import Citation


class _Citing(BaseModel, defer_build=True):
    """The one field that matters here, so that a manifest of any version can be read."""

    ledger: Citation


def locations(project: Project) -> dict[str, Location]:
    """Finds where each target's manifests go. One with a broken pointer is left out, so as not to stop the others."""
    found = {}
    for name, settings in project.config.targets.items():
        with suppress(InputError):
            found[name] = locate_texts(project, settings).home
    return found


def citations(project: Project) -> dict[str, Citation]:
    """Reads what each merged manifest cites, by the manifest's path."""
    found = {}
    for location in locations(project).values():
        paths = project.tree.files(location.folder or location.candidate_files(0).manifest)
        for path in filter(location.files_of, paths):
            with suppress(InputError, ValidationError):
                found[path] = _Citing.model_validate_json(read_text(project.tree, path)).ledger
    return found
