"""What every section of the config has in common."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from promptsearch.errors import suggest


def as_list(value: object) -> Sequence[Any]:
    """Lets one value stand for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


def _reference(value: str) -> str:
    if not re.fullmatch(r".+\.py:\w+", value):
        raise ValueError("name a Python file and something in it, such as `checks.py:my_function`.")
    return value.removeprefix("file://")


Share = Annotated[float, Field(ge=0, le=1)]
Reference = Annotated[str, AfterValidator(_reference)]
Texts = Annotated[tuple[str, ...], BeforeValidator(as_list)]


class BadKey(ValueError):
    """A fault that belongs on the line of one of the section's keys."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(problem)
        self.key = key


class Section(BaseModel):
    """A part of the config. It is immutable, and refuses an unknown key by suggesting the nearest."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        for key in data:
            if key not in cls.model_fields:
                raise BadKey(str(key), f"unknown key. {suggest(str(key), cls.model_fields)}")
        # A key left empty, as when its lines are commented out, takes its default.
        return {key: value for key, value in data.items() if value is not None}

    def stated(self, *, without: set[str] | None = None) -> dict[str, Any]:
        """The values that differ from the defaults, so that a key added in a release changes no digest."""
        return self.model_dump(mode="json", exclude_defaults=True, exclude=without)
