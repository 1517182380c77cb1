import base64
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from promptsearch.errors import InputError, ServiceError
from promptsearch.files import Folder
from promptsearch.git import Repo


@pytest.fixture
def repo(workspace):
    workspace.write("app/a.txt", "one\ntwo\n")
    workspace.write("app/é [1].txt", "accent\n")
    workspace.write(".gitignore", "ignored.txt\n")
    workspace.commit()
    return Repo.containing(workspace.root / "app" / "a.txt")


def test_a_folder_outside_git_names_the_cure(tmp_path):
    with pytest.raises(InputError, match="git init"):
        Repo.containing(tmp_path)


def test_work_trees_share_their_state(workspace, repo, tmp_path):
    workspace.git("worktree", "add", "-q", tmp_path / "second")
    assert Repo.containing(tmp_path / "second").state_dir == repo.state_dir


def test_a_commit_reads_like_its_checkout(workspace, repo):
    (workspace.root / "app" / "link.txt").symlink_to("../app/a.txt")
    (workspace.root / "linked").symlink_to("app")
    workspace.commit()
    tree, folder = repo.tree("HEAD"), Folder(workspace.root)
    for path in (".", "app", "ap", "linked", "linked/link.txt", "app/é [1].txt", "missing"):
        assert (tree.files(path), tree.size(path)) == (folder.files(path), folder.size(path))
    assert tree.read("linked/link.txt") == b"one\ntwo\n"


def test_no_link_leads_out_of_a_commit(workspace, repo, tmp_path):
    (tmp_path / "outside.txt").write_text("outside")
    links = {"absolute": tmp_path / "outside.txt", "relative": "../outside.txt", "loop": "loop"}
    for name, destination in links.items():
        (workspace.root / name).symlink_to(destination)
    workspace.commit()
    assert [repo.tree("HEAD").size(name) for name in links] == [None] * 3


@pytest.mark.parametrize(
    ("path", "content", "changed"),
    [
        ("app/a.txt", "edited\n", True),
        ("app/a.txt", "one\r\ntwo\r\n", False),
        ("app/é [1].txt", "edited\n", True),
        ("app/new.txt", "new\n", True),
        ("app/__pycache__/a.pyc", "bytes", False),
        ("elsewhere.txt", "new\n", False),
    ],
)
def test_uncommitted_changes(workspace, repo, path, content, changed):
    workspace.write(path, content)
    assert repo.uncommitted(["app"]) == ([path] if changed else [])


def test_staged_deleted_ignored_and_outside_files_are_uncommitted(workspace, repo):
    workspace.write("ignored.txt", "x")
    workspace.write("app/a.txt", "staged\n")
    workspace.git("add", "app")
    (workspace.root / "app/é [1].txt").unlink()
    paths = ["../outside.txt", "app/a.txt", "app/é [1].txt", "ignored.txt"]
    assert repo.uncommitted(paths) == paths


def test_a_commit_needs_no_identity_and_changes_nothing_local(workspace, repo, monkeypatch):
    (workspace.root / "app/a.txt").chmod(0o755)
    workspace.commit()
    workspace.write("staged.txt", "x")
    workspace.git("add", "staged.txt")
    for name in [name for name in os.environ if name.startswith(("GIT_AUTHOR", "GIT_COMMITTER"))]:
        monkeypatch.delenv(name)
    head = repo.head()
    sha = repo.commit(head, {"app/a.txt": b"crlf\r\n", "new/b.txt": b""}, "Propose")
    assert repo.changed_paths(head, sha) == ["app/a.txt", "new/b.txt"]
    assert (repo.tree(sha).read("app/a.txt"), repo.tree(sha).mode("app/a.txt")) == (b"crlf\r\n", "100755")
    assert (repo.head(), workspace.git("status", "--porcelain")) == (head, "A  staged.txt")


def test_branches_are_only_fast_forwarded_and_only_deleted_as_seen(repo):
    first, rival = (repo.commit(repo.head(), {"n": text}, "Add") for text in (b"1", b"2"))
    assert repo.fetch("opt/a") is None
    assert (repo.push(first, "opt/a"), repo.push(rival, "opt/a")) == (True, False)
    assert not repo.delete_branch("opt/a", expected=rival)
    assert repo.remote_branches("opt/") == {"opt/a": first}
    assert repo.delete_branch("opt/a", expected=first)
    assert repo.fetch("opt/a") is None


def test_a_shallow_clone_is_deepened_to_find_a_merge_base(workspace, repo, tmp_path):
    fork = repo.head()
    repo.push(repo.commit(fork, {"n": b"1"}, "Add"), "side")
    workspace.commit()
    workspace.commit()
    workspace.git("clone", "-q", "--depth=1", (tmp_path / "origin.git").as_uri(), tmp_path / "shallow")
    shallow = Repo.containing(tmp_path / "shallow")
    assert shallow.merge_base("HEAD", shallow.fetch("side")) == fork


class _Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.credentials += self.headers.get_all("Authorization") or []
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="git"')
        self.end_headers()

    def log_message(self, *arguments):
        pass


def basic(pair):
    return f"Basic {base64.b64encode(pair.encode()).decode()}"


@pytest.mark.parametrize(
    ("forge", "user", "header", "sent"),
    [
        ("same", "", "", {"x-access-token:token-secret"}),
        ("other", "", "", set()),
        ("same", "me:url-secret@", "", {"me:url-secret"}),
        ("same", "", "me:header-secret", {"me:header-secret"}),
    ],
)
def test_the_token_goes_only_to_a_forge_that_needs_it(
    workspace, repo, serve, monkeypatch, forge, user, header, sent
):
    server = serve(ThreadingHTTPServer(("127.0.0.1", 0), _Refusing))
    server.credentials = []
    host = f"127.0.0.1:{server.server_port}"
    monkeypatch.setenv("GITHUB_TOKEN", "token-secret")
    monkeypatch.setenv("GITHUB_API_URL", f"http://{host if forge == 'same' else '127.0.0.1'}/api/v1")
    workspace.git("remote", "set-url", "origin", f"http://{user}{host}/team/app.git")
    if header:
        workspace.git("config", f"http.http://{host}/.extraheader", f"AUTHORIZATION: {basic(header)}")
    with pytest.raises(ServiceError) as failure:
        repo.fetch("main")
    assert set(server.credentials) == set(map(basic, sent))
    assert "secret" not in f"{failure.value} {repo.origin_url}"
    assert "token-secret" not in workspace.read(".git/config")
