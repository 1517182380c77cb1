"""The sizes of `doctor`'s calls, kept in the clone for the dry run. A real run never reads them."""

import contextlib
from dataclasses import asdict

from promptsearch.budget.estimate import Measured
from promptsearch.digests import digest_data
from promptsearch.errors import PromptsearchError
from promptsearch.git import Repo
from promptsearch.records.journal import Journal
from promptsearch.target import Target
from promptsearch.variant import OLD_TASK, TASK

FILE = "measured.jsonl"


def remember(target: Target, key: str, measured: Measured) -> None:
    """Keeps what a call to the model under `models.KEY` showed. Outside git there is nowhere to keep it."""
    with contextlib.suppress(PromptsearchError, OSError):
        _journal(target).append({"setup": _setups(target)[key], **asdict(measured)})


def recall(target: Target) -> dict[str, Measured]:
    """The latest measurement for each role whose model and prompt have not changed since."""
    try:
        entries = {entry.pop("setup"): entry for entry in _journal(target).read()}
    except (PromptsearchError, OSError):
        return {}
    roles = {"migrate_to": TASK, TASK: OLD_TASK} if target.migrate_to else {}
    return {
        roles.get(key, key): Measured(**entries[setup])
        for key, setup in _setups(target).items()
        if setup in entries
    }


def _setups(target: Target) -> dict[str, str]:
    configs = [*target.models, ("migrate_to", target.migrate_to)]
    return {key: digest_data([key, each.behaviour(), target.live.digest]) for key, each in configs if each}


def _journal(target: Target) -> Journal:
    return Journal(Repo.containing(target.project.on_disk(".")).state_dir / FILE)
