"""Tells whether two names are those of one model."""

import re

_PROVIDER = re.compile(
    r"^.*/|^(openai|anthropic|azure\w*|ollama|google[\w-]*|groq):|^([a-z]+\.)+(?=[a-z]+\d*-)"
)
"""As in `openai/gpt-6`, `openai:gpt-6` and `us.anthropic.claude-haiku-4-5`."""
_RELEASE = re.compile(r"(?:[-@](20\d\d-?\d\d-?\d\d|[01]\d[0-3]\d|00\d)|[-:]latest|-0)?(?:-v\d:\d)?$")


def is_same_model(one: str, other: str) -> bool:
    """A provider's prefix does not matter. Nor does a date, unless both names have one."""
    (name, date), (other_name, other_date) = _name_and_date(one), _name_and_date(other)
    return name == other_name and (date == other_date or not (date and other_date))


def _name_and_date(written: str) -> tuple[str, str]:
    name, date, *_ = _RELEASE.split(_PROVIDER.sub("", written.casefold()), maxsplit=1)
    return re.sub(r"[\W_]", "", name), (date or "").replace("-", "")
