import contextlib
import os

import pytest

from benchmarks.arena import WORLDS, Arena, World
from tests.support import parity
from tests.support.servers import ScriptedModel, serving
from tests.support.workspace import Workspace


@pytest.fixture(scope="session", autouse=True)
def _isolated_environment():
    """No test sees the developer's keys, git identity or CI variables."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GITHUB_", "GH_", "OPENAI_", "ANTHROPIC_", "AZURE_")):
                patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        for who in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{who}_NAME", "tester")
            patch.setenv(f"GIT_{who}_EMAIL", "tester@example.invalid")
        yield


@pytest.fixture
def workspace(tmp_path):
    return Workspace.create(tmp_path)


@pytest.fixture
def serve():
    """Starts a server for the length of the test."""
    with contextlib.ExitStack() as stack:
        yield lambda server: stack.enter_context(serving(server))


@pytest.fixture
def arena(serve):
    return serve(Arena(World(WORLDS["plain"])))


@pytest.fixture
def model(serve, workspace):
    """The parity world, set up in `workspace`. A test may replace `model.answer`."""
    server = serve(ScriptedModel(parity.answer))
    parity.use_parity(workspace, server)
    return server
