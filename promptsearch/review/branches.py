"""Candidates' branches, `opt/<run>`: what they hold, and whether a person has added to them."""

import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress

from promptsearch.config.project import Project, read_project
from promptsearch.digests import digest_data
from promptsearch.errors import InputError
from promptsearch.files import read_text
from promptsearch.git import Repo
from promptsearch.git.repo import Commit
from promptsearch.prompt.location import MANIFEST_ENDING
from promptsearch.records.manifest import Manifest
from promptsearch.target import Target

PREFIX = "opt/"


def branch_of(manifest: Manifest) -> str:
    return branch_of_run(manifest.first_run_id)


def branch_of_run(run_id: str) -> str:
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)*(?<!\.lock)", run_id):
        raise InputError(f"The run id `{run_id[:80]}` cannot name a branch. Use letters, digits and -.")
    return PREFIX + run_id


def tip(repo: Repo, branch: str) -> str | None:
    """Where `branch` stands on origin, or here when there is no origin."""
    return repo.fetch(branch) if repo.has_origin else repo.resolve(f"refs/heads/{branch}")


def advance(repo: Repo, branch: str, sha: str, parent: str | None) -> bool:
    """Moves `branch` from `parent` to `sha`, where `tip` reads it. False when someone else came first."""
    return repo.push(sha, branch) if repo.has_origin else repo.move_branch(branch, sha, expected=parent)


def read_base(repo: Repo, local: Project) -> tuple[str, Project]:
    """The base branch's tip, and the project as it stands there."""
    base, where = local.config.pull_request.base, "origin" if repo.has_origin else "This repository"
    if (sha := tip(repo, base)) is None:
        raise InputError(f"{where} has no branch `{base}`. Push it, or name another in `pull_request.base`.")
    if (tree := repo.tree(sha)).size(local.config_path) is None:
        raise InputError(
            f"{where} has no {local.config_path} on `{base}`. Merge the config, prompt and evalset there first."
        )
    return sha, read_project(tree, local.config_path)


def next_number(repo: Repo, target: Target) -> int:
    """Picks a revision number that neither the base branch nor any candidate's branch uses."""
    trees = [target.project.tree]
    if target.places.in_folders and repo.has_origin:
        for branch, sha in repo.remote_branches(PREFIX).items():
            if commit := repo.resolve(sha) or repo.fetch(branch):
                trees.append(repo.tree(commit))
    return max(map(target.places.last_number, trees)) + 1


def publish(repo: Repo, branch: str, base: str, files: Mapping[str, bytes], title: str) -> bool:
    """Creates `branch` with one commit on `base`. False when someone else created it first."""
    sha = repo.commit(base, files, f"{title}\n\n{_files_trailer(files)}\n")
    return advance(repo, branch, sha, None)


def extend(repo: Repo, branch: str, head: str, files: Mapping[str, bytes], title: str) -> bool:
    """Adds a commit to `branch`. False when it no longer stands at `head`."""
    return advance(repo, branch, repo.commit(head, files, f"{title}\n\n{_files_trailer(files)}\n"), head)


def manifest_on(repo: Repo, branch: str, head: str, base: str) -> tuple[str, Manifest] | None:
    """Finds the manifest that the branch is named after, and its path. None when this is no candidate's branch."""
    tree = repo.tree(head)
    for path in repo.changed_paths(repo.merge_base(base, head), head):
        if path.endswith(MANIFEST_ENDING):
            with suppress(InputError):
                manifest = Manifest.parse(read_text(tree, path), path)
                if branch_of(manifest) == branch:
                    return path, manifest
    return None


def is_untouched(repo: Repo, head: str, base: str) -> bool:
    """Whether the branch holds only the jobs' commits, not even amended."""
    commits = repo.commits(head, since=repo.merge_base(base, head))
    return bool(commits) and all(_is_ours(repo, commit) for commit in commits)


def _is_ours(repo: Repo, commit: Commit) -> bool:
    if len(commit.parents) != 1:
        return False
    tree, paths = repo.tree(commit.sha), repo.changed_paths(commit.parents[0], commit.sha)
    files = {path: tree.read(path) for path in paths if tree.size(path) is not None}
    return _files_trailer(files) in commit.message


def _files_trailer(files: Mapping[str, bytes]) -> str:
    digests = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
    return f"Candidate-Files: {digest_data(digests)[:16]}"
