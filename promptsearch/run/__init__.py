"""The `run` job: search, choose, open the holdout, record the verdict. `target_run.py` tells the story."""

import asyncio
import contextlib
import signal
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import timedelta

from promptsearch import terminal
from promptsearch.config.project import Project, open_project
from promptsearch.errors import InputError, PromptsearchError
from promptsearch.records.record import now
from promptsearch.report.outcome import outcome_lines
from promptsearch.run.dry_run import dry_run
from promptsearch.run.options import RunOptions
from promptsearch.run.setup import set_up
from promptsearch.run.target_run import run_target
from promptsearch.runs.folder import RunFolder, queued
from promptsearch.target import load_target

__all__ = ["RunOptions", "run"]

CONTINUED_WITHIN = timedelta(days=2)
"""After this, a target that keeps failing no longer holds back the others' next search."""


def run(options: RunOptions) -> int:
    """Runs each target in turn, and returns the worst exit code. One's failure does not stop the next."""
    project = _with_options(open_project(options.config), options)
    names = (
        [_to_prove(project, options.target)] if options.candidates else _to_optimize(project, options.target)
    )
    top, is_several = RunFolder(options.out), len(names) > 1
    folders = {name: RunFolder(options.out / name) if is_several else top for name in names}
    try:
        with _cancelled_by_signals(), contextlib.ExitStack() as stack:
            if names and not (is_several or options.dry_run):
                _take_up(RunFolder(options.out / names[0]), top)
            if is_several and not options.dry_run:
                _hand_down(top, folders)
                names = _without_finished(project, options, folders)
                stack.enter_context(queued(options.out, names[1:]))
            return max((_run_one(project, name, options, folders[name]) for name in names), default=0)
    except KeyboardInterrupt:
        terminal.note("Cancelled. The same command continues the run.")
        return 128 + signal.SIGINT


@contextlib.contextmanager
def _cancelled_by_signals() -> Iterator[None]:
    """Has SIGINT and SIGTERM raise KeyboardInterrupt, also in a job that was started with SIGINT ignored."""
    on_interrupt = signal.signal(signal.SIGINT, signal.default_int_handler)
    on_terminate = signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
        signal.signal(signal.SIGTERM, on_terminate)


def _take_up(own: RunFolder, top: RunFolder) -> None:
    """Brings a run that a command for several targets left unfinished to where one target's run goes."""
    if own.is_unfinished:
        with top.claimed(), own.claimed():
            if status := top.status():
                # Another target's run goes to that target's folder, where a later command looks for it.
                sibling = RunFolder(top.path / status.target)
                if not sibling.is_unfinished:
                    with sibling.claimed():
                        top.move_to(sibling)
            own.move_to(top)


def _hand_down(top: RunFolder, folders: Mapping[str, RunFolder]) -> None:
    """Clears the top folder. While any run is left to continue, one target's run goes to that target's folder."""
    with top.claimed():
        status = top.status()
        own = folders.get(status.target) if status else None
        if own and not own.is_unfinished and any(each.is_unfinished for each in (top, *folders.values())):
            with own.claimed():
                top.move_to(own)
        top.archive()


def _run_one(project: Project, name: str, options: RunOptions, folder: RunFolder) -> int:
    try:
        setup = set_up(load_target(project, name), options)
        if options.dry_run:
            dry_run(setup, folder)
        else:
            asyncio.run(run_target(setup, options, folder))
            terminal.say("\n".join(outcome_lines(folder)))
    except PromptsearchError as error:
        terminal.note(f"error: {error}" if folder.path == options.out else f"error: {name}: {error}")
        return error.exit_code
    return 0


def _without_finished(project: Project, options: RunOptions, folders: Mapping[str, RunFolder]) -> list[str]:
    """When this command continues an interrupted one, the targets that it finished are not paid for again."""
    recent = {
        name: status
        for name, folder in folders.items()
        if (status := folder.status()) and now() - status.updated < CONTINUED_WITHIN
    }
    if all(status.state == "completed" for status in recent.values()):
        return list(folders)
    finished = []
    for name in (name for name, status in recent.items() if status.state == "completed"):
        with contextlib.suppress(PromptsearchError):  # it is reported when the target's turn comes
            if set_up(load_target(project, name), options).identity == recent[name].setup:
                terminal.say(
                    f"{name}: run {recent[name].run_id} has finished. To search again, give --target {name}."
                )
                finished.append(name)
    return [name for name in folders if name not in finished]


def _to_prove(project: Project, only: str | None) -> str:
    """A person's candidate may be for a target that no search touches."""
    names = project.target_names(only)
    enabled = [name for name in names if project.config.targets[name].enabled]
    if len(enabled) != 1:
        raise InputError(
            f"--candidate is for one enabled target. Name one of {', '.join(names)} with --target."
        )
    return enabled[0]


def _to_optimize(project: Project, only: str | None) -> list[str]:
    names = []
    for name in project.target_names(only):
        settings = project.config.targets[name]
        if settings.enabled and settings.optimize:
            names.append(name)
        else:
            terminal.say(
                f"{name}: left alone, because it has `{'optimize' if settings.enabled else 'enabled'}: false`"
            )
    return names


def _with_options(project: Project, options: RunOptions) -> Project:
    if options.max_attempts is None:
        return project
    search = project.config.search.model_copy(update={"max_attempts": options.max_attempts})
    return replace(project, config=project.config.model_copy(update={"search": search}))
