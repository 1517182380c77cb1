"""Where the token would go. Nothing here makes a request."""

import pytest

from promptsearch.errors import InputError
from promptsearch.forge.address import GITHUB_API, find_address


@pytest.fixture(autouse=True)
def _token(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "secret-token\n")


@pytest.mark.parametrize(
    "origin",
    [
        "https://github.com/owner/my.prompts",
        "https://GitHub.com/owner/my.prompts.git/",
        "git@github.com:owner/my.prompts.git",
        "ssh://git@ssh.github.com:443/owner/my.prompts.git",
        "git@github.com-work:owner/my.prompts.git",
    ],
)
def test_an_origin_on_github_needs_only_a_token(origin):
    address = find_address(origin)
    assert (address.api_url, address.repository, address.token) == (
        GITHUB_API,
        "owner/my.prompts",
        "secret-token",
    )
    assert "secret" not in repr(address)


@pytest.mark.parametrize("named", ["", GITHUB_API])
@pytest.mark.parametrize(
    "origin",
    [
        "https://git.example.invalid/owner/prompts",
        "https://github.com.example.invalid/owner/prompts",
        "git@github.example.invalid:owner/prompts",
        "https://example.invalid/github.com/owner/prompts",
        "/srv/github.com/owner/prompts.git",
        None,
    ],
)
def test_the_token_of_another_forge_never_goes_to_github(monkeypatch, origin, named):
    monkeypatch.setenv("GITHUB_API_URL", named)
    with pytest.raises(InputError, match="Set GITHUB_API_URL"):
        find_address(origin)


def test_the_environment_wins_over_origin(monkeypatch):
    monkeypatch.setenv("GITHUB_API_URL", "http://127.0.0.1:3000/api/v1/")
    address = find_address("http://127.0.0.1:3000/git/owner/prompts.git")
    assert (address.api_url, address.repository) == ("http://127.0.0.1:3000/api/v1", "owner/prompts")
    monkeypatch.setenv("GITHUB_REPOSITORY", "team/app")
    assert find_address("http://127.0.0.1:3000/owner/prompts.git").repository == "team/app"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GITHUB_TOKEN", ""),
        ("GITHUB_TOKEN", "secret\ntoken"),
        ("GITHUB_REPOSITORY", "prompts"),
        ("GITHUB_API_URL", "127.0.0.1/api"),
        ("GITHUB_API_URL", "http://me:secret@127.0.0.1/api"),
    ],
)
def test_a_bad_variable_is_named_and_not_quoted(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=name) as refusal:
        find_address("git@github.com:owner/prompts.git")
    assert "secret" not in str(refusal.value)
