"""Models that their maker is shutting down, as far as the installed SDKs say."""

import re
from datetime import date, datetime
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from promptsearch.records.record import now


def retirement_notice(role: str, model: str) -> str:
    """Says when a model shuts down and what to do about it. Empty for one that is not listed."""
    if (day := shutdown_dates().get(model)) is None:
        return ""
    ends = "was due to shut down" if day < now().date() else "shuts down"
    if role == "task":
        cure = "To move the prompt to another model with proof, set `models.migrate_to` in its target."
    else:
        cure = f"Name a current one in models.{role}."
    return f"The {role} model `{model}` {ends} on {day}, its maker's SDK says. {cure}"


@cache
def shutdown_dates() -> dict[str, date]:
    """Each listed model's last day. Both SDKs are read as text: one keeps the list in a docstring."""
    dates: dict[str, date] = {}
    listing = " ".join(_source("openai", "types/shared/chat_model.py").split())
    for names, day in re.findall(r'((?:"[^" ]+",? ?)+): Announced shutdown date: (\d{4}-\d\d-\d\d)', listing):
        dates |= dict.fromkeys(re.findall(r'"([^"]+)"', names), date.fromisoformat(day))
    listing = _source("anthropic", "_data/deprecated_models.py")
    for name, month, day, year in re.findall(r'"([^"]+)": "(\w{3})\w* (\d+)\w*, (\d{4})"', listing):
        dates[name] = datetime.strptime(f"{year} {month} {day}", "%Y %b %d").date()
    return dates


def _source(package: str, path: str) -> str:
    """The text of one of an SDK's files, or nothing if this version of it has no such file."""
    try:
        return Path(str(distribution(package).locate_file(f"{package}/{path}"))).read_text(encoding="utf-8")
    except FileNotFoundError:
        return ""
