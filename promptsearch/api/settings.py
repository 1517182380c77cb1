"""The API's arguments as the target that a `search.yaml` would describe."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from promptsearch.config.project import Project
from promptsearch.config.root import Config
from promptsearch.config.section import BadKey, Section
from promptsearch.errors import InputError
from promptsearch.evalset.splits import Evalset
from promptsearch.files import TreeEntry
from promptsearch.places import Places
from promptsearch.prompt.location import Location
from promptsearch.prompt.message import Message
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.template.interface import TemplateEngine, Verbatim
from promptsearch.target import Target
from promptsearch.variant import MAIN_TEXT, Variant

S = TypeVar("S", bound=Section)

NAME = "instructions"
_ARGUMENTS = {"trials": "n_candidates"}


def target_of(
    instructions: str,
    evalset: Evalset,
    *,
    models: Mapping[str, Any],
    settings: Mapping[str, Any],
    search: Mapping[str, Any],
) -> Target:
    targets = {NAME: {"prompt": NAME, "evalset": "evalset", **settings}}
    config = validated(Config, {"models": models, "targets": targets, "search": search})
    project = Project(_NoFiles(), "optimize", config)
    places = Places({MAIN_TEXT: Location(NAME, "jinja")})
    return Target(NAME, project, places, Variant.of(PlainPrompt(instructions, path=NAME)), evalset)


def validated(section: type[S], data: Mapping[str, Any], argument: str = "") -> S:
    """A fault is named by the argument that holds it. Its value is not quoted: it may be a key."""
    try:
        return section.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault.get("ctx", {}).get("error")
        keys = [argument, *map(str, fault["loc"]), cause.key if isinstance(cause, BadKey) else ""]
        shown = [_ARGUMENTS.get(key, key) for key in keys if key not in ("", "search", "targets", NAME)]
        raise InputError(f"{'.'.join(shown)}: {cause or fault['msg']}") from None


class _NoFiles:
    def size(self, path: str) -> int | None:
        return None

    def read(self, path: str) -> bytes:
        raise FileNotFoundError(path)

    def files(self, path: str) -> list[str]:
        return []

    def real_path(self, path: str) -> str | None:
        return path

    def tracked(self) -> dict[str, TreeEntry]:
        return {}


class PlainPrompt(Prompt):
    """Instructions that are plain text: braces in them are not a template."""

    @property
    def engine(self) -> TemplateEngine:
        return Verbatim()

    def render(self, variables: Mapping[str, Any]) -> tuple[Message, ...]:
        return Message("system", self.text), Message("user", variables["input"])
