import shutil
import subprocess
from pathlib import Path

import pytest

from tests.released import world
from tests.support.servers import ScriptedModel

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def stored():
    """The folder of what the release wrote. Tests only read it."""
    return STORED


@pytest.fixture
def server(serve):
    return serve(ScriptedModel(world.answer))


@pytest.fixture
def released(workspace, server):
    """The checkout and its origin as the release left them, with the models at a new address."""
    origin = workspace.git("remote", "get-url", "origin")
    with (STORED / "origin.fast-export").open("rb") as history:
        subprocess.run(["git", "-C", origin, "fast-import", "--quiet"], stdin=history, check=True)
    workspace.git("fetch", "-q", "origin")
    workspace.git("switch", "-q", "main")
    shutil.copytree(STORED / "out", workspace.root / "out")
    shutil.copytree(STORED / "git-promptsearch", workspace.root / ".git/promptsearch")
    workspace.env |= {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "scripted-key"}
    return workspace
