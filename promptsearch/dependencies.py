"""Finds what a user's code depends on: the repository's modules that it imports, and the files that it names.

The code is read and never run, so the verifier finds the same files in a commit as a run finds on disk.
"""

import ast
import hashlib
import posixpath
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from promptsearch.computed_paths import path_patterns
from promptsearch.files import LINK, SUBMODULE, Tree, TreeEntry, is_lfs_pointer

_IMPORTERS = ("import_module", "__import__", "run_module")
_LISTERS = ("glob", "rglob", "iglob", "iterdir", "listdir", "scandir")
_STARTERS = re.compile(
    r"subprocess\.\w+|os\.(system|popen)|Popen|check_output|(asyncio\.)?create_subprocess_\w+"
)
_WRITERS = re.compile(r"write|^dump$|^save|^to_(csv|json|parquet)|Handler|basicConfig|connect|touch")
_WRITING_MODES = ("w", "wb", "w+", "a", "ab", "a+")
_SCRIPTS = (".sh", ".bash", ".zsh")
_SCRIPT_PATH = re.compile(r"(?:^|\s)#.*|>\s*\S+|([\w*/-]*[./][\w.*/-]+)", re.MULTILINE)
"""A path or a pattern of paths. The first two choices skip comments and what a script writes to."""
_INSTALLED = {"site-packages", "node_modules"}
_LANGUAGES = "py js mjs cjs jsx ts mts tsx go rb rs java kt scala cs php swift ex c cpp sh jq sql"
_TEMPLATES = "j2 jinja jinja2 hbs mustache tmpl prompt prompty txt md yaml yml toml"
CODE_ENDINGS = tuple(f".{ending}" for ending in f"{_LANGUAGES} {_TEMPLATES}".split())
"""Of the files that may name a column. Data has names of its own, and may be large."""
LONGEST_PATH = 260
"""A longer string in the code is taken for prose."""


