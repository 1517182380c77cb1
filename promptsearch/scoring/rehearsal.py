"""Tries the evals that only the holdout puts to a test before the search, since a failure there costs a scoring."""

import asyncio
from functools import cache

from promptsearch import terminal
from promptsearch.budget.meter import budget_needed
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.evalset.cells import as_structure, is_empty
from promptsearch.models.gateway import Gateway
from promptsearch.models.tab import Tab
from promptsearch.prompt.message import Message
from promptsearch.scoring.evals import eval_process
from promptsearch.scoring.evals.python import PythonEval
from promptsearch.scoring.read_log import without_log_files
from promptsearch.target import Target

GREETING = (Message("user", "Reply with the one word OK."),)
MOST_REHEARSED = 10
"""An eval may be slow, or call a service."""


def rehearse_evals(target: Target) -> None:
    """Raises InputError when an eval crashes on a holdout row with a kind of cell that the search never meets."""
    references = dict.fromkeys(each.function for each in target.settings.evals if each.kind == "python")
    if not references or not (seen := target.evalset.seen):
        return
    columns = {name for case in seen for name in case.row}

    def kinds_of(case: Case) -> set[tuple[str, str]]:
        # Code may look a label up, so each way of writing one is a kind of its own.
        labels = {("", answer) for answer in case.expected} if target.evalset.labels else set()
        return _kinds(case, columns) | labels

    met = {kind for case in seen for kind in kinds_of(case)}
    rehearsed = 0

    def grade(reference: str, case: Case) -> None:
        each = PythonEval.of(target, reference)
        asyncio.run(each.grade(case.answer or seen[0].answer or "", case, Tab(None, "rehearsal")))

    @cache
    def takes_a_stand_in(reference: str) -> bool:
        """An eval that needs a real output or trace crashes on any row here, which says nothing."""
        try:
            grade(reference, seen[0])
        except InputError:
            return False
        return True

    def rehearse(case: Case) -> None:
        nonlocal rehearsed
        if case.awaits_label or rehearsed == MOST_REHEARSED or (kinds := kinds_of(case)) <= met:
            return
        met.update(kinds)
        rehearsed += 1
        for reference in filter(takes_a_stand_in, references):
            grade(reference, case)

    try:
        with terminal.hushed(), without_log_files():
            target.evalset.holdout.check_each(rehearse)
    except InputError as error:
        raise InputError(f"{error.public} Or correct that row: it has a cell unlike the others'.") from None
    finally:
        if rehearsed:  # so that no eval remembers a holdout case during the search
            eval_process.close_all()


async def rehearse_judge(target: Target, gateway: Gateway) -> None:
    """Calls the judge once if no case before the holdout would, so that a wrong name or key shows now."""
    checks = (check for case in target.evalset.validation for check in case.checks)
    if target.judged and not any(each.judged for each in (*target.settings.evals, *checks)):
        with budget_needed("the judge was being tried"):
            await gateway.ask("judge", GREETING, "rehearsal")


def _kinds(case: Case, columns: set[str]) -> set[tuple[str, str]]:
    return {(name, _kind(case.row[name]) if name in case.row else "missing") for name in columns}


def _kind(cell: object) -> str:
    if is_empty(cell):
        return "empty"
    if isinstance(cell, str) and cell.strip().lstrip("-").replace(".", "", 1).isdigit():
        return "decimal" if "." in cell else "integer"
    return type(as_structure(cell)).__name__
