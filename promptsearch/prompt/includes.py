"""Finds the files that a prompt pulls in: Jinja's includes, and Prompty's `${file:tools.json}`."""

import posixpath
import re
from pathlib import PurePosixPath
from typing import NamedTuple

from promptsearch.errors import InputError
from promptsearch.files import Tree, read_text
from promptsearch.prompt.formats.role_marks import ROLE_LINE, split_header
from promptsearch.prompt.template import Jinja, TemplateError

FILE_REFERENCE = re.compile(r"\$\{file:([^}\n]+)\}")
# A Prompty's sample and connection may name files too, and those are no part of a request.
_REQUEST_FILE = re.compile(
    rf"^[ \t]*(?:tools|response_format|parameters|options|outputs):[ \t\"']*({FILE_REFERENCE.pattern})",
    re.MULTILINE,
)
# Not parsed, since the text may be a JSON or YAML file with the template, and escaped quotes, inside it.
_TEMPLATE_NAME = re.compile(r"""\{%[-+]?\s*(?:include|extends|import|from)\s*\\?["']+([^"'\\\n]+)""")


class Include(NamedTuple):
    name: str
    """As the prompt writes it."""
    path: str
    text: str

    @property
    def is_template(self) -> bool:
        return not FILE_REFERENCE.fullmatch(self.name)


def read_setting_files(tree: Tree, text: str, path: str) -> list[Include]:
    """The files that the front matter of the prompt at `path` takes settings from."""
    found = []
    for reference, name in _REQUEST_FILE.findall(split_header(text)[0]):
        file = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
        if file.startswith(("../", "/")):
            raise InputError(f"{path}: `{name}` is outside the repository. Copy it in.")
        found.append(Include(reference, file, read_text(tree, file)))
    return found


def _read_template(tree: Tree, name: str, path: str) -> Include | None:
    """The template that the prompt at `path` includes as `name`.

    Which folder the user's loader starts from is not known, so this tries the prompt's and each one above it.
    """
    files = (posixpath.normpath(folder / name) for folder in PurePosixPath(path).parents)
    inside = (file for file in files if not file.startswith(("../", "/")))
    if (file := next((file for file in inside if tree.size(file) is not None), None)) is None:
        return None
    text = read_text(tree, file)
    if (mark := ROLE_LINE.search(text)) and mark[1].islower():
        line = text.count("\n", 0, mark.start()) + 1
        raise InputError(
            f"{file}:{line}: an included file cannot open a message. Move the role line to {path}."
        )
    return Include(name, file, text)


def read_templates(tree: Tree, text: str, path: str) -> list[Include]:
    """The templates that `text` includes, and theirs in turn. Parsing the prompt reports one that is missing."""
    found: dict[str, Include] = {}
    waiting = _TEMPLATE_NAME.findall(text)
    while waiting:
        name = waiting.pop(0)
        if name not in found and (include := _read_template(tree, name, path)):
            found[name] = include
            try:
                waiting += [each for each, _ in Jinja().references(include.text)]
            except TemplateError as error:
                raise InputError(
                    f"{include.path}:{error.line}: not a valid jinja template: {error}."
                ) from None
    return list(found.values())
