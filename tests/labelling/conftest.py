import shutil

import pytest

from tests.support import parity, pool
from tests.support.servers import ScriptedModel, serving
from tests.support.workspace import Workspace


@pytest.fixture(scope="session")
def pool_server():
    with serving(ScriptedModel(parity.answer)) as server:
        yield server


@pytest.fixture(scope="session")
def first_run(tmp_path_factory, pool_server):
    workspace = Workspace.create(tmp_path_factory.mktemp("awaiting"))
    pool.use_pool(workspace, pool_server, {"search.seeds": [7]})
    return workspace, workspace.cli("run"), list(pool_server.calls)


@pytest.fixture
def awaiting(first_run, tmp_path):
    """A copy of a repository whose run awaits 12 labels."""
    shutil.copytree(first_run[0].root.parent, tmp_path, dirs_exist_ok=True)
    workspace = Workspace(tmp_path / "repo")
    workspace.git("remote", "set-url", "origin", tmp_path / "origin.git")
    return workspace
