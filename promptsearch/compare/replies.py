"""Keeps replies at temperature 0 between commands, so that trying a draft costs only the draft's calls."""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from promptsearch.config.models import ModelConfig
from promptsearch.digests import digest_data
from promptsearch.errors import InputError
from promptsearch.git import Repo
from promptsearch.models.habits import dropped_temperature
from promptsearch.records.journal import Journal

LIFETIME_SECONDS = 7 * 24 * 3600
"""A server may change a model and keep its name, and then only age tells that a reply is out of date."""


def replies_folder(config: Path) -> Path | None:
    """Inside `.git`, where nothing is committed by mistake. Outside a repository no reply is kept."""
    try:
        return Repo.containing(config).state_dir / "replies"
    except InputError:
        return None


class KeptReplies(Journal):
    """A gateway's journal that outlasts the command. It has a file for each model that does not sample."""

    def __init__(self, folder: Path, models: Mapping[str, ModelConfig]) -> None:
        super().__init__()
        folder.mkdir(parents=True, exist_ok=True)
        for file in folder.glob("*.jsonl"):
            first = next(Journal(file).read(), None)
            if first and time.time() - first["at"] > LIFETIME_SECONDS:
                file.unlink(missing_ok=True)
        self._files = {
            role: Journal(folder / f"{_name(role, model)}.jsonl")
            for role, model in models.items()
            if not model.samples
        }
        self._served: dict[str, str | None] = {}
        """By role, the version whose replies were handed out."""

    def read(self) -> Iterator[Any]:
        """Hands out the replies of the version that answered last. An alias may have meant another before."""
        for role, file in self._files.items():
            entries = list(file.read())
            self._served[role] = version = _last_version(entries)
            yield from (each for each in entries if "reply" not in each or each["reply"]["model"] == version)

    def append(self, entry: dict[str, Any]) -> None:
        if entry.get("forgotten"):
            files = list(self._files.values())
        elif entry["role"] in self._files and _will_repeat(entry["reply"]):
            files = [self._files[entry["role"]]]
        else:
            return
        for file in files:
            file.append({**entry, "at": time.time()})

    @property
    def were_outdated(self) -> bool:
        """Whether another version of a model has answered since its kept replies were handed out."""
        served = ((version, self._files[role]) for role, version in self._served.items() if version)
        return any(_last_version(list(file.read())) != version for version, file in served)


def _name(role: str, model: ModelConfig) -> str:
    """A header may route to another model, and a kept reply holds what it cost."""
    price = model.price.stated() if model.price else None
    return digest_data([role, model.behaviour(), model.headers, price])[:24]


def _will_repeat(reply: Mapping[str, Any]) -> bool:
    """Not so for a model that refused its temperature, nor for what a server's filter or window did."""
    is_whole = reply["finish"] != "refusal" and not reply["note"]
    return is_whole and not dropped_temperature(reply["model"] or "")


def _last_version(entries: list[Any]) -> str | None:
    return next((entry["reply"]["model"] for entry in reversed(entries) if "reply" in entry), None)
