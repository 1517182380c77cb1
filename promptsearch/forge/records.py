"""What the forge says about a pull request."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    title: str
    state: Literal["open", "closed"]
    merged: bool
    head_sha: str
    head_branch: str
    same_repository: bool
    """False when the head is in a fork."""
    base_branch: str
    labels: tuple[str, ...]
    created_at: datetime

    @property
    def ref(self) -> str:
        """Where origin keeps the head, even that of a fork or a deleted branch."""
        return f"refs/pull/{self.number}/head"

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> PullRequest:
        head, base = data["head"], data["base"]
        return cls(
            number=data["number"],
            url=data["html_url"],
            title=data["title"],
            state=data["state"],
            merged=bool(data.get("merged_at")),
            head_sha=head["sha"],
            # Once the branch is deleted, Gitea keeps its name only in `label`.
            head_branch=head["label"] if head["ref"].startswith("refs/pull/") else head["ref"],
            same_repository=bool(head["repo"]) and head["repo"]["id"] == base["repo"]["id"],
            base_branch=base["ref"],
            labels=tuple(label["name"] for label in data["labels"] or ()),
            created_at=datetime.fromisoformat(data["created_at"]),
        )


@dataclass(frozen=True)
class Review:
    reviewer: str
    state: str
    """In GitHub's words: APPROVED, CHANGES_REQUESTED, DISMISSED, COMMENTED or PENDING."""
    submitted_at: datetime | None = None

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Review:
        gitea = {"REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED", "REQUEST_REVIEW": "PENDING"}
        state = "DISMISSED" if data.get("dismissed") else gitea.get(data["state"], data["state"])
        return cls((data["user"] or {}).get("login", ""), state, _time(data.get("submitted_at")))


def _time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None
