"""A proposed candidate on its branch, and the things that can happen to it before it is verified."""

import contextlib
import itertools
import json
import shutil
from dataclasses import dataclass

from pydantic_core import to_jsonable_python

from promptsearch.git import Repo
from promptsearch.ledger.branch import BRANCH
from promptsearch.ledger.log import FILE, Log
from promptsearch.records.entries import OpenEntry, ScoreEntry
from promptsearch.stats.claims import claims
from tests.support import parity
from tests.support.servers import ScriptedModel, serving
from tests.support.workspace import Workspace

PROMPT = "prompts/triage/v2-optimised.txt"
MANIFEST = "prompts/triage/v2-manifest.json"
ANNOTATION = "prompts/triage/v2-annotation.md"
SETTINGS = {
    "targets.triage.pipeline": ["app"],
    "targets.triage.constraints": {"frozen": ["odd or even"], "max_tokens": 100},
    "pull_request.companions": ["CHANGELOG.md", "*.snap"],
}


def varied_answer():
    """The parity world, in which no two proposals are the same."""
    counter = itertools.count(1)

    def answer(call):
        if call.model == "proposer":
            return f"```\n{parity.BASELINE}\nStep {next(counter)}: {parity.RULE}\n```"
        return parity.answer(call)

    return answer


def put(data, dotted, value):
    """Sets a dotted key. A function is given the old value."""
    *parents, key = dotted.split(".")
    for parent in parents:
        data = data[parent]
    data[key] = value(data[key]) if callable(value) else value


@dataclass
class Proposed:
    workspace: Workspace
    branch: str

    @classmethod
    def create(cls, folder, changes=None, cases=None):
        workspace = Workspace.create(folder)
        workspace.write("app/pipeline.py", "STEPS = 1\n")
        with serving(ScriptedModel(varied_answer())) as server:
            parity.use_parity(workspace, server, SETTINGS | (changes or {}))
            if cases:
                workspace.write_cases(cases)
                workspace.commit()
            workspace.cli("run")
        workspace.cli("open-pr", "--manifest", "out/manifest.json", "--branch-only")
        branch = workspace.git("ls-remote", "origin", "opt/*").split("refs/heads/")[1]
        workspace.git("fetch", "-q", "origin", f"{branch}:{branch}")
        return cls(workspace, branch)

    def copy(self, workspace):
        """The same in an empty workspace, which is much quicker than another run."""
        folder = workspace.root.parent
        for name in ("repo", "origin.git"):
            shutil.rmtree(folder / name)
            shutil.copytree(self.workspace.root.parent / name, folder / name)
        workspace.git("remote", "set-url", "origin", folder / "origin.git")
        return Proposed(workspace, self.branch)

    def verify(self, code=None):
        done = self.workspace.cli("verify", "--base", "main", "--head", self.branch, "--json", code=code)
        return json.loads(done.stdout)

    @contextlib.contextmanager
    def on_branch(self):
        """Commits and pushes what is done inside."""
        self.workspace.git("switch", "-q", self.branch)
        yield self.workspace
        self.workspace.commit()
        self.workspace.git("switch", "-q", "main")

    def edit(self, path, change):
        """On the candidate's branch. `change` is the text, a function of the old text, or None to delete."""
        with self.on_branch() as workspace:
            if change is None:
                workspace.git("rm", "-q", path)
            else:
                workspace.write(path, change(workspace.read(path)) if callable(change) else change)

    def claim(self, changes):
        """Sets dotted keys of the manifest."""
        with self.on_branch() as workspace:
            manifest = workspace.json(MANIFEST)
            for dotted, value in changes.items():
                put(manifest, dotted, value)
            workspace.write(MANIFEST, json.dumps(manifest))

    def edit_base(self, path, change):
        self.workspace.write(path, change(self.workspace.read(path)) if callable(change) else change)
        self.workspace.commit()

    def configure_base(self, changes):
        self.workspace.configure(changes)
        self.workspace.commit()

    def log(self):
        repo = Repo.containing(self.workspace.root)
        return Log(repo.tree(repo.fetch(BRANCH)).read(FILE))

    def write_ledger(self, data, *, force=False):
        """By an ordinary commit, or by a forced push of a new history."""
        repo = Repo.containing(self.workspace.root)
        sha = repo.commit(None if force else repo.fetch(BRANCH), {FILE: data}, "Edit")
        self.workspace.git("push", "-q", "origin", f"+{sha}:refs/heads/{BRANCH}")

    def another_opening(self, **changes):
        """One of the same holdout, for another prompt."""
        opening = self.log().scorings[0].opening
        prompts = opening.prompts | {opening.chosen: "another"}
        return opening.model_copy(update={"run_id": "another", "prompts": prompts} | changes)

    def relog(self, opening=None, scores=None, earlier=(), *, agree=True):
        """As if a faulty run had logged this, after `earlier`, and written a manifest that agrees."""
        first, *rest = self.workspace.ledger()
        for dotted, value in (opening or {}).items():
            put(first, dotted, value)
        log = Log().extended([*earlier, OpenEntry(**first)])
        for entry in rest:
            entry["opening"] = log.last_hash
            for dotted, value in (scores or {}).items():
                put(entry, dotted, value)
        log = log.extended(ScoreEntry(**entry) for entry in rest)
        self.write_ledger(log.data, force=True)
        if agree:
            self.claim(to_jsonable_python(claims(log.scorings[-1], log.used_by(log.scorings[-1]))))
