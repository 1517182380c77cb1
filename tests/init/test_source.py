import json
from types import SimpleNamespace

import pytest

from promptsearch.errors import InputError
from promptsearch.init import source
from promptsearch.init.source import given_source, installed_source

PUBLIC = "git+https://github.com/team/promptsearch.git"


@pytest.fixture
def installed(monkeypatch, tmp_path):
    def with_record(record, root=tmp_path / "elsewhere"):
        found = SimpleNamespace(read_text=lambda name: record and json.dumps(record))
        monkeypatch.setattr(source, "distribution", lambda name: found)
        return installed_source(root)

    return with_record


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/team/promptsearch.git",
        "git+https://me:hunter2@github.com/team/promptsearch.git",
        "git@github.com:team/promptsearch.git",
        "git+ssh://git@github.com:22/team/promptsearch.git",
    ],
)
def test_a_given_url_becomes_https_without_credentials_and_must_be_pinned(url):
    assert given_source(f"{url}@release/1.0") == source.Source(f"{PUBLIC}@release/1.0")
    with pytest.raises(InputError, match="to pin"):
        given_source(url)


@pytest.mark.parametrize("odd", ["$(id)", '"', "${{ github.token }}", " b"])
def test_a_url_cannot_add_to_the_workflow(odd):
    with pytest.raises(InputError):
        given_source(f"https://github.com/team/a{odd}@v1")


@pytest.mark.parametrize("host", ["127.0.0.1:3000", "localhost", "10.1.2.3", "forge", "git.corp.internal"])
def test_an_address_that_runners_cannot_reach_is_doubted(host):
    assert "cannot reach" in given_source(f"http://{host}/team/promptsearch@v1").doubt


def test_an_install_from_git_is_pinned_to_its_commit(installed):
    record = {"url": PUBLIC[4:], "vcs_info": {"vcs": "git", "commit_id": "abc", "requested_revision": "main"}}
    assert installed(record).requirement() == f"promptsearch @ {PUBLIC}@abc"


def test_an_install_from_a_clone_names_its_origin_and_commit(installed, workspace):
    workspace.write("pyproject.toml", "")
    workspace.commit()
    record = {"url": workspace.root.as_uri(), "dir_info": {"editable": True}}
    assert "cannot reach" in installed(record).doubt

    workspace.git("remote", "set-url", "origin", "https://me:hunter2@github.com/team/promptsearch.git")
    assert installed(record) == source.Source(f"{PUBLIC}@{workspace.git('rev-parse', 'HEAD')}")
    workspace.commit(push=False)
    assert "not been pushed" in installed(record).doubt
    assert installed(record, workspace.root).requirement(["local"]) == ".[local]"


def test_no_install_falls_back_to_the_name(installed):
    wheel = installed({"url": "file:///wheels/promptsearch-0.1.0-py3-none-any.whl", "archive_info": {}})
    assert wheel.doubt
    assert wheel.requirement().startswith("promptsearch @ file:///")
    with pytest.raises(InputError, match="--from-url"):
        installed(None)
