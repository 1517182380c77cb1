"""How a pull request names seeds, models and intervals."""

from __future__ import annotations

from promptsearch.records.entries import ModelSettings
from promptsearch.records.record import UNCHANGED
from promptsearch.review.markdown import code

SELF_REPORTED = "†"


def seed_label(name: str) -> str:
    return "live prompt" if name == UNCHANGED else name.replace("seed", "seed ")


def model_label(settings: ModelSettings) -> str:
    return code(str(settings.get("model", "unknown")))