class Dependencies:
    """Follows code through one tree. `folder` is the config's, which the code can import from."""

    def __init__(self, tree: Tree, folder: str) -> None:
        self._tree, self._folder = tree, folder

    def of(self, files: Iterable[str]) -> set[str]:
        """`files`, and all that the Python files and shell scripts among them lead to."""
        found: set[str] = set()
        for entry in files:
            # Python looks for modules beside the file that it was started on, wherever the import stands.
            reached, ahead = {entry}, [entry]
            while ahead:
                new = set(self._used_by(ahead.pop(), entry)) - reached
                reached |= new
                ahead += new
            found |= reached
        return found

    def of_command(self, arguments: Sequence[str]) -> set[str]:
        """The scripts and modules that a command's arguments name, and all that they lead to."""
        return self.of(self._handed_to(arguments))

    def behind_links(self, folders: Iterable[str]) -> set[str]:
        """The files of the folders that links below `folders` lead to. Listing a folder leaves those out."""
        return {
            file
            for folder in folders
            for path, entry in self._tracked.items()
            if entry.mode == LINK and _is_below(path, folder) and (real := self._tree.real_path(path))
            for file in self._tree.files(real)
            if file != real
        }

    def digest(self, path: str) -> str:
        """Digests a file that was found, alike on disk and in a commit."""
        if (entry := self._tracked.get(path)) and entry.mode == SUBMODULE:
            return entry.sha
        data = self._tree.read(path)
        if is_lfs_pointer(data) and (content := re.search(rb"oid sha256:(\w+)", data)):
            return content[1].decode()
        return hashlib.sha256(data if b"\0" in data else data.replace(b"\r\n", b"\n")).hexdigest()

    def _used_by(self, file: str, entry: str) -> Iterator[str]:
        if file.endswith(_SCRIPTS):
            yield from self._named_by_script(file)
        if not file.endswith(".py") or (code := self._parse(file)) is None:
            return
        real = self._tree.real_path(file) or file
        roots = list(dict.fromkeys([self._folder, *_above(real), *_above(file), *_above(entry)]))
        words = set(_path_parts(code))
        for level, name in _imports(code):
            parts = list(filter(None, name.split(".")))
            words.update(parts)
            if level:
                yield from self._modules(parts, _above(real)[level - 1 : level])
            elif parts:
                yield from self._modules(parts, roots) or self._modules(parts, self._other_roots(parts[0]))
        for folder in _above(real):  # Importing a module runs its packages' own files.
            if not self._has(package := posixpath.join(folder, "__init__.py")):
                break
            yield package
        if any(_called(node) in _IMPORTERS and not _imported_name(node) for node in ast.walk(code)):
            # The name is computed: it may be a neighbour's, or stand anywhere in the file.
            yield from (each for each in self._sources if _above(each)[0] == _above(real)[0])
            for word in words:
                if all(part.isidentifier() for part in word.split(".")):
                    yield from self._modules(word.split("."), roots)
        yield from self._named_by(code, roots)
        for arguments in _commands(code):
            yield from self._handed_to(arguments)
        yield from self._submodules(words)

    def _handed_to(self, arguments: Sequence[str]) -> Iterator[str]:
        """The tracked files that a command's arguments name: by their path, their folder or their module."""
        for path in (posixpath.normpath(posixpath.join(self._folder, each)) for each in arguments):
            if path in self._tracked:
                yield path
            elif path != (self._folder or "."):
                yield from (each for each in self._tracked if _is_below(each, path))
        if "-m" in arguments[:-1]:
            module = arguments[arguments.index("-m") + 1]
            yield from self._modules([*module.split("."), "__main__"], [self._folder])

    def _modules(self, parts: Sequence[str], roots: Iterable[str]) -> list[str]:
        """The files that importing a dotted name runs. A last part of `?` stands for any module."""
        files = []
        for root in roots:
            for count in range(1, len(parts) + 1):
                stem = posixpath.join(root, *parts[:count])
                if parts[count - 1] == "?":
                    files += [each for each in self._sources if each.startswith(stem.removesuffix("?"))]
                else:
                    files += filter(self._has, (f"{stem}.py", f"{stem}/__init__.py"))
        return files

    def _other_roots(self, name: str) -> list[str]:
        """Where else a top-level name could come from: `src`, an editable install, a folder put on the path."""
        if name in sys.stdlib_module_names:
            return []
        homes = (
            "/".join(parts[:at])
            for parts in (file.removesuffix(".py").split("/") for file in self._sources if name in file)
            for at, part in enumerate(parts)
            if part == name
        )
        return [home for home in set(homes) if not self._has(posixpath.join(home, "__init__.py"))]

    def _named_by(self, code: ast.AST, roots: Sequence[str]) -> Iterator[str]:
        """The files whose path the code spells out or puts together, or whose folder's if it lists folders."""
        words, calls = set(_path_parts(code)), set(map(_called, ast.walk(code)))
        # In code that writes files, one that git does not track is taken for its own log or cache.
        writes = any(map(_WRITERS.search, calls)) or not words.isdisjoint(_WRITING_MODES)
        lists = not calls.isdisjoint(_LISTERS)
        patterns = path_patterns(code)
        for path in self._tracked if writes else self._unignored:
            if words.isdisjoint(path.split("/")):
                continue
            for *folders, name in (_parts_below(path, root) for root in roots if _is_below(path, root)):
                is_named = "." in name and words.issuperset([*folders, name])
                is_listed = lists and folders and words.issuperset(folders)
                is_computed = any(each.fullmatch("/".join([*folders, name])) for each in patterns)
                if (is_named or is_listed or is_computed) and self._tree.size(path) is not None:
                    yield path

    def _named_by_script(self, script: str) -> Iterator[str]:
        """The files whose path or pattern a shell script spells out, from its own folder or the config's."""
        written = _SCRIPT_PATH.findall(text_of(self._tree, [script]))
        # A leading slash is mostly what is left of "$DIR/".
        patterns = {
            posixpath.normpath(posixpath.join(root, each.lstrip("/")))
            for each in written
            if re.search(r"\w", each)
            for root in (self._folder, posixpath.dirname(script))
        }
        if not patterns:
            return
        named = re.compile("|".join(re.escape(each).replace(r"\*", "[^/]*") for each in patterns))
        scripts = (path for path in self._unignored if path.endswith(_SCRIPTS))
        for path in filter(named.fullmatch, {*self._tracked, *scripts}):
            if self._tree.size(path) is not None:
                yield path

    def _submodules(self, words: set[str]) -> Iterator[str]:
        """Those that the code names. A commit does not hold their files, so each counts as a whole."""
        for path, entry in self._tracked.items():
            if entry.mode == SUBMODULE and posixpath.basename(path) in words:
                yield path

    def _parse(self, file: str) -> ast.AST | None:
        """None for a file that is missing or broken, which is reported where it is run."""
        if self._tree.size(file) is None:
            return None
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self._tree.read(file))
        except (SyntaxError, ValueError, RecursionError):
            return None

    def _has(self, file: str) -> bool:
        """Whether the file is there and a commit could have it, which rules out one that git ignores."""
        if self._tree.size(file) is None:
            return False
        real = self._tree.real_path(file)
        return real in self._tracked or real in self._unignored

    @cached_property
    def _tracked(self) -> Mapping[str, TreeEntry]:
        return self._tree.tracked()

    @cached_property
    def _unignored(self) -> set[str]:
        return set(self._tree.files("."))

    @cached_property
    def _sources(self) -> list[str]:
        python = (path for path in self._tracked if path.endswith(".py"))
        return [path for path in python if _INSTALLED.isdisjoint(path.split("/")) and self._has(path)]


