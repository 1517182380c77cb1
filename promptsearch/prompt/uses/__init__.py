"""Finds what a project's code does to its prompt before sending it. The code is parsed, never run.

`python_outline` and `script_outline` read a file as an `outline`, and `flow` follows the prompt through that. This
module picks the files: the prompt's own, those that name it, and in turn those that name one that hands it on.
"""

import math
import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import PurePosixPath
from typing import Any

from promptsearch.errors import InputError
from promptsearch.files import Tree, read_text
from promptsearch.prompt.location import Location
from promptsearch.prompt.sentences import is_sentence
from promptsearch.prompt.strings import script_string
from promptsearch.prompt.uses import model_names, python_outline, script_outline
from promptsearch.prompt.uses.flow import Flow
from promptsearch.prompt.uses.outline import Node, walk
from promptsearch.prompt.uses.requests import Request
from promptsearch.prompt.uses.string_steps import only_trims
from promptsearch.prompt.uses.values import UNKNOWN, Addition, Reading, has_prompt

READERS = {".py": python_outline.read, **dict.fromkeys(script_string.SUFFIXES, script_outline.read)}
_NOT_PRODUCTION = re.compile(
    r"(^|/)(_*tests?_*|evals?|examples?|benchmarks?|experiments?|node_modules|site-packages)/"
    r"|(^|/)test_[^/]*$|[._](test|spec|min)\.\w+$"
)
_COMMENT = re.compile(r"(?m)^\s*(#|//).*")
_BY_COMPUTED_NAME = re.compile(r"\b(getattr|globals|vars)\(|import \* as \w*[pP]rompt")


