import json

import pytest

from promptsearch.config.project import open_project
from promptsearch.errors import InputError
from promptsearch.evalset.unseal import unseal
from promptsearch.target import load_target
from promptsearch.target_checks import check_target


class Loader:
    """Loads a target from files. Content is bytes, text, or rows to write as JSON Lines."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def target(self, content, name="cases.jsonl", prompt="Route it.", **settings):
        self.write(name, content)
        self.write("prompt.txt", prompt)
        config = {"targets": {"t": {"prompt": "prompt.txt", "evalset": name} | settings}}
        self.write("search.yaml", json.dumps(config))
        return load_target(open_project(self.folder / "search.yaml"), "t")

    def cases(self, *arguments, **settings):
        evalset = self.target(*arguments, **settings).evalset
        every = [*evalset.tuning, *evalset.validation, *unseal(evalset.holdout)]
        return sorted(every, key=lambda case: case.input)

    def refusal(self, *arguments, **settings):
        """Why a run would stop on the target before any call, or nothing."""
        target = self.target(*arguments, **settings)
        try:
            check_target(target)
        except InputError as error:
            return str(error)
        return ""

    def error(self, *arguments, **settings):
        with pytest.raises(InputError) as raised:
            self.target(*arguments, **settings)
        return str(raised.value)


@pytest.fixture
def load(tmp_path):
    return Loader(tmp_path)
