"""The top level of `search.yaml`, and the JSON Schema of the whole file."""

from typing import Annotated, Any

from pydantic import Field, PositiveInt

from promptsearch.config.evals import TYPES
from promptsearch.config.evalset import OTHER_NAMES
from promptsearch.config.models import Models
from promptsearch.config.search import SearchConfig
from promptsearch.config.section import Section, Texts
from promptsearch.config.target import TargetConfig

# A name becomes part of a folder, a branch and a title.
NAME = r"^[A-Za-z0-9]([A-Za-z0-9_-]{0,78}[A-Za-z0-9])?$"


class HoldoutConfig(Section):
    scorings_per_quarter: PositiveInt = 6
    """How often a holdout may be opened. Each opening is another chance of a lucky result."""


class PullRequestConfig(Section):
    base: str = "main"
    label: Annotated[str, Field(min_length=1, max_length=50)] = "prompt-candidate"
    reviewers: Texts = ()
    """Logins, or `org/team`."""
    stale_after_days: PositiveInt = 7
    show_cases: bool = True
    """Whether pull requests, the gate's comment and the manifest quote fixed and broken validation cases."""
    companions: Texts = ()
    """Further paths (or globs) that a candidate's pull request may touch, such as a changelog."""


class Config(Section):
    """The prompts to improve, the models to use, and how a candidate is found and proposed."""

    models: Models = Models()
    targets: Annotated[dict[Annotated[str, Field(pattern=NAME)], TargetConfig], Field(min_length=1)]
    search: SearchConfig = SearchConfig()
    holdout: HoldoutConfig = HoldoutConfig()
    pull_request: PullRequestConfig = PullRequestConfig()

    def models_of(self, target: TargetConfig) -> Models:
        """The top-level models, with the target's own in their place."""
        own = {role: model for role in Models.model_fields if (model := getattr(target.models, role))}
        return self.models.model_copy(update=own)


def config_schema() -> dict[str, Any]:
    """pydantic's schema, widened by the short forms that the sections accept."""
    schema = Config.model_json_schema()
    sections = schema["$defs"]
    eval_type = {"enum": [prefix + each for prefix in ("", "not-") for each in TYPES]}
    sections["EvalConfig"]["properties"]["type"] |= eval_type
    files = sections["EvalsetFiles"]["properties"]
    files |= {other: files[name] for other, name in OTHER_NAMES.items()}
    for name, short_form in (
        ("EvalConfig", eval_type),
        ("EvalsetFiles", {"type": "string"}),
        ("Pool", {"type": "string"}),
    ):
        sections[name] = {"anyOf": [sections[name], short_form]}
    for section in sections.values():
        for key, value in section.get("properties", {}).items():
            if value.get("type") == "array":  # one value may stand for a list of one
                section["properties"][key] = {**_annotations(value), "anyOf": [value, value["items"]]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "search.yaml"}


def _annotations(value: dict[str, Any]) -> dict[str, Any]:
    return {key: value.pop(key) for key in ("title", "description", "default") if key in value}
