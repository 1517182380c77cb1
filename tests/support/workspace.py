"""A user's repository with a local origin, driven through the command line."""

import copy
import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import yaml
from click.testing import CliRunner

from promptsearch.cli import group


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr


@dataclass
class Workspace:
    root: Path
    env: dict = field(default_factory=dict)

    @classmethod
    def create(cls, folder, origin=None):
        """`origin` is a URL; by default it is a bare repository beside the checkout."""
        workspace = cls(folder / "repo")
        workspace.root.mkdir(parents=True)
        workspace.git("init", "-q", "-b", "main")
        if origin is None:
            origin = folder / "origin.git"
            workspace.git("init", "-q", "--bare", "-b", "main", origin)
        workspace.git("remote", "add", "origin", origin)
        return workspace

    def git(self, *arguments):
        done = subprocess.run(["git", *map(str, arguments)], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def json(self, path):
        return json.loads(self.read(path))

    def json_lines(self, path):
        return [json.loads(line) for line in self.read(path).split("\n") if line]

    def write_cases(self, cases, path="cases.jsonl"):
        self.write(path, "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases))

    def configure(self, changes):
        """Sets dotted keys of search.yaml, such as {"search.budget.usd": 1}. None removes a key."""
        exists = (self.root / "search.yaml").exists()
        config = yaml.load(self.read("search.yaml"), yaml.CSafeLoader) if exists else {}
        for dotted, value in changes.items():
            *parents, key = dotted.split(".")
            section = config
            for parent in parents:
                section = section.setdefault(parent, {})
            section.pop(key, None)
            if value is not None:
                section[key] = copy.deepcopy(value)  # a later key may reach into it
        self.write("search.yaml", yaml.safe_dump(config, allow_unicode=True, sort_keys=False))

    def commit(self, message="Change", push=True):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        if push:
            self.git("push", "-q", "-u", "origin", "HEAD")

    def ledger(self):
        """The entries of scorings on origin's ledger branch."""
        return [entry for entry in self.whole_ledger() if entry["kind"] != "seen"]

    def whole_ledger(self):
        if not self.git("ls-remote", "origin", "promptsearch/ledger"):
            return []
        self.git("fetch", "-q", "origin", "promptsearch/ledger")
        return [json.loads(line) for line in self.git("show", "FETCH_HEAD:holdout.jsonl").split("\n")]

    def cli(self, *arguments, code=0):
        """Runs a command in this process, which is quick, and checks its exit code unless `code` is None."""
        before = Path.cwd()
        os.chdir(self.root)
        try:
            with mock.patch.dict(os.environ, self.env):
                done = CliRunner().invoke(group, list(map(str, arguments)), catch_exceptions=False)
        finally:
            os.chdir(before)
        result = Result(done.exit_code, done.stdout, done.stderr)
        assert code in (None, result.code), f"exit {result.code}\n{result.output}"
        return result

    def start(self, *arguments, module="promptsearch"):
        """Runs `python -m MODULE` as a process of its own."""
        return subprocess.Popen(
            [sys.executable, "-m", module, *map(str, arguments)],
            cwd=self.root,
            env=os.environ | self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
