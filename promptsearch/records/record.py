"""What all stored formats share."""

import json
from datetime import UTC, datetime
from typing import Final, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from promptsearch.errors import InputError

Version = Literal[1, 2]
"""The versions that are read. Version 2 only adds fields, whose defaults say what version 1 meant."""
VERSION: Final = 2

BASELINE = "baseline"
UNCHANGED = "unchanged"
"""In a migration: the live prompt on the new model."""
HAND_WRITTEN = "hand-written"
"""The finalist that a person gave to `run --candidate`."""
ANCHOR = "anchor"
"""Under the cost objective: the prompt from before the earlier savings."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, text: str | bytes, place: str) -> Self:
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            if any(fault["loc"] == ("schema_version",) for fault in error.errors()):
                raise InputError(f"{place}: a newer promptsearch wrote this. Upgrade to read it.") from None
            fault = error.errors()[0]
            field = ".".join(map(str, fault["loc"])) or "the file"
            raise InputError(
                f"{place}: {field}: {fault['msg']}. Restore it as promptsearch wrote it."
            ) from None

    def to_json(self) -> str:
        """For a file that people read."""
        return json.dumps(self.model_dump(mode="json"), indent=2, ensure_ascii=False) + "\n"


def seed_name(seed: int) -> str:
    return f"seed{seed}"


def rounded(number: float) -> float:
    """Stored numbers keep six places, which also settles comparisons such as "exactly the margin"."""
    return round(number, 6) + 0.0


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
