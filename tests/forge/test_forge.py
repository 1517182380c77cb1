import time

import pytest

from promptsearch.errors import InputError, ServiceError
from promptsearch.forge import Forge, client
from promptsearch.forge.address import Address


def connect(hosted, token=None):
    return Forge(Address(hosted.api_url, hosted.repository, token or hosted.token))


@pytest.fixture
def head(workspace):
    """The commit of a branch `topic`, one ahead of main."""
    workspace.commit("Start")
    workspace.git("switch", "-qc", "topic")
    workspace.write("file", "text")
    workspace.commit()
    return workspace.git("rev-parse", "HEAD")


@pytest.fixture
def waits(monkeypatch):
    """The pauses that the client asks for, which take no time. Its clock stands still."""
    asked, now = [], time.time()
    monkeypatch.setattr(client, "time", type("Clock", (), {"time": lambda: now, "sleep": asked.append}))
    return asked


def test_every_operation_works_on_both_forges(head, forge, workspace):
    ours = connect(forge)
    pull = ours.create("topic", "main", "Title", "Body")
    assert (pull.state, pull.head_sha, pull.head_branch, pull.base_branch) == ("open", head, "topic", "main")
    assert pull.same_repository and not pull.merged
    assert ours.create("topic", "main", "Title", "Body").number == pull.number

    for _ in range(2):
        ours.label(pull.number, "prompt-candidate")
        ours.comment(pull.number, "Once.")
    ours.request_review(pull.number, "@reviewer")
    assert [each["login"] for each in forge.pull(pull.number)["requested_reviewers"]] == ["reviewer"]
    forge.review(pull.number, "REQUEST_CHANGES")
    ours.set_status(head, "check", "pending", "long " * 100)
    assert ours.pull(pull.number).labels == ("prompt-candidate",)
    assert forge.comments(pull.number) == ["Once."]
    review = ours.reviews(pull.number)[-1]
    assert (review.reviewer, review.state) == ("reviewer", "CHANGES_REQUESTED")
    assert review.submitted_at >= pull.created_at
    assert forge.statuses(head)["check"]["state"] == "pending"

    ours.close(pull.number)
    workspace.git("push", "-q", "origin", ":topic")
    assert ours.pulls() == ours.pulls("all", "other") == []
    assert [(each.number, each.state) for each in ours.pulls("all", "topic")] == [(pull.number, "closed")]


def test_a_wrong_token_or_number_names_its_cure(head, forge):
    with pytest.raises(InputError, match="GITHUB_TOKEN is wrong"):
        connect(forge, "wrong").pulls()
    with pytest.raises(InputError, match="Check the number"):
        connect(forge).pull(99)


def test_lists_are_read_past_the_first_page(head, github):
    for n in range(105):
        github.add_pull(f"branch-{n}", head, fork=n == 0)
    pulls = connect(github).pulls()
    assert [pull.number for pull in pulls] == list(range(1, 106))
    assert [pull.number for pull in pulls if not pull.same_repository] == [1]


@pytest.mark.parametrize(
    ("status", "message", "headers", "wait"),
    [
        (429, "Too many requests", {"Retry-After": 7}, 7),
        (403, "You have exceeded a secondary rate limit", {}, 60),
        (403, "API rate limit exceeded", {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1}, 1),
        (502, "Bad Gateway", {}, 0.5),
        (422, "Could not resolve to a node with the global id", {}, 0.5),
    ],
)
def test_a_passing_fault_is_waited_out(head, github, waits, status, message, headers, wait):
    github.fail("POST pulls", status, message, headers=headers)
    assert connect(github).create("topic", "main", "Title", "Body").number == 1
    assert waits == [wait]


def test_a_long_rate_limit_is_reported_at_once(github, waits):
    headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(client.time.time()) + 1770}
    github.fail(".*", 403, "API rate limit exceeded", headers=headers)
    with pytest.raises(ServiceError, match="run again in 30 min"):
        connect(github).pulls()
    assert waits == []


def test_an_outage_ends_after_a_few_tries_and_never_shows_the_token(github, waits):
    github.fail(".*", 500, f"Trouble with {github.token}", times=99)
    with pytest.raises(ServiceError, match=r"500.*Trouble with \*\*\*"):
        connect(github).pulls()
    assert len(github.server.requests) == 4


def test_a_forge_that_is_down_is_a_service_error(github, waits):
    github.server.shutdown()
    github.server.server_close()
    with pytest.raises(ServiceError, match="Check GITHUB_API_URL"):
        connect(github).pulls()


def test_a_lost_reply_doubles_nothing(head, github, waits):
    github.fail("POST pulls", 502, after_effect=True)
    github.fail("POST issues/1/comments", 502, after_effect=True)
    ours = connect(github)
    assert ours.create("topic", "main", "Title", "Body").number == 1
    with pytest.raises(ServiceError):
        ours.comment(1, "Once.")
    ours.comment(1, "Once.")
    assert len(github.pulls()) == 1 and github.comments(1) == ["Once."]


def test_a_redirected_write_is_not_taken_for_done(github):
    github.fail("POST statuses/abc", 307, "Moved Permanently")
    with pytest.raises(InputError, match="has moved"):
        connect(github).set_status("abc", "check", "success", "Passed")


def test_the_sites_address_in_place_of_the_apis_is_named(gitea):
    with pytest.raises(InputError, match="GITHUB_API_URL"):
        Forge(Address(gitea.api_url.removesuffix("/api/v1"), gitea.repository, gitea.token)).pulls()
