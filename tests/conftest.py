import contextlib
import gc
import os
import shutil
import signal

import pytest
from hypothesis import HealthCheck, settings

from benchmarks.arena import WORLDS, Arena, World
from promptsearch.cli import OBJECTS_BETWEEN_COLLECTIONS
from tests.support import fake_github, parity
from tests.support.gitea import running_gitea
from tests.support.servers import ScriptedModel, serving
from tests.support.workspace import Workspace

# Every run tries the same examples, and none is timed, so a result depends on the code alone. Fifty examples
# keep the suite quick; a test that needs more asks for them.
settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")

# A shell ignores Ctrl-C in what it starts in the background, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# As in the program's own process. Most tests run its commands in this one.
gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)

IS_IN_CI = bool(os.environ.get("CI"))  # read before the variable is hidden from the tests


def _no_skip_in_ci(report):
    if IS_IN_CI and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"In CI no test may be skipped. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _no_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skip_in_ci((yield))


def pytest_collection_modifyitems(items):
    """Starts the longest test first. Left to the end, it keeps one process busy while the others are idle."""
    items.sort(key=lambda item: item.path.name != "test_under_act.py")


def pytest_collection_finish():
    """The modules and the tests stay to the end, so the garbage collector need not go over them."""
    gc.freeze()


def _quick_git_config(folder):
    """Spares each repository its sample hooks, and each commit and push a process that looks for housework."""
    for name in ("hooks", "info"):
        (folder / "template" / name).mkdir(parents=True)
    (folder / "config").write_text(
        f'[init]\ntemplateDir = "{folder.as_posix()}/template"\n'
        "[maintenance]\nauto = false\n"
        "[receive]\nautoGC = false\n"
    )
    return folder / "config"


@pytest.fixture(scope="session", autouse=True)
def _isolated_environment(tmp_path_factory):
    """No test sees the developer's keys, git identity or CI variables."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GITHUB_", "GH_", "OPENAI_", "ANTHROPIC_", "AZURE_")) or name in (
                "CI",
                "TF_BUILD",
            ):
                patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", str(_quick_git_config(tmp_path_factory.mktemp("git"))))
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


@pytest.fixture(scope="session")
def gitea_server():
    if not (program := shutil.which("gitea")):
        pytest.skip("gitea is not on PATH; conda-forge has it, and .ci/run installs it")
    with running_gitea(program) as server:
        yield server


@pytest.fixture
def gitea(gitea_server, workspace):
    """A new repository on a real Gitea, as the origin and the forge of `workspace`."""
    return gitea_server.host(workspace)


@pytest.fixture
def github(serve, workspace):
    """A fake GitHub in front of the local origin of `workspace`."""
    return serve(fake_github.Server(workspace.git("remote", "get-url", "origin"))).host(workspace)


@pytest.fixture(params=["github", "gitea"])
def forge(request):
    """Each of the two in turn."""
    return request.getfixturevalue(request.param)
