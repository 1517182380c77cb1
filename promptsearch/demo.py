"""The whole path on the bundled example, in a scratch repository with a local origin."""

import contextlib
import shutil
import tempfile
from importlib import resources
from pathlib import Path

import git

from promptsearch import terminal
from promptsearch.errors import CheckFailed, InputError
from promptsearch.open_pr import open_pr
from promptsearch.run import RunOptions, run
from promptsearch.verify import verify_refs

CONFIG, MANIFEST = Path("search.yaml"), Path("out/manifest.json")


def demo(folder: Path | None) -> int:
    """Runs `run`, `open-pr` and `verify` on a copy of the example, and returns the exit code."""
    folder = (folder or Path(tempfile.mkdtemp(prefix="promptsearch-demo-"))).resolve()
    checkout = _scratch_repository(folder)
    with contextlib.chdir(checkout):
        terminal.note(f"Working in {checkout}\n\n1/3 promptsearch run")
        if code := run(RunOptions(CONFIG)):
            return code
        terminal.note("\n2/3 promptsearch open-pr --branch-only")
        proposal = open_pr(CONFIG, MANIFEST, branch_only=True)
        if proposal is None:
            return CheckFailed.exit_code
        terminal.say(f"\n# {proposal.title}\n\n{proposal.body}")
        terminal.note(f"3/3 promptsearch verify --base main --head origin/{proposal.branch}")
        git.Repo(checkout).git.fetch("origin")
        verification = verify_refs(CONFIG, "main", f"origin/{proposal.branch}")
    terminal.say(verification.as_text())
    terminal.say(
        f"\nEverything is in {checkout}\n"
        f"  the candidate  git diff main origin/{proposal.branch}\n"
        "  the ledger     promptsearch ledger\n"
        f"  the report     {checkout / 'out' / 'report.html'}"
    )
    return 0 if verification.passed else CheckFailed.exit_code


def _scratch_repository(folder: Path) -> Path:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Give --dir a new folder.")
    checkout, origin = folder / "example", folder / "origin.git"
    example = Path(str(resources.files("promptsearch_example") / CONFIG.name)).parent
    shutil.copytree(example, checkout)
    git.Repo.init(origin, bare=True, initial_branch="main")
    repo = git.Repo.init(checkout, initial_branch="main")
    repo.index.add(repo.untracked_files)
    author = git.Actor("promptsearch demo", "demo@promptsearch.invalid")
    message = "Add the prompt and its evalset"
    repo.index.commit(message, author=author, committer=author, skip_hooks=True)
    repo.git.remote("add", "origin", origin)
    repo.git.push("--no-verify", "--set-upstream", "origin", "main")
    return checkout
