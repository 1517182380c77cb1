"""Keeps a holdout in a repository: every score traces to a commit, and no case shows outside `.git`."""

import contextlib
import traceback
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from promptsearch import terminal
from promptsearch.config.project import read_project
from promptsearch.errors import InputError, PromptsearchError
from promptsearch.evalset.sealed import SealedHoldout
from promptsearch.files import LINK
from promptsearch.git import Repo
from promptsearch.git.committed import require_committed
from promptsearch.ledger.branch import Ledger
from promptsearch.ledger.log import Log
from promptsearch.ledger.recorded import Versions
from promptsearch.ledger.sightings import Sightings
from promptsearch.models.gateway import Gateway
from promptsearch.proof.keeper import Declaration, Keeper, Opened
from promptsearch.records.calibration import calibration_path
from promptsearch.records.entries import Scoring
from promptsearch.records.journal import Journal
from promptsearch.scoring.read_log import without_log_files
from promptsearch.scoring.reads import Unpinned
from promptsearch.target import Target, load_target


class GitKeeper(Keeper):
    """The keeper whose ledger is a branch. Making one refuses inputs that are not committed."""

    ledger: Ledger

    def __init__(self, target: Target, config: Path) -> None:
        self.repo = Repo.containing(config)
        super().__init__(target, Ledger(self.repo, target.project))
        self._check_committed()
        self.commit = self.repo.head()
        # From the commit, as the verifier will see it.
        committed = replace(target.project, tree=self.repo.tree(self.commit))
        self.inputs = replace(target, project=committed).fingerprint()
        require_committed(self.repo, list(self.inputs.eval_code), ())  # a module may have been deleted here

    def check(self, run_id: str | None) -> Log:
        """Refuses now what would be refused after the search. `run_id` is a run that may have opened already."""
        log = Sightings(self.target).added_to(self.ledger.read())
        if self._own(log, run_id) is None:
            super().check_may_open(log, log.unseen_by(self.target))
            self._check_base(proposes=True)
            self.ledger.check_push()
            if run_id:
                self.repo.check_branch_is_free(run_id)
        return log

    def check_may_open(self, log: Log, holdout: SealedHoldout, *, is_free: bool = False) -> None:
        super().check_may_open(log, holdout, is_free=is_free)
        self._check_base(proposes=False)

    def open(self, declared: Declaration, versions: Versions) -> Opened:
        self._check_committed()
        if moved := self._moved_at(self.repo.head()):
            raise InputError(f"{', '.join(moved)} changed during the search. Run it again.")
        Sightings(self.target).log(self.ledger, but=self.target.evalset.seen)
        return super().open(declared, versions)

    @contextlib.contextmanager
    def in_private(self, scoring: Scoring, gateway: Gateway) -> Iterator[None]:
        """Journals replies where no artifact upload finds them, and silences whatever could quote a case."""
        self.repo.state_dir.mkdir(parents=True, exist_ok=True)
        gateway.keep_replies_in(Journal(self._replies(scoring)))
        try:
            with terminal.hushed(), without_log_files():
                yield
        except Unpinned:
            self._replies(scoring).unlink(missing_ok=True)  # Replayed, they would read no file, and so pass.
            raise
        except PromptsearchError as error:
            error.drop_quote()  # A server's or an eval's complaint may quote the case.
            raise error from None
        except OSError:
            raise
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            raise InputError(
                f"{type(error).__name__} at {frame.filename}:{frame.lineno} while the holdout was being scored. "
                "Its text is withheld, since it may quote a case. The same command continues the scoring."
            ) from None

    def forget_replies(self, scoring: Scoring) -> None:
        """Deletes this scoring's journal, and those that the target's abandoned scorings left."""
        self._replies(scoring).unlink(missing_ok=True)
        if any(self.repo.state_dir.glob("holdout-*.jsonl")):
            with contextlib.suppress(PromptsearchError):  # the scores are safe, and the next run tries again
                for each in self.ledger.read().scorings:
                    is_earlier = each.opening.time <= scoring.opening.time
                    if not each.missing or (is_earlier and each.opening.target == self.target.name):
                        self._replies(each).unlink(missing_ok=True)

    def _replies(self, scoring: Scoring) -> Path:
        return self.repo.state_dir / f"holdout-{scoring.hash[:16]}.jsonl"

    def _moved_at(self, commit: str) -> list[str]:
        if commit == self.commit:
            return []
        project = read_project(self.repo.tree(commit), self.target.project.config_path)
        return self.inputs.moved(load_target(project, self.target.name).fingerprint())

    def _check_base(self, *, proposes: bool) -> None:
        """Refuses a checkout whose inputs are not the base branch's: its candidate would be stale.

        Only a run that `proposes` needs that branch, and needs its own commits to reach it.
        """
        if not self.repo.has_origin:
            return
        base = self.target.project.config.pull_request.base
        if (tip := self.repo.fetch(base)) is None:
            if proposes:
                raise InputError(
                    f"origin has no `{base}` to propose to. Push it, or name another branch in `pull_request.base`."
                )
            return
        try:
            moved = self._moved_at(tip)
        except InputError:  # the target is not on the base branch yet
            return
        if moved and self.repo.is_ancestor(tip, self.commit):
            changes = f"Your commits change {', '.join(moved)}"
            # Commits on the base branch itself only await a push.
            if proposes and self.repo.resolve(f"refs/heads/{base}") != self.commit:
                raise InputError(
                    f"{changes}, so a candidate could not be proposed to origin's {base}. Merge them first, name "
                    "this branch in `pull_request.base`, or try things out with --search-only."
                )
            terminal.note(f"{changes}. Get them on origin's {base} before `open-pr`.")
        elif moved:
            raise InputError(
                f"origin's {base} has commits that this checkout lacks, and differs in {', '.join(moved)}. "
                "A scoring would be wasted. Pull, and run again."
            )

    def _check_committed(self) -> None:
        target = self.target
        paths = target.input_paths
        if head := self.repo.resolve("HEAD"):
            commit = self.repo.tree(head)
            # Deleting it here without a commit would switch the resolution check off.
            paths += commit.files(calibration_path(target.project)) if target.judged else []
            if target.migrate_to and commit.mode(target.project.config_path) == LINK:
                raise InputError(
                    f"{target.project.config_path} is a link, and a migration edits it. Put the file itself there."
                )
        require_committed(self.repo, paths, target.source_files)