def text_of(tree: Tree, files: Iterable[str]) -> str:
    """These files, one after another. A missing one is reported where it is run."""
    return "\n".join(tree.read(file).decode(errors="replace") for file in sorted(files) if tree.size(file))


def names_column(code: str, column: str) -> bool:
    """Whether code has the name as a key, an attribute, a parameter or a template's variable. Prose does not."""
    name = re.escape(column.rpartition(".")[2])
    uses = (rf"[\"'`]{name}[\"'`]", rf"[.$]{name}\b(?!\()", rf"[{{(,]\s*{name}\s*[,:=)}}|!.]")
    return re.search("|".join(uses), code) is not None


def _imports(code: ast.AST) -> Iterator[tuple[int, str]]:
    """Each name that the code may import, with the number of dots before it."""
    for node in ast.walk(code):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.level, f"{node.module or ''}.{alias.name}") for alias in node.names)
        elif name := _imported_name(node):
            yield len(name) - len(name.lstrip(".")), name


def _imported_name(call: ast.AST) -> str | None:
    """The name in a call of `import_module`. Of `f"graders.{kind}"` that is `graders.?`."""
    if not (isinstance(call, ast.Call) and _called(call) in _IMPORTERS and call.args):
        return None
    argument = call.args[0]
    if isinstance(argument, ast.Constant):
        return str(argument.value)
    start = argument.left if isinstance(argument, ast.BinOp) else argument
    if isinstance(start, ast.JoinedStr) and start.values:
        start = start.values[0]
    if isinstance(start, ast.Constant) and "." in str(start.value):
        return str(start.value).rpartition(".")[0] + ".?"
    return None


def _commands(code: ast.AST) -> Iterator[list[str]]:
    """The words that the code spells out in each command that it starts."""
    for node in ast.walk(code):
        if isinstance(node, ast.Call) and _STARTERS.fullmatch(ast.unparse(node.func)):
            texts = (each for argument in node.args for each in ast.walk(argument))
            yield [
                word for each in texts if isinstance(each, ast.Constant) for word in str(each.value).split()
            ]


def _called(node: ast.AST) -> str:
    """The name of the function or method that a node calls. Empty for any other node."""
    function = node.func if isinstance(node, ast.Call) else None
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))


def _path_parts(code: ast.AST) -> Iterator[str]:
    for node in ast.walk(code):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and len(node.value) <= LONGEST_PATH:
            yield from re.split(r"[/\\]", node.value)


def _above(file: str) -> list[str]:
    """The folders that hold a file, the nearest first. The tree's root is the empty string."""
    return ["/".join(folder.parts) for folder in PurePosixPath(file).parents]


def _parts_below(path: str, folder: str) -> tuple[str, ...]:
    return PurePosixPath(path).relative_to(folder).parts


def _is_below(path: str, folder: str) -> bool:
    return not folder or path.startswith(f"{folder}/")
