"""The forge's operations, each in the one form that both GitHub and Gitea accept."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeVar

from github.GithubObject import NotSet
from github.IssueComment import IssueComment
from github.Label import Label
from github.PaginatedList import PaginatedList
from github.PullRequest import PullRequest as GithubPull
from github.PullRequestReview import PullRequestReview
from github.Repository import Repository

from promptsearch.forge.address import Address, find_address
from promptsearch.forge.client import Client, Refused
from promptsearch.git import Repo

StatusState = Literal["success", "pending", "failure", "error"]
_Listed = TypeVar("_Listed", GithubPull, IssueComment, Label, PullRequestReview)

LABEL_COLOUR = "5319e7"  # Gitea requires a colour. Any would do.
STATUS_DESCRIPTION_LIMIT = 140  # GitHub refuses a longer one.
_GITEA_STATES = {"REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED", "REQUEST_REVIEW": "PENDING"}


@dataclass(frozen=True)
class PullRequest:
    """A pull request, the same on either forge. Unlike PyGithub's, reading it never sends a request."""

    number: int
    url: str
    title: str
    state: str  # "open" or "closed"
    merged: bool
    head_sha: str
    head_branch: str
    same_repository: bool  # False when the head is in a fork.
    base_branch: str
    labels: tuple[str, ...]
    created_at: datetime

    @property
    def ref(self) -> str:
        """Where origin keeps the head, even that of a fork or a deleted branch."""
        return f"refs/pull/{self.number}/head"


@dataclass(frozen=True)
class Review:
    reviewer: str
    state: str  # In GitHub's words: APPROVED, CHANGES_REQUESTED, DISMISSED, COMMENTED or PENDING.
    submitted_at: datetime | None = None


class Forge:
    """One repository on GitHub or Gitea."""

    def __init__(self, address: Address) -> None:
        self._repository = Repository(Client(address), url=f"/repos/{address.repository}")
        self._owner = address.repository.partition("/")[0]

    @classmethod
    def from_environment(cls, repo: Repo) -> Forge:
        return cls(find_address(repo.origin_url))

    def pull(self, number: int) -> PullRequest:
        return _pull_request(self._repository.get_pull(number).complete())

    def pulls(self, state: Literal["open", "closed", "all"] = "open", branch: str = "") -> list[PullRequest]:
        """Lists the pull requests, oldest first: all, or those from one of this repository's branches."""
        listed = self._repository.get_pulls(state, head=f"{self._owner}:{branch}" if branch else NotSet)
        pulls = sorted(map(_pull_request, _all_pages(listed)), key=lambda pull: pull.number)
        # Gitea ignores the filter.
        return [pull for pull in pulls if not branch or (pull.same_repository and pull.head_branch == branch)]

    def create(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        """Opens a pull request, or returns the one that is already open for `branch`."""
        if existing := self.pulls("open", branch):
            return existing[0]
        try:
            return _pull_request(self._repository.create_pull(base, branch, title=title, body=body))
        except Refused as refusal:
            # Another job was quicker, or our own first attempt worked and its reply was lost.
            if refusal.status in (409, 422) and (existing := self.pulls("open", branch)):
                return existing[0]
            raise

    def edit(self, number: int, title: str, body: str) -> None:
        self._repository.get_pull(number).edit(title=title, body=body)

    def close(self, number: int) -> None:
        self._repository.get_pull(number).edit(state="closed")

    def comments(self, number: int) -> list[str]:
        return [each.body or "" for each in _all_pages(self._repository.get_issue(number).get_comments())]

    def comment(self, number: int, text: str) -> None:
        """Posts a comment, unless the same text is there already."""
        if text.strip() not in map(str.strip, self.comments(number)):
            self._repository.get_issue(number).create_comment(text)

    def replace_comment(self, number: int, start: str, text: str) -> bool:
        """Rewrites the comment that starts with `start`. False when there is none."""
        comments = _all_pages(self._repository.get_issue(number).get_comments())
        if (found := next((each for each in comments if (each.body or "").startswith(start)), None)) is None:
            return False
        # Gitea gives a comment no `url`, which PyGithub's `edit` needs.
        url = f"{self._repository.url}/issues/comments/{found.id}"
        self._repository.requester.requestJsonAndCheck("PATCH", url, input={"body": text})
        return True

    def label(self, number: int, name: str) -> None:
        """Adds a label, first creating it if the repository has none of that name."""
        known = {each.name.casefold(): each.name for each in _all_pages(self._repository.get_labels())}
        if name.casefold() not in known:
            try:
                self._repository.create_label(name, LABEL_COLOUR)
            except Refused as refusal:
                # Another job has just made it, or GitHub will when the label is added.
                if refusal.status not in (403, 422):
                    raise
        # PyGithub's `add_to_labels` sends a bare list, which Gitea refuses.
        url, labels = f"{self._repository.url}/issues/{number}/labels", [known.get(name.casefold(), name)]
        self._repository.requester.requestJsonAndCheck("POST", url, input={"labels": labels})

    def request_review(self, number: int, reviewer: str) -> None:
        """Asks a login or an `org/team` for a review."""
        organisation, _, name = reviewer.removeprefix("@").rpartition("/")
        if organisation:
            self._repository.get_pull(number).create_review_request(team_reviewers=[name])
        else:
            self._repository.get_pull(number).create_review_request(reviewers=[name])

    def reviews(self, number: int) -> list[Review]:
        """Lists a pull request's reviews, oldest first."""
        return [_review(each) for each in _all_pages(self._repository.get_pull(number).get_reviews())]

    def set_status(self, sha: str, context: str, state: StatusState, description: str) -> None:
        commit = self._repository.get_commit(sha)
        commit.create_status(state, description=description[:STATUS_DESCRIPTION_LIMIT], context=context)


def _all_pages(listed: PaginatedList[_Listed]) -> list[_Listed]:
    """Reads pages until one brings nothing new. Plain iteration would stop after Gitea's first page."""
    # An item can come twice: a new one shifts the pages, and some of Gitea's lists ignore the page number.
    found: dict[int, _Listed] = {}
    for number in itertools.count():
        page = {item.id: item for item in listed.get_page(number)}
        if page.keys() <= found.keys():
            break
        found |= page
    return list(found.values())


def _pull_request(pull: GithubPull) -> PullRequest:
    head, base = pull.head, pull.base
    return PullRequest(
        number=pull.number,
        url=pull.html_url,
        title=pull.title,
        state=pull.state,
        merged=pull.merged_at is not None,
        head_sha=head.sha,
        # Once the branch is deleted, Gitea keeps its name only in `label`.
        head_branch=head.label if head.ref.startswith("refs/pull/") else head.ref,
        same_repository=head.repo is not None and head.repo.id == base.repo.id,
        base_branch=base.ref,
        labels=tuple(label.name for label in pull.labels or ()),
        created_at=pull.created_at,
    )


def _review(review: PullRequestReview) -> Review:
    state = "DISMISSED" if review.raw_data.get("dismissed") else _GITEA_STATES.get(review.state, review.state)
    return Review(review.user.login if review.user else "", state, review.submitted_at)
