"""The forge's operations, each in the one form that both GitHub and Gitea accept."""

from __future__ import annotations

from typing import Literal

from promptsearch.forge.address import Address, find_address
from promptsearch.forge.client import Client, Refused
from promptsearch.forge.records import PullRequest, Review
from promptsearch.git import Repo

StatusState = Literal["success", "pending", "failure", "error"]

LABEL_COLOUR = "5319e7"
STATUS_DESCRIPTION_LIMIT = 140


class Forge:
    def __init__(self, address: Address) -> None:
        self._client = Client(address)
        self._owner = address.repository.partition("/")[0]

    @classmethod
    def from_environment(cls, repo: Repo) -> Forge:
        return cls(find_address(repo.origin_url))

    def pull(self, number: int) -> PullRequest:
        return PullRequest.from_json(self._client.get(f"pulls/{number}"))

    def pulls(self, state: Literal["open", "closed", "all"] = "open", branch: str = "") -> list[PullRequest]:
        """All of them, or those from one of this repository's branches. Oldest first."""
        head = {"head": f"{self._owner}:{branch}"} if branch else {}
        # One that is opened meanwhile shifts the pages, so a number can come twice.
        found = {data["number"]: data for data in self._client.pages("pulls", state=state, **head)}
        pulls = (PullRequest.from_json(found[number]) for number in sorted(found))
        # Gitea ignores the filter.
        return [pull for pull in pulls if not branch or (pull.same_repository and pull.head_branch == branch)]

    def create(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        """Opens a pull request, or returns the one that is already open for `branch`."""
        if existing := self.pulls("open", branch):
            return existing[0]
        try:
            data = {"head": branch, "base": base, "title": title, "body": body}
            return PullRequest.from_json(self._client.send("POST", "pulls", data))
        except Refused as refusal:
            # Another job was quicker, or our own first attempt worked and its reply was lost.
            if refusal.status in (409, 422) and (existing := self.pulls("open", branch)):
                return existing[0]
            raise

    def close(self, number: int) -> None:
        self._client.send("PATCH", f"pulls/{number}", {"state": "closed"})

    def comments(self, number: int) -> list[str]:
        return [data["body"] or "" for data in self._client.pages(f"issues/{number}/comments")]

    def comment(self, number: int, text: str) -> None:
        """Says `text` once: repeating the call adds nothing."""
        if text.strip() not in map(str.strip, self.comments(number)):
            self._client.send("POST", f"issues/{number}/comments", {"body": text}, repeatable=False)

    def label(self, number: int, name: str) -> None:
        known = {data["name"].casefold(): data["name"] for data in self._client.pages("labels")}
        if name.casefold() not in known:
            try:
                self._client.send("POST", "labels", {"name": name, "color": LABEL_COLOUR})
            except Refused as refusal:
                # Another job has just made it, or GitHub will when the label is added.
                if refusal.status not in (403, 422):
                    raise
        self._client.send("POST", f"issues/{number}/labels", {"labels": [known.get(name.casefold(), name)]})

    def request_review(self, number: int, reviewer: str) -> None:
        """`reviewer` is a login or `org/team`."""
        team, _, name = reviewer.removeprefix("@").rpartition("/")
        data = {"team_reviewers" if team else "reviewers": [name]}
        self._client.send("POST", f"pulls/{number}/requested_reviewers", data)

    def reviews(self, number: int) -> list[Review]:
        """Oldest first."""
        return [Review.from_json(data) for data in self._client.pages(f"pulls/{number}/reviews")]

    def set_status(self, sha: str, context: str, state: StatusState, description: str) -> None:
        data = {"context": context, "state": state, "description": description[:STATUS_DESCRIPTION_LIMIT]}
        self._client.send("POST", f"statuses/{sha}", data)
