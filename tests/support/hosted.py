"""A repository on a forge, as a person or another program would see and change it."""

import time
from dataclasses import dataclass

import requests


@dataclass
class Hosted:
    api_url: str
    repository: str
    token: str
    reviewer_token: str
    """That of `reviewer`, a collaborator."""

    @property
    def env(self):
        return {
            "GITHUB_API_URL": self.api_url,
            "GITHUB_REPOSITORY": self.repository,
            "GITHUB_TOKEN": self.token,
        }

    def api(self, method, path, token=None, **data):
        """`path` is below the repository, or from the API's root when it starts with a slash."""
        url = self.api_url + (path if path.startswith("/") else f"/repos/{self.repository}/{path}")
        headers = {"Authorization": f"token {token or self.token}"}
        reply = requests.request(method, url, headers=headers, json=data or None, timeout=60)
        assert reply.ok, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if "json" in reply.headers.get("Content-Type", "") else reply.text

    def render(self, text):
        """The HTML that the forge would show for a comment."""
        return self.api("POST", "/markdown", Text=text, Mode="comment", Context=f"/{self.repository}")

    def pull(self, number):
        return self.api("GET", f"pulls/{number}")

    def pulls(self, state="all"):
        return sorted(self.api("GET", f"pulls?state={state}"), key=lambda pull: pull["number"])

    def comments(self, number):
        return [comment["body"] for comment in self.api("GET", f"issues/{number}/comments")]

    def statuses(self, sha):
        """The latest status of each context."""
        posted = sorted(self.api("GET", f"commits/{sha}/statuses"), key=lambda status: status["id"])
        # Gitea calls the state `status`.
        return {status["context"]: {"state": status.get("status"), **status} for status in posted}

    def review(self, number, event="APPROVED"):
        self.api("POST", f"pulls/{number}/reviews", self.reviewer_token, event=event, body="Read it.")

    def settle(self, workspace, number):
        """Waits until the pull request has caught up with a push to its branch."""
        refs = f"refs/heads/{self.pull(number)['head']['ref']}", f"refs/pull/{number}/head"
        for _ in range(300):
            if (
                len({line.split()[0] for line in workspace.git("ls-remote", "origin", *refs).split("\n")})
                == 1
            ):
                return
            time.sleep(0.1)
        raise TimeoutError(f"pull request {number} did not follow its branch")
