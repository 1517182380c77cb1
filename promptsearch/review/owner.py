"""Finds the config that a candidate belongs to, in a repository with several."""

import re
from contextlib import suppress
from dataclasses import replace

from promptsearch import limits
from promptsearch.errors import InputError
from promptsearch.review.candidate import Candidate, PullChange, Unreadable, read_candidate

_HAS_TARGETS = re.compile(rb"""(?m)^\W{0,3}targets["']?\s*:""")


def under_its_own_config(change: PullChange) -> PullChange:
    """The change as the config that measured it sees it. Where several could have, that is the named one.

    Every config's workflow posts the same statuses, so each must reach the same result.
    """
    if not change.manifests() or ((own := _candidate(change)) and not own.moved):
        return change
    others = (_candidate(replace(change, config_path=path)) for path in _other_configs(change))
    owners = list(filter(None, [own, *others]))
    # Configs may share a prompt. An old copy of one must not vouch for a candidate that has gone stale.
    if len(owners) > 1:
        owners = list(filter(_measured_it, owners)) or owners
    return owners[0].change if owners else change


def _candidate(change: PullChange) -> Candidate | None:
    with suppress(InputError, Unreadable):
        if manifests := change.manifests():
            return read_candidate(change, manifests)
    return None


def _other_configs(change: PullChange) -> list[str]:
    """They come from the base branch alone, like all that the verifier trusts."""
    base = change.base
    files = (
        path for path in base.tracked() if path.endswith((".yaml", ".yml")) and path != change.config_path
    )
    small = (path for path in files if 0 < (base.size(path) or 0) <= limits.FILE_BYTES)
    return [path for path in small if _HAS_TARGETS.search(base.read(path))]


def _measured_it(candidate: Candidate) -> bool:
    """Whether the candidate was fresh under this config at the commit on which it was measured."""
    change, commit = candidate.change, candidate.manifest.pipeline_sha
    change.repo.deepen()
    if not (commit and change.repo.is_ancestor(commit, change.base.commit)):
        return False
    then = _candidate(replace(change, base=change.repo.tree(commit)))
    return then is not None and not then.moved
