"""The top level of `search.yaml`."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field, PositiveInt

from promptsearch.config.models import Models
from promptsearch.config.search import SearchConfig
from promptsearch.config.section import Section, Texts
from promptsearch.config.target import TargetConfig

# A name becomes part of a folder, a branch and a title.
NAME = r"^[A-Za-z0-9]([A-Za-z0-9_-]{0,78}[A-Za-z0-9])?$"


class HoldoutConfig(Section):
    scorings_per_quarter: PositiveInt = 6


class PullRequestConfig(Section):
    base: str = "main"
    label: Annotated[str, Field(min_length=1, max_length=50)] = "prompt-candidate"
    reviewers: Texts = ()
    """Logins, or `org/team`."""
    stale_after_days: PositiveInt = 7
    companions: Texts = ()
    """Further paths (or globs) that a candidate's pull request may touch, such as a changelog."""


class Config(Section):
    models: Models = Models()
    targets: Annotated[dict[Annotated[str, Field(pattern=NAME)], TargetConfig], Field(min_length=1)]
    search: SearchConfig = SearchConfig()
    holdout: HoldoutConfig = HoldoutConfig()
    pull_request: PullRequestConfig = PullRequestConfig()

    def models_of(self, target: TargetConfig) -> Models:
        own = {role: model for role in Models.model_fields if (model := getattr(target.models, role))}
        return self.models.model_copy(update=own)
