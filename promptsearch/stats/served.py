"""Whether a migration's calls reached the new model. A gateway may answer them with the old one."""

import re
from collections.abc import Iterable

from promptsearch.records.entries import ModelSettings

_SNAPSHOT = re.compile(r"[-@:](\d{4}-\d\d-\d\d|\d{8}|\d{4}|0\d\d|latest)$")
"""What a version adds to its model's name."""


def served_by_old_model(
    old: ModelSettings, new: ModelSettings, old_answered_by: Iterable[str], new_answered_by: Iterable[str]
) -> str | None:
    """The version that answered for both models, unless the config itself says that they may be one.

    They may be when only a setting or the provider changes, or when the new name is that version's own.
    """
    if old.get("provider") != new.get("provider") or old.get("model") == new.get("model"):
        return None
    before, after = (
        {each.partition(" (sent ")[0] for each in side} for side in (old_answered_by, new_answered_by)
    )
    name = _bare(str(new.get("model")))
    others = {each for each in after if name not in (_bare(each), _SNAPSHOT.sub("", _bare(each)))}
    return min(after) if after and after == others and after <= before else None


def _bare(name: str) -> str:
    """A model's name without its publisher."""
    return re.sub(r"[-@:]latest$", "", name.casefold().rpartition("/")[2])