class Uses:
    """What the tracked code, less the `ignored` files, does to a prompt that is measured as `sent`.

    `data` is what code gets by reading the prompt's file, or None if that file is itself code.
    """

    def __init__(
        self, tree: Tree, location: Location, data: Any, sent: str, ignored: Collection[str]
    ) -> None:
        self._tree, self._location, self._data, self._sent = tree, location, data, sent
        self._paths = sorted({location.path, *tree.tracked()} - set(ignored))
        self._code = [path for path in self._paths if _is_code(path) and self._is_production(path)]
        self._source, self._constants = cache(self._read), cache(self._read_constants)
        self._users: set[str] = set()
        self._holders: dict[str, Any] = {location.path: data} if data else {}
        self._added: list[Addition] = []
        self._sending_alone: set[str] = set()
        self.requests: list[Request] = []
        self._other_constants: dict[str, str] = {}
        self.filled: dict[str, str] = {}
        """Where the code fills a blank, by the blank's kind or text."""
        waiting = self._naming(location.path) if data else [location.path]
        while waiting:
            with suppress(InputError, RecursionError):
                waiting += self._follow(waiting.pop(0))

    @property
    def addition(self) -> Addition | None:
        """The first text that is added. A file that also sends the prompt alone may build another request of it."""
        counted = (
            each for each in self._added if each.is_conditional or each.path not in self._sending_alone
        )
        return next(counted, None)

    @property
    def replacement(self) -> tuple[str, str] | None:
        """If no code names the prompt's constant: another one that its file sends, and where."""
        own, key = self._location.path, self._location.key or ""
        if self.requests or not (self._other_constants and key.isidentifier()) or key == "default":
            return None
        related = {own, *self._naming(own)}
        if any(_BY_COMPUTED_NAME.search(self._source(path)) for path in related):
            return None
        namesake = re.compile(rf"(?m)^(export )?(const )?{key}\s*[:=]")
        sources = (
            self._source(p) for p in self._code if p in related or not namesake.search(self._source(p))
        )
        mentions = sum(len(re.findall(rf"\b{key}\b", _COMMENT.sub("", each))) for each in sources)
        return next(iter(self._other_constants.items())) if mentions == 1 else None

    @property
    def roomiest(self) -> Request | None:
        """The call that allows the longest reply."""
        return max(self.requests, key=lambda each: each.max_tokens or math.inf, default=None)

    def other_model(self, measured: Collection[str], header: dict[str, Any]) -> tuple[str, str] | None:
        """The model that the project names in place of any `measured` one, and where.

        If every call names its model, those decide. Else all names around the prompt and in its `header` count.
        """
        named = {each.model or "": each.place for each in self.requests}
        is_exact = named and all(named)
        named = named if is_exact else dict(self._named_models(header))
        if model_names.ANY_MODEL in named or any(model_names.is_same(a, b) for a in named for b in measured):
            return None
        others = [name for name in named if is_exact or model_names.CHAT_MODEL.fullmatch(name)]
        return (others[0], named[others[0]]) if others else None

    def _named_models(self, header: dict[str, Any]) -> Iterator[tuple[str, str]]:
        """The names in the prompt's file, in the files that use it and in what those import, with their places."""
        own = self._location.path
        for name in model_names.in_data(header) + model_names.in_data(self._data):
            yield name, f"{own}:{self._source(own).partition(name)[0].count(chr(10)) + 1}"
        for user in sorted(self._users):
            nodes = list(walk(self._outline(user)))
            modules = {self._module_path(each.name, user) or "" for each in nodes if each.kind == "import"}
            words = {each.name for each in nodes if each.kind in ("name", "text")}
            for path in (user, *sorted(filter(_is_code, modules))):
                with suppress(InputError, RecursionError):
                    found = model_names.in_code(self._outline(path), None if path == user else words)
                    yield from ((name, f"{path}:{line}") for name, line in found)

    @cached_property
    def readings(self) -> list[Reading]:
        """What is done with the reply of each call. A call is followed once for each way that leads to it."""
        merged = {each.place: Reading() for each in self.requests}
        for request in self.requests:
            whole, part = merged[request.place], request.reading
            whole.chains += [] if all(map(only_trims, part.chains)) else part.chains
            whole.is_searched |= part.is_searched
            whole.sought |= part.sought
            whole.aliases |= part.aliases
            whole.looked_at = whole.looked_at or part.looked_at
            whole.unfenced_at = whole.unfenced_at or part.unfenced_at
        return list(merged.values())

    def _follow(self, path: str) -> list[str]:
        """Follows the prompt through a file, and returns the files to which that may hand it on."""
        flow = self._flow(with_imports=True)
        variables = self._variables(flow, path)
        results = flow.follow_functions()
        self._added += flow.added
        self._sending_alone |= flow.sending_alone
        self.filled = flow.filled | self.filled
        self.requests += flow.requests
        self._users |= {path, *flow.users} if flow.users or path == self._location.path else set()
        if path == self._location.path:
            self._other_constants = {
                name: place
                for name, value in variables.items()
                if isinstance(value, str) and is_sentence(value)
                for text, place in flow.other_texts.items()
                if value in text
            }
        if path in self._holders or not has_prompt([variables, results]):
            return []
        self._holders[path] = variables
        return self._naming(path)

    def _flow(self, *, with_imports: bool) -> Flow:
        module_at = self._module_at if with_imports else lambda *_: UNKNOWN
        return Flow(
            self._sent, module_at, self._file_at, (self._location.key or "A").split(".")[-1].isupper()
        )

    def _variables(self, flow: Flow, path: str) -> dict[str, Any]:
        return flow.follow(self._outline(path), path)

    def _outline(self, path: str) -> Node:
        key = self._location.key if path == self._location.path else None
        return READERS[PurePosixPath(path).suffix.lower()](self._source(path), path, key)

    def _read_constants(self, path: str) -> Any:
        with suppress(InputError):
            return self._variables(self._flow(with_imports=False), path)
        return UNKNOWN

    def _module_at(self, name: str, importer: str) -> Any:
        """The variables of the module of this name."""
        path = self._module_path(name, importer)
        return UNKNOWN if path is None else self._holders.get(path) or self._constants(path)

    def _module_path(self, name: str, importer: str) -> str | None:
        """The file of the module of this name that is nearest to the importer."""
        if name.startswith("."):
            wanted = "/" + posixpath.normpath(posixpath.join(posixpath.dirname(importer), name))
        else:
            wanted = "/" + re.sub(r"^[@~#$]\w*/", "", name)
        wanted = _module_name(wanted)
        found = [path for path in (*self._holders, *self._code) if _module_name(f"/{path}").endswith(wanted)]
        found = [path for path in found if path.endswith(".py") == importer.endswith(".py")]
        return max(found, key=lambda each: (len(_shared(each, importer)), -len(each)), default=None)

    def _file_at(self, text: str) -> Any:
        """The prompt's data, if the known end of `text` is the path of its file and of no other."""
        if not (self._data and text.endswith(posixpath.basename(self._location.path))):
            return None
        end = "/" + re.sub(r"^[./]*/", "", text.rpartition(UNKNOWN)[2])
        found = [path for path in self._paths if f"/{path}".endswith(end)]
        return self._data if found == [self._location.path] else None

    def _naming(self, path: str) -> list[str]:
        """The other files that have this one's name in an import or a path."""
        name = posixpath.basename(_module_name(path))
        named = re.compile(rf"\b(?:import \([^)]*|(?:import|from|require)\b.*)\b{re.escape(name)}\b")
        sources = ((each, self._source(each)) for each in self._code if each != path)
        return [each for each, text in sources if name in text and (not _is_code(path) or named.search(text))]

    def _read(self, path: str) -> str:
        with suppress(InputError):
            return read_text(self._tree, path)
        return ""

    def _is_production(self, path: str) -> bool:
        """A project may itself stand in a folder such as `examples`."""
        own = path.removeprefix(_shared(path, self._location.path))
        return not _NOT_PRODUCTION.search(own)


def _is_code(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in READERS


@cache
def _module_name(path: str) -> str:
    return re.sub(r"(/(__init__|index))?(\.(py|[cm]?[jt]sx?))?$", "", path, count=1)


def _shared(one: str, other: str) -> str:
    """The folder that holds both files."""
    return posixpath.commonpath([posixpath.dirname(one), posixpath.dirname(other)])
