"""A target's variant as another commit has it: its texts, its task model with its settings, and its application."""

import contextlib
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from promptsearch.compare.sides import Side, with_settings
from promptsearch.config.project import read_project
from promptsearch.config.target import Constraints
from promptsearch.errors import InputError
from promptsearch.files import Folder
from promptsearch.git import Repo
from promptsearch.git.checkout import checked_out
from promptsearch.places import locate_texts
from promptsearch.target import Target


@dataclass(frozen=True)
class Base:
    """One target in the commit that a change is held against."""

    name: str
    repo: Repo
    commit: str
    target: Target
    """With today's cases, so that it does not matter whether that commit's can be read."""

    def changes_in(self, today: Target) -> list[str]:
        """Names what differs in today's variant. Other cases or evals are no change: both sides get today's."""
        old, new = dict(self.target.live.texts), dict(today.live.texts)
        texts = [name for name in old | new if old.get(name) != new.get(name)]
        if self.target.settings.application or today.settings.application:
            return texts + (["application"] if _application(self.target) != _application(today) else [])
        was, now = _model(self.target), _model(today)
        return texts + [key for key in was | now if was.get(key) != now.get(key)]

    def runs_like(self, today: Target) -> bool:
        """Whether at most its texts differ, so that whatever can run one can run the other."""
        return set(self.changes_in(today)) <= {*self.target.live.names, *today.live.names}

    @contextlib.contextmanager
    def side(self, today: Target) -> Iterator[Side]:
        """The base's variant, ready to be run on today's cases."""
        with contextlib.ExitStack() as stack:
            tree = today.project.tree
            if self.target.settings.application and not self.runs_like(today):
                tree = Folder(stack.enter_context(checked_out(self.repo, self.commit)))
            config = self.target.project.config.model_copy(update={"search": today.project.config.search})
            project = replace(self.target.project, tree=tree, config=config)
            helpers = {"judge": today.models.judge, "user": today.models.user}
            target = with_settings(
                replace(self.target, project=project),
                evals=today.settings.evals,
                conversation=today.settings.conversation,
                models=self.target.settings.models.model_copy(update=helpers),
            )
            yield Side(self.name, target)


def read_base(today: Target, repo: Repo, ref: str) -> Base:
    """Raises InputError when that commit has no such target, or none that can be read."""
    tree = repo.tree(ref)
    name = ref[:12] if ref == tree.commit else ref
    try:
        project = read_project(tree, today.project.config_path)
        project.target_names(today.name)
        places = locate_texts(project, project.config.targets[today.name])
        target = Target(today.name, project, places, places.read(tree), today.evalset)
    except InputError as error:
        raise InputError(f"`{today.name}` cannot be read in {name}: {error}") from None
    return Base(name, repo, tree.commit, target)


@contextlib.contextmanager
def own_modules(side: Target, today: Target) -> Iterator[None]:
    """Has a side's application import its own copy of a package that is installed from the checkout (`pip -e`)."""
    copy, checkout = side.project.tree, today.project.tree
    before, folders = os.environ.get("PYTHONPATH"), []
    if isinstance(copy, Folder) and isinstance(checkout, Folder) and copy != checkout:
        for entry in (Path(each).resolve() for each in sys.path):
            if entry.is_relative_to(checkout.root):
                twin = copy.root / entry.relative_to(checkout.root)
                if twin.resolve() != entry:  # A linked virtual environment has no copy.
                    folders.append(str(twin))
    if not folders:
        yield
        return
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*folders, before]))
    try:
        yield
    finally:
        del os.environ["PYTHONPATH"]
        if before is not None:
            os.environ["PYTHONPATH"] = before


def _model(target: Target) -> dict[str, object]:
    return target.models.task.behaviour() if target.models.task else {}


def _application(target: Target) -> object:
    """How the application is started, and the digests of its files."""
    if not (application := target.settings.application):
        return None
    ungraded = with_settings(target, evals=(), constraints=Constraints())
    files = replace(ungraded, evalset=replace(target.evalset, checks=())).fingerprint()
    return application.function, application.command, files.pipeline, files.eval_code
