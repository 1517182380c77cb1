"""A user's repository and its origin."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from filelock import FileLock

from promptsearch.errors import InputError, ServiceError
from promptsearch.files import EXECUTABLE, LINK, PLAIN
from promptsearch.git.command import Commands, GitOutput, token_environment
from promptsearch.git.tree import CommitTree, list_entries

_OWN_REFS = "refs/promptsearch"  # Fetched commits go here, so that the user's own refs never move.
_PROBES = ("promptsearch/probe", "opt/promptsearch-probe")
_BRANCH_FOLDERS = ("promptsearch", "opt")
_LOST_RACE = re.compile(
    r"\[rejected\]|cannot lock ref|failed to lock|failed to update ref|incorrect old value"
)
_FETCH_FLAGS = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
# The user's pre-push hook checks their work tree, which these commits do not come from.
_PUSH_FLAGS = ("--no-verify", "--no-follow-tags", "--recurse-submodules=no")


class Commit(NamedTuple):
    sha: str
    parents: tuple[str, ...]
    message: str


class FileVersion(NamedTuple):
    """A file as one commit left it."""

    commit: str
    blob: str | None


class Repo:
    """Reads commits, makes new ones, and exchanges them with origin."""

    def __init__(self, root: Path, git_dir: Path) -> None:
        self.root = root
        self._git_dir = git_dir
        self._git = Commands(root)
        # A commit never changes, so git is not asked about it again. A listing can be large, so few are kept.
        self._known_commits: set[str] = set()
        self._entries_of = lru_cache(maxsize=4)(partial(list_entries, self._git))

    @classmethod
    def containing(cls, path: Path) -> Repo:
        path = path.absolute()
        folder = next(each for each in (path, *path.parents) if each.is_dir())
        found = Commands(folder).attempt("rev-parse", "--show-toplevel", "--git-common-dir")
        if not found.ok:
            cause = "" if "not a git repository" in found.stderr else f" ({found.stderr})"
            raise InputError(
                f"{folder} is not in a git repository{cause}. Run `git init` there and commit your files."
            )
        root, git_dir = found.text.split("\n")
        return cls(Path(root).resolve(), (folder / git_dir).resolve())

    @property
    def state_dir(self) -> Path:
        """The folder for working state: shared by all work trees, and out of `git status`."""
        folder = self._git_dir / "promptsearch"
        folder.mkdir(exist_ok=True)
        return folder

    @cached_property
    def origin_url(self) -> str | None:
        """Origin's URL, without any user or password."""
        found = self._git.attempt("remote", "get-url", "origin")
        return re.sub(r"://.*@", "://", found.text) if found.ok else None

    @property
    def has_origin(self) -> bool:
        return self.origin_url is not None

    # Reading

    def resolve(self, ref: str) -> str | None:
        if ref in self._known_commits:
            return ref
        found = self._git.attempt("rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        if not found.ok:
            return None
        self._known_commits.add(found.text)
        return found.text

    def head(self) -> str:
        if (sha := self.resolve("HEAD")) is None:
            raise InputError(f"{self.root} has no commit yet. Commit your config, prompt and evalset.")
        return sha

    def tree(self, ref: str) -> CommitTree:
        # A partial clone fetches a blob when it is first read.
        env = token_environment(self._git) if self._is_partial else {}
        commit = self._require_commit(ref)
        return CommitTree(self._git, commit, self._entries_of(commit), env)

    def _require_commit(self, ref: str) -> str:
        if (sha := self.resolve(ref)) is None:
            remote = f" There is `origin/{ref}`." if self.resolve(f"origin/{ref}") else ""
            raise InputError(f"`{ref}` is no commit in {self.root}. Check the name, or fetch it.{remote}")
        return sha

    def uncommitted(self, paths: Iterable[str]) -> list[str]:
        """Those of `paths`, and of the files below them, that are not as HEAD has them."""
        paths = list(paths)
        if (head := self.resolve("HEAD")) is None:
            return sorted(paths)
        tree = self.tree(head)
        known = [path for path in paths if tree.files(path)]
        found = set(paths) - set(known)
        if known:
            links = [file for path in known for file in tree.files(path) if tree.mode(file) == LINK]
            real = [tree.real_path(path) or "." for path in (*known, *links)]
            flags = ("--porcelain", "-z", "--untracked-files=all", "--no-renames")
            for record in self._git.run("status", *flags, "--", *known, *real).records:
                if self._is_change(tree, record[:2], record[3:]):
                    found.add(record[3:])
        return sorted(found)

    def _is_change(self, tree: CommitTree, state: str, path: str) -> bool:
        """Whether a line of `git status` is a real change. Bytecode and line ends are not."""
        if state == "??":
            return "__pycache__" not in path.split("/")
        if state != " M" or tree.mode(path) not in (PLAIN, EXECUTABLE):
            return True
        saved = (self.root / path).read_bytes()
        return saved.replace(b"\r\n", b"\n") != tree.read(path).replace(b"\r\n", b"\n")

    def changed_paths(self, a: str, b: str) -> list[str]:
        """The paths that differ between two commits. A renamed file counts under both names."""
        flags = ("-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", "--end-of-options")
        return sorted(self._git.run("diff-tree", *flags, a, b).records)

    def is_ancestor(self, ancestor: str, commit: str) -> bool:
        """Whether `ancestor` is `commit` itself or in its history."""
        return self._git.attempt("merge-base", "--is-ancestor", "--end-of-options", ancestor, commit).ok

    def merge_base(self, a: str, b: str) -> str:
        found = self._git.attempt("merge-base", "--end-of-options", a, b)
        # A cut history can hide a nearer ancestor, unless one commit is the other's.
        if self._shallow_ends() and not (found.ok and found.text in (self.resolve(a), self.resolve(b))):
            self.deepen()
            found = self._git.attempt("merge-base", "--end-of-options", a, b)
        if not found.ok:
            raise InputError(f"`{a}` and `{b}` share no history. Name two commits of one project.")
        return found.text

    def commits(self, tip: str, since: str | None = None) -> list[Commit]:
        """The history of `tip` that `since` lacks, oldest first."""
        span = f"{since}..{tip}" if since else tip
        log = ("rev-list", "--reverse", "--topo-order", "--format=%P%n%B%x00", "--end-of-options", span, "--")
        parts = (record.lstrip("\n").split("\n", 2) for record in self._git.run(*log).records)
        found = [Commit(header.split()[1], tuple(parents.split()), text) for header, parents, text in parts]
        if self._shallow_ends() & {commit.sha for commit in found} and self.deepen():
            return self.commits(tip, since)
        return found

    def versions(self, tip: str, path: str) -> list[FileVersion]:
        """The file as each commit that changed it left it, oldest first."""
        self.deepen()
        changed = self._git.run("rev-list", "--reverse", "--topo-order", "--end-of-options", tip, "--", path)
        return [FileVersion(sha, self.tree(sha).blob(path)) for sha in changed.text.split()]

    def blob(self, sha: str) -> bytes:
        return self._git.run("cat-file", "blob", sha).data

    def sizes(self, commits: Sequence[Commit], path: str) -> Sequence[int | None]:
        """The size of `path` in each commit: 0 if absent, None in a partial clone, which would fetch each."""
        if self._is_partial:
            return [None] * len(commits)
        names = "".join(f"{commit.sha}:{path}\n" for commit in commits).encode()
        answers = self._git.run("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin=names).text
        return [int(answer) if answer.isdigit() else 0 for answer in answers.split("\n")]

    @cached_property
    def _is_partial(self) -> bool:
        return self._git.attempt("config", "--type=bool", "remote.origin.promisor").text == "true"

    def _shallow_ends(self) -> set[str]:
        listing = self._git_dir / "shallow"
        return set(listing.read_text().split()) if listing.exists() else set()

    # Writing

    def commit(self, parent: str | None, files: Mapping[str, bytes], message: str) -> str:
        """Makes a commit of `files` on top of `parent`, and returns its SHA. No branch moves."""
        before = self.tree(parent) if parent else None
        with tempfile.TemporaryDirectory() as scratch:
            env = {"GIT_INDEX_FILE": str(Path(scratch) / "index")}
            plain_index = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
            self._git.run(*plain_index, "read-tree", before.commit if before else "--empty", env=env)
            for path, content in files.items():
                blob = self._git.run("hash-object", "-w", "--stdin", stdin=content).text
                mode = EXECUTABLE if before and before.mode(path) == EXECUTABLE else PLAIN
                self._git.run(*plain_index, "update-index", "--add", "--cacheinfo", mode, blob, path, env=env)
            tree = self._git.run("write-tree", "--missing-ok", env=env).text
        parents = ("-p", before.commit) if before else ()
        flags = (*parents, "--gpg-sign") if self._signs else parents
        made = self._git.attempt("commit-tree", *flags, tree, stdin=message.encode(), env=self._identity)
        if not made.ok:
            cure = "`commit.gpgsign` is on: unlock your signing key" if self._signs else "Fix that"
            raise InputError(f"{self.root}: git could not commit: {made.stderr} {cure} and run again.")
        return made.text

    @cached_property
    def _signs(self) -> bool:
        """Whether the user has commits signed. `git commit-tree` does not look at that setting."""
        return self._git.attempt("config", "--type=bool", "commit.gpgsign").text == "true"

    @cached_property
    def _identity(self) -> dict[str, str]:
        """The variables that name promptsearch as author or committer, where git knows no user."""
        return {
            f"GIT_{role}_{field}": value
            for role in ("AUTHOR", "COMMITTER")
            if not self._git.attempt("-c", "user.useConfigOnly=true", "var", f"GIT_{role}_IDENT").ok
            for field, value in (("NAME", "promptsearch"), ("EMAIL", "promptsearch@noreply.invalid"))
        }

    def move_branch(self, branch: str, sha: str, *, expected: str | None) -> bool:
        """Moves a local branch, if it still stands at `expected`. False for a lost race."""
        moved = self._git.attempt("update-ref", f"refs/heads/{branch}", sha, expected or "")
        if moved.ok or _LOST_RACE.search(moved.stderr):
            return moved.ok
        raise InputError(f"{self.root}: cannot write the branch {branch}: {moved.stderr}")

    # Origin

    def fetch(self, remote_ref: str) -> str | None:
        """The commit of a branch name or full ref on origin. None only when origin has no such ref."""
        source = remote_ref if remote_ref.startswith("refs/") else f"refs/heads/{remote_ref}"
        copy = f"{_OWN_REFS}/{quote(source, safe='')}"
        with FileLock(self.state_dir / "fetch.lock"):
            fetched = self._remote("fetch", *_FETCH_FLAGS, "--refmap=", "origin", f"+{source}:{copy}")
            if fetched.ok and (sha := self.resolve(copy)):
                return sha
        if "couldn't find remote ref" in fetched.stderr:
            return None
        raise _unreachable(f"fetch {remote_ref} from", fetched)

    def obtain(self, ref: str) -> str:
        """The commit that `ref` names here. A full SHA that this clone lacks is fetched."""
        if self.resolve(ref) is None and self.has_origin and re.fullmatch("[0-9a-f]{40,64}", ref):
            with FileLock(self.state_dir / "fetch.lock"):
                fetched = self._remote("fetch", *_FETCH_FLAGS, "origin", ref)
            if not fetched.ok:
                raise _unreachable(f"fetch {ref} from", fetched)
        return self._require_commit(ref)

    def remote_branches(self, prefix: str) -> dict[str, str]:
        """The commits of origin's branches whose names start with `prefix`, by name."""
        listed = self._remote("ls-remote", "--heads", "origin", f"refs/heads/{prefix}*")
        if not listed.ok:
            raise _unreachable("list the branches of", listed)
        pairs = (line.split("\t") for line in listed.text.split("\n") if line)
        branches = {ref.removeprefix("refs/heads/"): sha for sha, ref in pairs}
        return {name: sha for name, sha in branches.items() if name not in _PROBES}

    def push(self, sha: str, branch: str) -> bool:
        """Fast-forwards a branch on origin. False when someone else moved it first."""
        pushed = self._remote("push", *_PUSH_FLAGS, "origin", f"{sha}:refs/heads/{branch}")
        if pushed.ok:
            return True
        # Servers word a lost race in many ways, and a reply can be lost: see where the branch stands.
        tip = self.fetch(f"refs/heads/{branch}")
        if tip == sha:
            return True
        if (tip and not self.is_ancestor(tip, sha)) or _LOST_RACE.search(pushed.stderr):
            return False
        if "[remote rejected]" in pushed.stderr:
            raise ServiceError(
                f"origin refused the branch {branch}: {pushed.stderr} Have its rulesets, branch protection "
                "and hooks let you create and push to the branches `promptsearch/*` and `opt/*`."
            )
        raise _unreachable(f"push {branch} to", pushed)

    def delete_branch(self, branch: str, *, expected: str) -> bool:
        """Deletes a branch on origin. False when it no longer stands at `expected`."""
        ref = f"refs/heads/{branch}"
        lease = f"--force-with-lease={ref}:{expected}"
        deleted = self._remote("push", *_PUSH_FLAGS, lease, "origin", f":{ref}")
        if deleted.ok or self.fetch(ref) != expected:
            return deleted.ok
        raise _unreachable(f"delete {branch} on", deleted)

    def check_push(self) -> None:
        """Pushes and removes a branch beside the ledger's and the candidates'. A dry run skips the server's rules."""
        for folder in _BRANCH_FOLDERS:
            if folder in self.remote_branches(folder):
                raise InputError(
                    f"origin has a branch `{folder}`, so git cannot make the branches `{folder}/*` there. "
                    "Rename it, or delete it if it is merged."
                )
        # One is still there if origin forbids deleting it, or if another run is checking too.
        for probe in _PROBES:
            sha = self.commit(self.fetch(probe), {}, "Check that pushing works")
            if self.push(sha, probe):
                self._remote("push", *_PUSH_FLAGS, "origin", f":refs/heads/{probe}")

    def check_branch_is_free(self, run_id: str) -> None:
        """Refuses a run whose candidate could not have its branch on origin."""
        branch = f"opt/{run_id}"
        for taken in self.remote_branches(branch) if self.has_origin else ():
            if f"{taken}/".startswith(f"{branch}/"):
                raise InputError(
                    f"origin has a branch `{taken}`, where this run's would go. Give another --run-id."
                )

    def deepen(self) -> bool:
        """Fetches the history that a shallow clone lacks. False when there was no more."""
        with FileLock(self.state_dir / "fetch.lock"):
            if not (ends := self._shallow_ends()):
                return False
            # Naming the commits spares us every other branch, but an old server refuses it.
            for wanted in (sorted(ends), []):
                if (fetched := self._remote("fetch", *_FETCH_FLAGS, "--unshallow", "origin", *wanted)).ok:
                    return self._shallow_ends() != ends
        raise _unreachable("fetch the history of this shallow clone from", fetched)

    def _remote(self, *arguments: str) -> GitOutput:
        if not self.has_origin:
            raise InputError(f"{self.root} has no remote. Add one with `git remote add origin URL`.")
        return self._git.attempt(*arguments, env=token_environment(self._git))


def _unreachable(action: str, output: GitOutput) -> ServiceError:
    return ServiceError(
        f"Could not {action} origin: {output.stderr} "
        "Check the connection, and that your git credentials or GITHUB_TOKEN allow it."
    )
