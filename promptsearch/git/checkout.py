"""Another commit's files on disk, for running an application as that commit has it."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from promptsearch.files import SUBMODULE, Folder
from promptsearch.git.command import Commands, token_environment
from promptsearch.git.repo import Repo


@contextlib.contextmanager
def checked_out(repo: Repo, commit: str) -> Iterator[Path]:
    """A scratch folder with the commit's files. The user's checkout, index and list of work trees stay as they are.

    What no commit holds, such as `node_modules`, `.env` or an unchanged submodule, is linked from the checkout.
    """
    git = Commands(repo.root)
    with tempfile.TemporaryDirectory(prefix="promptsearch-") as scratch:
        folder = Path(scratch).resolve() / repo.root.name
        env = {"GIT_INDEX_FILE": str(Path(scratch) / ".index"), **token_environment(git)}
        plain_index = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
        git.run(*plain_index, "read-tree", commit, env=env)
        git.run(*plain_index, "checkout-index", "--all", f"--prefix={folder.as_posix()}/", env=env)

        for path in _unchanged_submodules(repo, commit):
            (folder / path).rmdir()
            (folder / path).symlink_to(repo.root / path, target_is_directory=True)
        ignored = git.run(
            "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
        ).records
        for path in ignored:
            link = folder / path
            # Bytecode is that of today's source.
            if link.name != "__pycache__" and not os.path.lexists(link) and _is_inside(link.parent, folder):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(repo.root / path, target_is_directory=path.endswith("/"))
        yield folder


def _unchanged_submodules(repo: Repo, commit: str) -> list[str]:
    now, then = Folder(repo.root).tracked(), repo.tree(commit).tracked()
    return [path for path, entry in then.items() if entry.mode == SUBMODULE and now.get(path) == entry]


def _is_inside(path: Path, folder: Path) -> bool:
    """Whether writing there stays in the scratch folder, and follows no link out of it."""
    return path.resolve().is_relative_to(folder)
